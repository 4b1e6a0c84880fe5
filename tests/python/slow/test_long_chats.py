"""Chats that grow to the providers' limits, with screenshots from the real filesystem server."""

import base64
import io
import json
import random

import pytest
from PIL import Image, ImageDraw

from providers import FORMATS, ask, ask_directly
from rules import Refusal
from support import NODE_BIN, RAW_SERVER, stand_in
from toolberth import Host

ROUNDS = 50


def screenshot(size, photo_side):
    """Lines of text, and a patch of noise that keeps the file large."""
    noise = random.Random(1).randbytes(photo_side * photo_side * 3)
    picture = Image.new("RGB", size, "white")
    picture.paste(Image.frombytes("RGB", (photo_side, photo_side), noise))
    for top in range(0, size[1], 40):
        ImageDraw.Draw(picture).text((photo_side, top), "The quick brown fox jumps over the lazy dog. " * 4, "black")
    encoded = io.BytesIO()
    picture.save(encoded, "PNG")
    return encoded.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screenshots")
    (folder / "laptop.png").write_bytes(screenshot((1280, 800), 650))
    (folder / "wide.png").write_bytes(screenshot((2560, 600), 550))
    (folder / "broken.png").write_bytes(screenshot((300, 200), 100)[:5000])
    return folder


def script(folder, number):
    """A screenshot of about a megabyte, and now and then one kind of trouble."""
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(screenshot((2100, 50), 8)).decode()}
    troubles = [
        ("read_media_file", {"path": str(folder / "broken.png")}),
        ("read_media_file", {"path": str(folder / "missing.png")}),
        ("raw__reply", {"raw": json.dumps({"content": [image], "isError": True})}),
        ("raw__reply", {"raw": json.dumps({"content": [], "isError": True})}),
        ("raw__crash", {}),
        ("nosuch", {}),
    ]
    shot = ("read_media_file", {"path": str(folder / ("wide.png" if number % 5 == 0 else "laptop.png"))})
    return "\n".join(f"call {name} {json.dumps(arguments)}" for name, arguments in [shot, troubles[number % 6]])


@pytest.mark.parametrize("format", FORMATS)
def test_fifty_rounds_of_screenshots_and_failures_are_never_refused(folder, format, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    servers = {
        "files": {"command": NODE_BIN / "mcp-server-filesystem", "args": [folder]},
        "raw": {"command": RAW_SERVER},
    }
    with Host(servers=servers, warm_timeout=120) as host, stand_in() as url:
        chat, messages = host.chat(format=format, mode="auto", approve=lambda prompt: True), []
        for number in range(ROUNDS):
            if number == ROUNDS // 2:
                chat = host.chat(state=chat.state(), approve=lambda prompt: True)
            reply = chat.reply(script(folder, number))
            messages.append(reply.user_message)
            while not reply.done:
                messages += reply.run(ask_directly(format, messages, reply.request))
            said = json.dumps(messages[-1])
            assert f"images: {2 if number % 6 == 2 else 1}" in said, said
            if format == "anthropic" and number == 0:
                assert "is 2560x600 pixels, and is shown at 2000x469" in said
        ask(format, url)[0]([*messages, chat.reply("Thanks.").user_message], reply.request)


def anthropic_history(images, is_error=False):
    blocks = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()},
        }
        for png in images
    ]
    tools = [{"name": "shot", "input_schema": {"type": "object", "properties": {}}}]
    messages = [{"role": "user", "content": "call shot {}"}]
    turn = ask_directly("anthropic", messages, {"tools": tools})["content"]
    content = [{"type": "text", "text": "Here."}, *blocks]
    result = {"type": "tool_result", "tool_use_id": turn[1]["id"], "content": content, "is_error": is_error}
    return [*messages, {"role": "assistant", "content": turn}, {"role": "user", "content": [result]}], {"tools": tools}


def test_the_stand_in_refuses_such_a_chat_when_nothing_is_done_about_it():
    wide, small, heavy = screenshot((2100, 50), 8), screenshot((50, 50), 8), screenshot((1280, 800), 650)
    ask_directly("anthropic", *anthropic_history([wide] * 20))
    for history, why in [
        (anthropic_history([wide] + [small] * 20), "2000 pixels"),
        (anthropic_history([small], is_error=True), "only text"),
        (anthropic_history([small] * 101), "100 images"),
        (anthropic_history([heavy] * 20), "32 MB"),
    ]:
        with pytest.raises(Refusal, match=why):
            ask_directly("anthropic", *history)


@pytest.mark.parametrize("format", FORMATS[:2])
def test_the_stand_in_refuses_what_only_openai_does(format):
    function = {"name": "t", "parameters": {"type": "object", "properties": {"a": {"pattern": r"\p{L}"}}}}
    tool = {"type": "function", **({"function": function} if format == "openai" else {**function, "strict": False})}
    for tools, why in [([], "empty array"), ([tool], "not a regex")]:
        with pytest.raises(Refusal, match=why):
            ask_directly(format, [{"role": "user", "content": "hi"}], {"tools": tools})
