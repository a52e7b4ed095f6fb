"""Which messages match?"""

import re

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.frames.assemble import KEY


def matching(
    frames: Frames,
    *,
    role: str | None = None,
    tool_name: str | None = None,
    content: str | None = None,
    regex: bool = False,
) -> pl.LazyFrame:
    """Return the messages that meet every condition given."""
    messages = frames.scan("messages")
    if role is not None:
        messages = messages.filter((pl.col("role") == role.lower()) | (pl.col("logged_role") == role.lower()))
    if tool_name is not None:
        callers = (
            frames.scan("tool_calls")
            .filter(pl.col("tool_name") == tool_name)
            .select(KEY, "message_index", calls_it=pl.lit(True))
            .unique()
        )
        messages = (
            messages.join(callers, on=[KEY, "message_index"], how="left", maintain_order="left")
            .filter(pl.col("calls_it").is_not_null() | (pl.col("tool_name") == tool_name))
            .drop("calls_it")
        )
    if content is not None:
        messages = messages.filter(_matches(content) if regex else _contains(content))
    return messages


def _contains(text: str) -> pl.Expr:
    return pl.col("content").str.to_lowercase().str.contains(text.lower(), literal=True)


def _matches(pattern: str) -> pl.Expr:
    """Users' patterns mean what Python says they mean; Polars' engine silently differs."""
    try:
        search = re.compile(pattern).search
    except re.error as error:
        raise re.error(f"Invalid regex pattern: {pattern!r} - {error.msg}", pattern=pattern) from error

    def test(texts: pl.Series) -> pl.Series:
        distinct = texts.drop_nulls().unique()
        hits = distinct.filter(pl.Series([search(text) is not None for text in distinct], dtype=pl.Boolean))
        return texts.is_in(hits.implode())

    return pl.col("content").map_batches(test, pl.Boolean, is_elementwise=True)


def sliced(frames: Frames, start: int | None, end: int | None) -> pl.LazyFrame:
    """Return `messages[start:end]` of each conversation, as Python slices."""
    messages, index = frames.scan("messages"), pl.col("message_index")
    if min(start or 0, end or 0) < 0:
        sizes = frames.scan("conversations").select(KEY, size="messages")
        messages = messages.join(sizes, on=KEY, maintain_order="left")

    def bound(value: int) -> pl.Expr:
        return pl.col("size") + value if value < 0 else pl.lit(value)

    return messages.filter(index >= bound(start or 0), pl.lit(True) if end is None else index < bound(end))
