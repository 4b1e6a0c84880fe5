"""OpenAI's Chat Completions, with the signature that some compatible endpoints put on a call."""

import json

from rules import Seen, check_arguments_text, check_for_openai, check_tools, only_keys, require, signature, text_of


def read(request):
    tools = request.get("tools") or []
    require(all(tool["type"] == "function" for tool in tools), "a tool's type must be function")
    pairs = [(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]
    seen, unanswered = Seen(check_tools(pairs, r"[A-Za-z0-9_-]{1,64}", 128)), []
    for message in request["messages"]:
        content = message.get("content")
        if message["role"] == "tool":
            only_keys(message, "role", "tool_call_id", "content")
            require(message["tool_call_id"] in unanswered, "a tool message must answer a call of the turn before")
            require(isinstance(content, str) or all(p["type"] == "text" for p in content), "a result is text only")
            unanswered.remove(message["tool_call_id"])
            seen.result(text_of(content), text_of(content).startswith("Error"))
            continue
        require(not unanswered, f"the calls {unanswered} have no tool message")
        if message["role"] == "assistant":
            seen.model_speaks()
            require(content is not None or message.get("tool_calls") or message.get("refusal"), "an empty message")
            require("parsed" not in message, "parsed is not a field")
            require(len(message.get("tool_calls") or []) <= 128, "a message may have 128 calls")
            for made in message.get("tool_calls") or []:
                only_keys(made["function"], "name", "arguments")
                check_arguments_text(made["function"]["arguments"])
                require(made.get("extra_content", signed(made["id"])) == signed(made["id"]), "a changed signature")
                unanswered.append(made["id"])
        elif message["role"] == "user":
            images = [] if isinstance(content, str) else [part for part in content if part["type"] == "image_url"]
            if not (images and seen.results):
                seen.user_says(text_of(content))
            for image in images:
                seen.image_url(image["image_url"]["url"])
    require(not unanswered, f"the calls {unanswered} have no tool message")
    check_for_openai(request, [schema for _, schema in pairs], seen)
    return seen


def signed(call_id):
    return {"google": {"thought_signature": signature(call_id)}}


def completion(request, message, finish_reason):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [choice],
    }


def say(request, text):
    return completion(request, {"content": text}, "stop")


def call(request, calls):
    tool_calls = [
        {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
            "extra_content": signed(call_id),
        }
        for call_id, name, arguments in calls
    ]
    return completion(request, {"content": None, "tool_calls": tool_calls}, "tool_calls")


def end(answer, reason):
    return {**answer, "choices": [{**answer["choices"][0], "finish_reason": reason}]}
