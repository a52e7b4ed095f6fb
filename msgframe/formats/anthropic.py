"""Anthropic Messages, with thinking and server tools."""

from typing import Any

from msgframe.formats.base import Record, Shape
from msgframe.formats.blocks import add_call, read_block, result
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.values import flag, mapping
from msgframe.rows import Row

_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use"}


class Anthropic(OpenAIChat):
    """Calls and results are content blocks. A server tool's result sits in the message that called it."""

    name = "anthropic"

    def speaks(self, shape: Shape) -> bool:
        return "stop_reason" in shape.fields or any(
            kind in _CALLS or kind.endswith(("tool_result", "thinking")) for kind in shape.kinds
        )

    def add_block(self, block: Any, row: Row, results: list[Row]) -> None:
        kind = str(mapping(block).get("type"))
        if kind in _CALLS:
            add_call(row, block.get("id"), block.get("name"), block.get("input"))
        elif kind.endswith("tool_result"):
            content = block.get("content")
            outcome = mapping(content)
            failed = str(outcome.get("type")).endswith("_error") or bool(outcome.get("return_code"))
            results.append(
                result(block.get("tool_use_id"), None, content, failed or flag(block.get("is_error")))
            )
        else:
            read_block(block, row)

    def reply(self, response: Record) -> list[Record] | None:
        is_reply = response.get("role") == "assistant" and "stop_reason" in response and "content" in response
        return [response] if is_reply else None
