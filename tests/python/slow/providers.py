"""Asking the stand-in endpoint, through each official SDK or in this process."""

import anthropic
import openai
from google import genai
from openai.types import chat, responses

from endpoint import respond

FORMATS = ["openai", "openai-responses", "anthropic", "gemini"]
PATHS = {"openai": "/chat/completions", "openai-responses": "/responses", "anthropic": "/messages"}


def ask(format, url):
    """A function from messages and `reply.request` to the SDK's response, and its types for a message and a tool."""
    if format == "anthropic":
        create = anthropic.Anthropic(base_url=url, api_key="unused").messages.create
        types = anthropic.types.MessageParam, anthropic.types.ToolParam
        return lambda messages, request: create(model="m", max_tokens=99, messages=messages, **request), types
    if format == "gemini":
        client = genai.Client(api_key="unused", http_options={"base_url": url})
        types = genai.types.Content, genai.types.Tool
        return lambda m, request: client.models.generate_content(model="m", contents=m, config=request), types
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="unused")
    if format == "openai":
        types = chat.ChatCompletionMessageParam, chat.ChatCompletionFunctionToolParam
        return lambda messages, request: client.chat.completions.create(model="m", messages=messages, **request), types
    types = responses.ResponseInputItemParam, responses.FunctionToolParam
    return lambda messages, request: client.responses.create(model="m", input=messages, **request), types


def ask_directly(format, messages, request):
    key = {"openai-responses": "input", "gemini": "contents"}.get(format, "messages")
    return respond(PATHS.get(format, ":generateContent"), {"model": "m", key: messages, **request})
