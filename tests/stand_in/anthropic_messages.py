"""Anthropic's Messages API, with thinking that is bound to the tool list."""

from rules import Seen, check_size, check_tools, only_keys, require, signature, text_of


def read(request):
    tools = request.get("tools") or []
    for tool in tools:
        only_keys(tool, "name", "description", "input_schema", "cache_control", "strict")
    pairs = [(tool["name"], tool["input_schema"]) for tool in tools]
    seen, unanswered = Seen(check_tools(pairs, r"[A-Za-z0-9_-]{1,128}", float("inf"), r"[a-zA-Z0-9_.-]{1,64}")), []
    for message in request["messages"]:
        only_keys(message, "role", "content")
        content = message["content"]
        require(content, "a message must have content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        results = [block for block in blocks if block["type"] == "tool_result"]
        require(blocks[: len(results)] == results, "results must come before any text")
        answered = sorted(result["tool_use_id"] for result in results)
        require(answered == sorted(unanswered), f"the message after the calls {unanswered} must hold their results")
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if message["role"] == "assistant":
            seen.model_speaks()
            require(not unanswered or blocks[0] == thinking(request), "the thinking or the tool list was changed")
            require(all(isinstance(block.get("input", {}), dict) for block in blocks), "input must be an object")
            require(not any("parsed_output" in block for block in blocks), "parsed_output is not a field")
        elif not results:
            seen.user_says(text_of(blocks))
        for result in results:
            read_result(result, seen)
        for block in blocks:
            read_image(block, seen)
    require(not unanswered, f"the calls {unanswered} have no results")
    longest = 2000 if len(seen.sizes) > 20 else 8000
    require(all(max(size) <= longest for size in seen.sizes), f"an image's side may have {longest} pixels")
    check_size(request, seen, 32, 100)
    return seen


def read_result(result, seen):
    only_keys(result, "type", "tool_use_id", "content", "is_error", "cache_control")
    seen.result(text_of(result["content"]), result.get("is_error", False))
    for block in [] if isinstance(result["content"], str) else result["content"]:
        require(block["type"] in ("text", "image"), f"a result cannot hold {block['type']}")
        require(block["type"] == "text" or not result.get("is_error"), "an error result may hold only text")
        read_image(block, seen)


def read_image(block, seen):
    if block["type"] == "image":
        require(block["source"]["type"] == "base64", "an image's source must be base64")
        seen.image(block["source"]["media_type"], block["source"]["data"])


def thinking(request):
    return {"type": "thinking", "thinking": "A tool will help.", "signature": signature(request.get("tools"))}


def answer(request, content, stop_reason):
    rest = {"model": request["model"], "stop_sequence": None, "usage": {"input_tokens": 0, "output_tokens": 0}}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop_reason,
        **rest,
    }


def say(request, text):
    return answer(request, [{"type": "text", "text": text}], "end_turn")


def call(request, calls):
    uses = [{"type": "tool_use", "id": call_id, "name": name, "input": arguments} for call_id, name, arguments in calls]
    return answer(request, [thinking(request), *uses], "tool_use")


def end(answer, reason):
    return {**answer, "stop_reason": reason}
