"""Values on their way in and out."""

import enum
import json
import pickle
import random
from pathlib import Path
from types import MappingProxyType

import pydantic
import pytest

import toolberth


def sent(wait, host, arguments):
    return json.loads(wait(host.call("raw", "arguments", arguments)).text)


def generated(random, depth=0):
    text = "".join(random.choices('a "\\\n\x00\x7fé世😀', k=random.randrange(6)))
    number = random.getrandbits(random.choice([3, 63, 64, 200])) * random.choice([1, -1])
    choices = [None, True, False, text, number, random.uniform(-1, 1) * 10.0 ** random.randint(-300, 300)]
    if depth < 3:
        parts = [generated(random, depth + 1) for _ in range(random.randrange(4))]
        choices += [parts, {f"{text}{place}": part for place, part in enumerate(parts)}] * 3
    return random.choice(choices)


def test_any_json_value_survives_both_ways(wait, host):
    seeded = random.Random(1)
    for _ in range(100):
        value = {"z": generated(seeded), "a": generated(seeded)}
        assert repr(sent(wait, host, value)) == repr(value)
        raw = json.dumps({"content": [], "structuredContent": value})
        assert repr(wait(host.call("raw", "reply", {"raw": raw})).structured) == repr(value)


def test_paths_tuples_mappings_and_enums_are_sent_as_plain_values(wait, host):
    size, colour = enum.IntEnum("Size", {"HUGE": 10**30}), enum.Enum("Colour", {"RED": "red"}, type=str)
    arguments = MappingProxyType({"path": Path("notes"), "pair": (size.HUGE, colour.RED)})
    assert sent(wait, host, arguments) == {"path": "notes", "pair": [10**30, "red"]}


def test_a_pydantic_models_defaults_are_sent(wait, host):
    model = pydantic.create_model("Removal", path=(str, ...), dry_run=(bool, True))
    assert sent(wait, host, model(path="a")) == {"path": "a", "dry_run": True}


def test_base64_is_read_in_either_alphabet_and_never_guessed(wait, host):
    blocks = [{"type": "image", "data": data} for data in ("-_-_\nAAAA", "not*base64")]
    readable, broken = wait(host.call("raw", "reply", {"raw": json.dumps({"content": blocks})})).content
    assert readable.bytes == b"\xfb\xff\xbf\0\0\0"
    with pytest.raises(toolberth.ProtocolError):
        _ = broken.bytes


def test_half_a_surrogate_pair_is_replaced(wait, host):
    assert set(sent(wait, host, {"text": "a\ud83db"})["text"]) == set("a\ufffdb")
    assert wait(host.call("raw", "half_surrogate")).text == "a\ufffdb"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"a": {1}}, "type `set`"), ({1: 2}, "key of type `int`"), ({"a": float("nan")}, "nan"), ([1], "JSON object")],
)
def test_what_json_cannot_hold_is_refused(wait, host, arguments, words):
    with pytest.raises(toolberth.InvalidError, match=words):
        sent(wait, host, arguments)


def test_a_value_that_contains_itself_is_refused(wait, host):
    arguments = {}
    arguments["self"] = arguments
    with pytest.raises(toolberth.LimitError, match="contains itself"):
        sent(wait, host, arguments)


def test_a_result_arrives_intact_and_is_decoded_once(wait, host):
    result = wait(host.call("raw", "unknown"))
    assert list(result.structured.items()) == [("z", 123456789012345678901234567890), ("a", 1.1)]
    assert '"a":1.10' in result.json and "novel" in result.to_dict()
    text, hologram = result.content
    assert isinstance(text, toolberth.TextContent) and "shade" in text.to_dict()
    assert type(hologram) is toolberth.Content and hologram.type == "hologram"
    assert result.structured is result.structured and result.content is result.content and result.text is result.text
    assert repr(result).startswith("ToolResult({")


def test_blocks_are_typed(wait, host):
    blocks = [
        {"type": "image", "data": "aGk=", "mimeType": "image/png"},
        {"type": "audio", "data": "aGk", "mimeType": "audio/wav"},
        {"type": "resource_link", "uri": "file:///a", "name": "a"},
        {"type": "resource", "resource": {"uri": "file:///b", "blob": "aGk="}, "_meta": {"k": 1}},
    ]
    result = wait(host.call("raw", "reply", {"raw": json.dumps({"content": blocks})}))
    image, audio, link, embedded = result.content
    assert isinstance(image, toolberth.ImageContent) and (image.bytes, image.mime_type) == (b"hi", "image/png")
    assert isinstance(audio, toolberth.AudioContent) and (audio.bytes, audio.data) == (b"hi", "aGk")
    assert isinstance(link, toolberth.ResourceLink) and (link.uri, link.mime_type) == ("file:///a", None)
    assert isinstance(embedded, toolberth.EmbeddedResource) and embedded.meta == {"k": 1}
    assert (embedded.resource.bytes, embedded.resource.text) == (b"hi", None)
    assert (result.text, result.structured) == ("", None)
    assert pickle.loads(pickle.dumps(result.content)) == result.content


def test_an_error_has_its_class_and_fields_and_can_be_pickled(wait, host):
    with pytest.raises(toolberth.ServerError, match=r"server `raw`.*no luck") as caught:
        wait(host.call("raw", "error", {"code": -32001, "message": "no luck"}))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (type(error), error.kind, error.server, error.code) == (toolberth.ServerError, "server", "raw", -32001)
    with pytest.raises(TimeoutError) as caught:
        wait(host.call("raw", "hang", timeout=0.05))
    assert isinstance(caught.value, toolberth.TimeoutError)


def test_a_server_that_cannot_start_is_named_with_cause_and_cure(wait, open_host):
    host = open_host(servers={"gone": {"command": "no-such-toolberth-server"}})
    with pytest.raises(toolberth.ConnectError, match=r"server `gone`.*no-such-toolberth-server") as caught:
        wait(host.list_tools("gone"))
    assert caught.value.hint and not caught.value.may_have_run
    assert isinstance(host.status().servers[0].error, toolberth.ConnectError)


def test_an_unknown_keyword_is_named(wait, host, open_host):
    with pytest.raises(toolberth.InvalidError, match="call_timeuot"):
        open_host(call_timeuot=1)
    with pytest.raises(toolberth.InvalidError, match="timeuot"):
        wait(host.call("fix", "pid", timeuot=1))
