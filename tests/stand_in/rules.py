"""The checks that several providers share."""

import base64
import functools
import hashlib
import json
import re
import struct
from dataclasses import dataclass, field

IMAGE_STARTS = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8", "image/webp": b"RIFF", "image/gif": b"GIF8"}


class Refusal(Exception):
    """Becomes a 400."""


def require(condition, message):
    if not condition:
        raise Refusal(message)


@dataclass
class Seen:
    """What the model makes of a request. `results` and `images` are those since its own last turn."""

    tools: list
    question: str = ""
    results: list = field(default_factory=list)
    images: int = 0
    turns: int = 0
    # The width and height of every image in the request.
    sizes: list = field(default_factory=list)

    def user_says(self, text):
        self.question, self.results, self.images = text, [], 0

    def model_speaks(self):
        self.turns, self.results, self.images = self.turns + 1, [], 0

    def result(self, text, failed):
        require(isinstance(text, str) and text.strip(), "a result must be text, and not empty")
        self.results.append((text, failed))

    def image(self, media_type, data):
        require(media_type in IMAGE_STARTS, f"{media_type} is not a supported image type")
        require(len(data) <= 5 * 1024 * 1024, "an image may have 5 MB")
        self.sizes.append(image_size(media_type, data))
        self.images += 1

    def image_url(self, url):
        match = re.fullmatch(r"data:(.+?);base64,(.+)", url)
        require(match, "an image must be a base64 data URL")
        self.image(*match.groups())


@functools.lru_cache(maxsize=200)
def image_size(media_type, data):
    image = from_base64(data)
    require(image.startswith(IMAGE_STARTS[media_type]), f"the image is not {media_type}")
    if media_type == "image/png":
        return struct.unpack_from(">II", image, 16)
    if media_type == "image/gif":
        return struct.unpack_from("<HH", image, 6)
    require(media_type == "image/jpeg", "the stand-in cannot measure a WebP")
    at = 2
    while image[at + 1] not in (0xC0, 0xC2):
        at += 2 + int.from_bytes(image[at + 2 : at + 4], "big")
    return struct.unpack_from(">HH", image, at + 5)[::-1]


def check_size(request, seen, megabytes, images):
    require(len(json.dumps(request)) <= megabytes * 1_000_000, f"a request may have {megabytes} MB")
    require(len(seen.sizes) <= images, f"a request may have {images} images")


def check_for_openai(request, schemas, seen):
    require(request.get("tools") != [], "tools must not be an empty array")
    patterns = [part.get("pattern", "") for schema in schemas for part in subschemas(schema)]
    require(not any("\\p{" in pattern.lower() for pattern in patterns), "a pattern is not a regex")
    require(all(width * height <= 30_000 * 32 * 32 for width, height in seen.sizes), "an image has too many patches")
    check_size(request, seen, 50, 500)


def from_base64(text):
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)


def only_keys(value, *allowed):
    require(set(value) <= set(allowed), f"unknown fields {sorted(set(value) - set(allowed))}")


def check_tools(tools, name_pattern, most, key_pattern=".*"):
    """Takes pairs of a name and a schema, and returns the names."""
    names = [name for name, _ in tools]
    require(len(names) <= most, f"at most {most} tools are allowed")
    require(len(set(names)) == len(names), "tool names must be unique")
    for name, schema in tools:
        require(re.fullmatch(name_pattern, name), f"the tool name {name!r} does not match {name_pattern}")
        require(schema.get("type") == "object" and "properties" in schema, f"{name}: the root must have properties")
        require(not {"oneOf", "anyOf", "allOf", "enum", "not"} & set(schema), f"{name}: a combinator at the root")
        for part in subschemas(schema):
            require(part.get("type") != "array" or "items" in part, f"{name}: an array needs items")
            require("$ref" not in part or resolves(part["$ref"], schema), f"{name}: a dangling $ref")
            for key in part.get("properties", {}):
                require(re.fullmatch(key_pattern, key), f"{name}: the property {key!r} does not match {key_pattern}")
    return names


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        named = [part for key in ("properties", "$defs") for part in schema.get(key, {}).values()]
        listed = [part for key in ("anyOf", "oneOf", "allOf", "prefixItems") for part in schema.get(key, [])]
        for part in [*named, *listed, schema.get("items"), schema.get("additionalProperties")]:
            yield from subschemas(part)


def resolves(reference, schema):
    start, *steps = reference.split("/")
    for step in steps:
        schema = schema.get(step) if isinstance(schema, dict) else None
    return start == "#" and schema is not None


def check_arguments_text(arguments):
    require(isinstance(arguments, str) and isinstance(json.loads(arguments), dict), "arguments must be JSON text")


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def signature(*signed):
    """Base64 of bytes that are not text, in which `+` and `/` both occur."""
    return base64.b64encode(b"\xfb\xff\xfe" + hashlib.sha256(json.dumps(signed).encode()).digest()).decode()
