"""OpenAI Responses items."""

from msgframe.formats.base import Record, Shape
from msgframe.formats.blocks import add_call, add_reasoning, add_text, result, text_of
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.usage import usage_of
from msgframe.formats.values import TIME_KEYS, first, label, objects, seconds
from msgframe.rows import Call, FreeformCall, Row

# The provider runs these itself, so the item is both the call and its result.
_SERVER_OUTPUTS = {
    "web_search_call": "results",
    "file_search_call": "results",
    "code_interpreter_call": "outputs",
    "image_generation_call": "revised_prompt",
    "mcp_call": "output",
}
_INPUTS = ("arguments", "input", "action", "actions", "operation", "queries", "code")
_BOOKKEEPING = {
    "item_reference",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
    "compaction",
}


def _is_item(kind: object) -> bool:
    return isinstance(kind, str) and (
        kind in ("reasoning", "function_call", "custom_tool_call", "computer_call", "apply_patch_call")
        or kind in _SERVER_OUTPUTS
        or kind.endswith(("_call_output", "shell_call"))
    )


class OpenAIResponses(OpenAIChat):
    """One reply is several items (reasoning, text, calls), which become one message."""

    name = "openai_responses"

    def is_message(self, item: Record) -> bool:
        return _is_item(item.get("type")) and ("call_id" in item or "summary" in item or "status" in item)

    def speaks(self, shape: Shape) -> bool:
        return ("call_id" in shape.fields and "type" in shape.fields) or any(
            kind in ("input_text", "output_text") or _is_item(kind) for kind in shape.kinds - {"reasoning"}
        )

    def add(self, message: Record, rows: list[Row]) -> None:
        kind = str(message.get("type"))
        open_reply = rows[-1] if rows and rows[-1].role == "assistant" and not rows[-1].usage else None
        if "role" in message and not _is_item(kind):
            super().add(message, rows)
            if open_reply and open_reply.content is None and rows[-1].role == "assistant":
                _absorb(open_reply, rows.pop())
            return
        created_at = seconds(first(message, TIME_KEYS))
        if kind.endswith("_output"):
            call_id = first(message, ("call_id", "id"))
            rows.append(result(call_id, message.get("name"), message.get("output"), _failed(message)))
            rows[-1].created_at = created_at
            return
        if kind in _BOOKKEEPING:
            return
        row = open_reply or Row("assistant", created_at=created_at)
        if row is not open_reply:
            rows.append(row)
        row.usage, row.model = usage_of(message.get("usage")), label(message.get("model")) or row.model
        row.created_at = row.created_at or created_at
        if kind == "reasoning":
            add_reasoning(row, text_of(message.get("content") or message.get("summary") or None))
        elif _is_item(kind):
            self._add_call(kind, message, row, rows)
        else:
            row.problem = ("unknown_block", f"a {kind!r} item is not known")

    def _add_call(self, kind: str, item: Record, row: Row, rows: list[Row]) -> None:
        call_id, name = first(item, ("call_id", "id")), item.get("name") or kind.removesuffix("_call")
        freeform = kind != "function_call" and "arguments" not in item
        add_call(row, call_id, name, first(item, _INPUTS), FreeformCall if freeform else Call)
        if kind in _SERVER_OUTPUTS and item.get("status") not in ("in_progress", "searching"):
            output = item.get("error") or item.get(_SERVER_OUTPUTS[kind]) or ""
            rows.append(result(call_id, name, output, _failed(item)))

    def reply(self, response: Record) -> list[Record] | None:
        items = objects(response.get("output"))
        is_response = response.get("object") == "response" or (
            "usage" in response
            and any(_is_item(item.get("type")) or item.get("type") == "message" for item in items)
        )
        if not is_response:
            return None
        stamp = {key: response[key] for key in ("usage", "model", "created_at") if key in response}
        by_model = [
            place
            for place, item in enumerate(items)
            if item.get("role") == "assistant"
            or (_is_item(item.get("type")) and "output" not in item["type"])
        ]
        if not by_model:
            return [*items, {"role": "assistant", "content": None, **stamp}]
        items[by_model[-1]] = items[by_model[-1]] | stamp
        return items


def _failed(item: Record) -> bool | None:
    """`completed` only says that the item is whole, so it does not vouch for the result."""
    return True if item.get("status") == "failed" or item.get("error") else None


def _absorb(reply: Row, text: Row) -> None:
    add_text(reply, text.content)
    reply.usage, reply.model = text.usage, text.model or reply.model
    reply.created_at, reply.problem = reply.created_at or text.created_at, text.problem or reply.problem
    if text.tool_calls:
        reply.tool_calls = [*(reply.tool_calls or ()), *text.tool_calls]
