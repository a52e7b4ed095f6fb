"""Amazon Bedrock Converse."""

from typing import Any

from msgframe.formats.base import Record, Shape
from msgframe.formats.blocks import add_call, add_reasoning, read_block, result, text_of
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.values import mapping, objects
from msgframe.rows import Row

_FAILED = {"error": True, "success": False}


class Bedrock(OpenAIChat):
    """A block is an object whose one key names its type."""

    name = "bedrock"

    def speaks(self, shape: Shape) -> bool:
        return "stopReason" in shape.fields or not shape.kinds.isdisjoint(
            ["toolUse", "toolResult", "reasoningContent", "citationsContent"]
        )

    def add_block(self, block: Any, row: Row, results: list[Row]) -> None:
        fields = mapping(block)
        if call := mapping(fields.get("toolUse")):
            add_call(row, call.get("toolUseId"), call.get("name"), call.get("input"))
        elif answer := mapping(fields.get("toolResult")):
            failed = _FAILED.get(str(answer.get("status")).lower())
            results.append(result(answer.get("toolUseId"), None, answer.get("content"), failed))
        elif thought := mapping(fields.get("reasoningContent")):
            add_reasoning(row, text_of(mapping(thought.get("reasoningText")).get("text")))
        elif cited := mapping(fields.get("citationsContent")):
            for passage in objects(cited.get("content")):
                read_block(passage, row)
        else:
            read_block(block, row)

    def reply(self, response: Record) -> list[Record] | None:
        message = mapping(mapping(response.get("output")).get("message"))
        if "role" not in message:
            return None
        return [message | {"usage": response.get("usage"), "stopReason": response.get("stopReason")}]
