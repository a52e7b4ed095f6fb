"""OpenAI messages that are plain but for a time, model, usage, reasoning or blocks of text."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from msgframe.formats.usage import usage_of
from msgframe.formats.values import seconds
from msgframe.rows import PlainRow, Row

_Text = Annotated[str, Meta(min_length=1)]


class _TextBlock(Struct, gc=False):
    type: Literal["text"]
    text: _Text


class StampedRow(PlainRow, gc=False, forbid_unknown_fields=True):
    """What JSON decodes into, at half the cost of reading dicts."""

    content: str | Annotated[list[_TextBlock], Meta(min_length=1)] | None = None  # type: ignore[assignment]
    timestamp: _Text | float | None = None
    created_at: _Text | float | None = None
    model: _Text | None = None
    usage: dict[str, Any] | None = None
    reasoning_content: _Text | None = None


def rows_of(messages: list[StampedRow]) -> list[Row]:
    """Return the rows that `OpenAIChat` would, or raise ValueError if it must decide."""
    rows = []
    for one in messages:
        content = one.content
        if isinstance(content, list):
            content = "\n".join([block.text for block in content])
        row = Row(one.role, content, one.tool_calls, one.tool_call_id, one.name, None, one.reasoning_content)
        row.model = one.model
        if one.usage:
            row.usage = usage_of(one.usage)
        if (time := one.created_at if one.timestamp is None else one.timestamp) is not None:
            row.created_at = seconds(time)
            if row.created_at is None or (one.timestamp is not None and one.created_at is not None):
                raise ValueError("the time is unclear")
        rows.append(row)
    return rows
