"""LangChain messages, from `dumpd`, `messages_to_dict` or `model_dump`."""

from typing import Any

from msgframe.formats.base import Record, Shape
from msgframe.formats.blocks import kind_of, read_block
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.values import first, mapping, objects
from msgframe.rows import Row

_ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool", "function": "function"}
_MIRRORED_CALLS = {"tool_use", "tool_call", "function_call", "invalid_tool_call", "tool_call_chunk"}


def _role(kind: object) -> str | None:
    return _ROLES.get(str(kind).removesuffix("Chunk").removesuffix("Message").lower())


class LangChain(OpenAIChat):
    """A message names its class where others name a role."""

    name = "langchain"

    def is_message(self, item: Record) -> bool:
        if "lc" in item:
            return "content" in mapping(item.get("kwargs")) and "Message" in str(item.get("id"))
        return (
            "type" in item and "content" in (mapping(item.get("data")) or item) and bool(_role(item["type"]))
        )

    def speaks(self, shape: Shape) -> bool:
        if "lc" in shape.fields or "additional_kwargs" in shape.fields:
            return True
        return any(_role(kind) for kind in shape.kinds) and (
            "data" in shape.fields or "role" not in shape.fields
        )

    def add(self, message: Record, rows: list[Row]) -> None:
        fields = mapping(message.get("kwargs")) or mapping(message.get("data")) or message
        path = message.get("id")
        kind = path[-1] if "lc" in message and isinstance(path, list) and path else message.get("type")
        extras, response = mapping(fields.get("additional_kwargs")), mapping(fields.get("response_metadata"))
        calls = [*objects(fields.get("tool_calls")), *objects(fields.get("invalid_tool_calls"))]
        chat = {
            "role": _role(kind) or fields.get("role") or kind,
            "content": fields.get("content"),
            "name": fields.get("name"),
            "tool_call_id": fields.get("tool_call_id"),
            "tool_calls": calls or extras.get("tool_calls") or extras.get("function_call"),
            "reasoning_content": extras.get("reasoning_content"),
            "usage": fields.get("usage_metadata") or first(response, ("token_usage", "usage")),
            "model": first(response, ("model_name", "model")),
            "created_at": response.get("created_at"),
            # Every ToolMessage says "success" unless told otherwise, so only "error" is a verdict.
            "is_error": fields.get("status") == "error" or None,
        }
        super().add(chat, rows)

    def add_block(self, block: Any, row: Row, results: list[Row]) -> None:
        if not (isinstance(block, dict) and kind_of(block) in _MIRRORED_CALLS):
            read_block(block, row)
