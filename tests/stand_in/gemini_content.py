"""Gemini's `generateContent`. Its calls have no ids, and the first of a turn has a thought signature."""

import json

from rules import Seen, check_size, check_tools, from_base64, only_keys, require, signature, text_of


def spelled(value, camel, snake):
    """The API reads both spellings, and its SDK sends some of each."""
    return value.get(camel, value.get(snake))


def read(request):
    declarations = [one for tool in request.get("tools") or [] for one in tool["functionDeclarations"]]
    require(all("parameters" not in one for one in declarations), "parameters takes no JSON Schema")
    pairs = [(one["name"], spelled(one, "parametersJsonSchema", "parameters_json_schema")) for one in declarations]
    seen, unanswered = Seen(check_tools(pairs, r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}", 512)), []
    for turn in request["contents"]:
        parts = turn["parts"]
        require(parts and turn["role"] in ("user", "model"), "a turn must have parts, and the role user or model")
        responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
        answered = [(response.get("id"), response["name"]) for response in responses]
        require(answered == unanswered, f"the turn after the calls {unanswered} must answer them, in order")
        calls = [part for part in parts if "functionCall" in part]
        unanswered = [(part["functionCall"].get("id"), part["functionCall"]["name"]) for part in calls]
        if calls:
            expected = from_base64(signature(calls[0]["functionCall"]["name"]))
            require(from_base64(calls[0].get("thoughtSignature", "")) == expected, "a missing or changed signature")
        if turn["role"] == "model":
            seen.model_speaks()
        elif not responses:
            seen.user_says(text_of(parts))
        for response in responses:
            read_response(response, seen)
    require(not unanswered, f"the calls {unanswered} have no responses")
    check_size(request, seen, 20, 3600)
    return seen


def read_response(response, seen):
    only_keys(response, "id", "name", "response", "parts")
    body = response["response"]
    require(isinstance(body, dict), "a response must be an object")
    require('"$ref":' not in json.dumps(body), "a $ref in a response must name an attachment")
    seen.result(body.get("error", body.get("output")), "error" in body)
    for part in response.get("parts", []):
        blob = spelled(part, "inlineData", "inline_data")
        media_type = spelled(blob, "mimeType", "mime_type")
        require(media_type != "image/gif", "GIF is not supported")
        seen.image(media_type, blob["data"])


def answer(parts):
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}]}


def say(request, text):
    return answer([{"text": text}])


def call(request, calls):
    parts = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in calls]
    parts[0]["thoughtSignature"] = signature(calls[0][1])
    return answer(parts)


def end(answer, reason):
    return {"candidates": [{**answer["candidates"][0], "finishReason": reason}]}
