"""The blocks of a tool's result."""

from __future__ import annotations

from ._native import from_base64
from ._values import ResourceContents
from ._view import View, field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Content(View):
    """Any block. One whose `type` toolberth does not know has this class; read it with `to_dict`."""

    type: str
    annotations: dict[str, Any] | None
    meta: dict[str, Any] | None = field("_meta")


class TextContent(Content):
    """Text."""

    text: str


class _Media(Content):
    data: str
    """In base64, as it was sent."""
    bytes: bytes = field("data", from_base64)
    mime_type: str = field("mimeType")


class ImageContent(_Media):
    """An image."""


class AudioContent(_Media):
    """A sound."""


class ResourceLink(Content):
    """The address of a resource, for `read_resource`."""

    uri: str
    name: str
    title: str | None
    description: str | None
    mime_type: str | None = field("mimeType")
    size: int | None


class EmbeddedResource(Content):
    """A resource that came with the result."""

    resource: ResourceContents = field("resource", ResourceContents)


_BY_TYPE: dict[str, type[Content]] = {
    "text": TextContent,
    "image": ImageContent,
    "audio": AudioContent,
    "resource_link": ResourceLink,
    "resource": EmbeddedResource,
}


def blocks_from(blocks: list[Any]) -> list[Content]:
    return [_BY_TYPE.get(str(block.get("type")), Content)(block) for block in blocks if type(block) is dict]
