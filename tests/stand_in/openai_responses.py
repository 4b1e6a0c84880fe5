"""OpenAI's Responses API, for a client that holds the history."""

import json

from rules import Seen, check_arguments_text, check_for_openai, check_tools, only_keys, require, signature, text_of


def read(request):
    tools = request.get("tools") or []
    require(all(tool["type"] == "function" for tool in tools), "a tool's type must be function")
    require(all(tool.get("strict") is False for tool in tools), "without strict: false, optional fields are required")
    seen = Seen(check_tools([(tool["name"], tool["parameters"]) for tool in tools], r"[A-Za-z0-9_-]{1,64}", 128))
    unanswered, has_reasoning = [], False
    for item in request["input"]:
        kind = item.get("type", "message")
        require(item.get("status", "completed") is not None, "status must not be null")
        if kind == "reasoning":
            require(item.get("encrypted_content") == signature(item["id"]), "the reasoning was changed")
            seen.model_speaks()
            has_reasoning = True
        elif kind == "function_call":
            require(has_reasoning, "a call came without its reasoning item")
            require("parsed_arguments" not in item, "parsed_arguments is not a field")
            check_arguments_text(item["arguments"])
            unanswered.append(item["call_id"])
        elif kind == "custom_tool_call":
            unanswered.append(item["call_id"])
        elif kind in ("function_call_output", "custom_tool_call_output"):
            require(len(item["call_id"]) <= 64, "a call_id may have 64 characters")
            only_keys(item, "type", "call_id", "output")
            require(item["call_id"] in unanswered, "an output came without its call")
            unanswered.remove(item["call_id"])
            has_reasoning = False
            read_output(item["output"], seen)
        elif item["role"] == "assistant":
            require(not any("parsed" in part for part in item["content"]), "parsed is not a field")
            seen.model_speaks()
        elif item["role"] == "user":
            seen.user_says(text_of(item["content"]))
    require(not unanswered, f"the calls {unanswered} have no output")
    check_for_openai(request, [tool["parameters"] for tool in tools], seen)
    return seen


def read_output(output, seen):
    require(len(text_of(output)) <= 10_485_760, "an output is too long")
    seen.result(text_of(output), text_of(output).startswith("Error"))
    for part in [] if isinstance(output, str) else output:
        require(part["type"] in ("input_text", "input_image"), f"an output cannot hold {part['type']}")
        if part["type"] == "input_image":
            seen.image_url(part["image_url"])


def response(request, output):
    rest = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "error": None, "status": "completed"}
    return {"id": "resp_1", "object": "response", "created_at": 0, "model": request["model"], "output": output, **rest}


def say(request, text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    return response(request, [message])


def call(request, calls):
    reasoning_id = f"rs_{calls[0][0]}"
    output = [{"type": "reasoning", "id": reasoning_id, "summary": [], "encrypted_content": signature(reasoning_id)}]
    for call_id, name, arguments in calls:
        ids = {"id": f"fc_{call_id}", "call_id": call_id}
        output.append({"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)})
    return response(request, output)


def end(answer, reason):
    return {**answer, "status": "incomplete", "incomplete_details": {"reason": reason}}
