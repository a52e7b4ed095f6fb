"""ShareGPT conversations, with calls as LLaMA-Factory and Hermes write them."""

import re

from msgframe.formats.base import Format, Record, Shape
from msgframe.formats.blocks import add_call, result, text_of
from msgframe.formats.openai_chat import start_row
from msgframe.formats.values import first, mapping, unwrapped
from msgframe.rows import Row

_CALLERS = {"function_call", "function", "tool_call"}
_ANSWERERS = {"observation", "tool", "function_response", "function-response", "tool_response"}
_ASSISTANTS = {"bing", "bard"}
_TAGGED_CALL = re.compile(r"<tool_call>\s*+((?:(?!</?tool_call>).)*+)</tool_call>", re.DOTALL)
_TAGGED_RESULT = re.compile(r"<tool_response>\s*+((?:(?!</?tool_response>).)*+)</tool_response>", re.DOTALL)


class ShareGPT(Format):
    """Messages are `from` and `value`; a call is JSON inside the value."""

    name = "sharegpt"

    def is_message(self, item: Record) -> bool:
        return "value" in item and isinstance(item.get("from"), str)

    def speaks(self, shape: Shape) -> bool:
        return "from" in shape.fields and "value" in shape.fields

    def add(self, message: Record, rows: list[Row]) -> None:
        speaker = str(first(message, ("from", "role")) or "").strip().lower()
        text = text_of(first(message, ("value", "content")))
        if speaker in _ANSWERERS:
            rows += _results(text or "", len(rows[-1].tool_calls or ()) if rows else 0)
            return
        row = start_row(speaker)
        rows.append(row)
        if speaker in _ASSISTANTS or speaker in _CALLERS:
            row.role = "assistant"
        row.content = text
        if row.role != "assistant" or not text:
            return
        calls = _TAGGED_CALL.findall(text) if "<tool_call>" in text else []
        if calls:
            row.content = _TAGGED_CALL.sub("", text).strip() or None
        elif speaker in _CALLERS:
            row.content, calls = None, [text]
        for written in calls:
            call = unwrapped(written.strip())
            for one in map(mapping, call if isinstance(call, list) else [call]):
                add_call(row, one.get("id"), one.get("name"), first(one, ("arguments", "parameters")))


def _results(text: str, calls: int) -> list[Row]:
    if "<tool_response>" in text and (tagged := _TAGGED_RESULT.findall(text)):
        answers = [(written.strip(), mapping(unwrapped(written.strip()))) for written in tagged]
        return [result(None, answer.get("name"), answer.get("content", whole)) for whole, answer in answers]
    # Parallel calls are answered by one list, an item each.
    listed = unwrapped(text) if calls > 1 else None
    return [
        result(None, None, one)
        for one in (listed if isinstance(listed, list) and len(listed) == calls else [text])
    ]
