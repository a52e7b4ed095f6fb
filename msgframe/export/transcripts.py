"""Messages as CSV and as Markdown, for one list or for a chunk of many conversations."""

import json

import msgspec
import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.errors import UsageError
from msgframe.export.escaping import markdown_block, markdown_fence, markdown_line
from msgframe.export.message_table import PLACE
from msgframe.frames.assemble import KEY
from msgframe.jsontext import encodable
from msgframe.rows import UNKNOWN

_RULE = "\n\n---\n\n"
_CONTENT, _TOOL = pl.col("content"), pl.col("tool_name")
_CALL = pl.struct(id="tool_call_id", name="tool_name", arguments="arguments")


def content_up_to(length: int | None) -> pl.Expr:
    """Return `content`, cut to a length if there is one."""
    if length is None:
        return _CONTENT
    if length < 0:
        raise UsageError(f"max_content_length cannot be negative: {length}. Use 0 or more")
    return (
        pl.when(_CONTENT.str.len_chars() > length).then(_CONTENT.str.head(length) + "...").otherwise(_CONTENT)
    )


def csv_rows(frames: Frames, content: pl.Expr) -> pl.LazyFrame:
    """Return the messages, with `tool_name` naming every tool called, and the `tool_calls` as JSON."""
    calls = (
        frames.scan("tool_calls")
        .group_by(PLACE)
        .agg(called=_TOOL.str.join(", "), tool_calls=_CALL.struct.json_encode().str.join(","))
    )
    return (
        frames.scan("messages")
        .join(calls, on=PLACE, how="left", maintain_order="left")
        .with_columns(
            role=pl.when(pl.col("logged_role") != "").then("role"),
            content=content,
            tool_name=pl.coalesce("called", pl.when(_TOOL != UNKNOWN).then(_TOOL)),
            tool_calls="[" + pl.col("tool_calls") + "]",
        )
    )


def markdown_of_list(frames: Frames, content: pl.Expr) -> str:
    """Return one conversation, a section a message."""
    return _RULE.join(_sections(frames, content).collect(engine="in-memory")["section"])


def markdown_of_logs(frames: Frames, content: pl.Expr) -> pl.Series:
    """Return each conversation under its id."""
    bodies = _sections(frames, content).group_by(KEY).agg(pl.col("section").str.join(_RULE))
    heading = "## " + markdown_line(pl.col("conversation_id"))
    return (
        frames.scan("conversations")
        .join(bodies, on=KEY, how="left", maintain_order="left")
        .select(pl.concat_str(heading, "section", separator="\n\n", ignore_nulls=True) + "\n\n")
        .collect(engine="in-memory")
        .to_series()
    )


def _indented(arguments: str) -> str:
    try:
        if "\\u" not in arguments:
            return msgspec.json.format(arguments or "{}", indent=2)
        return encodable(json.dumps(json.loads(arguments), indent=2, ensure_ascii=False))
    except (ValueError, RecursionError):
        return arguments


_ARGUMENTS = pl.col("arguments")
_ASKED = pl.concat_str(
    pl.lit("\n\n**Tool Call: "),
    markdown_line(_TOOL),
    pl.lit("**\n\n"),
    markdown_fence(_ARGUMENTS, "json"),
    "answer",
    ignore_nulls=True,
)
_ANSWER = "\n\n**Result:**\n\n" + markdown_fence(_CONTENT.fill_null(""))
_IS_RESULT = pl.col("role") == "tool"
_SECTION = pl.concat_str(
    "### " + markdown_line(pl.col("role").str.to_titlecase()),
    "\n\n**Reasoning:**\n\n" + markdown_fence(pl.col("reasoning")),
    pl.when(~_IS_RESULT).then("\n\n" + markdown_block(_CONTENT)),
    "orphan",
    "asked",
    ignore_nulls=True,
)
_ORPHAN = pl.concat_str(pl.lit("\n\n**Tool: "), markdown_line(_TOOL), pl.lit("**"), "answer")


def _sections(frames: Frames, content: pl.Expr) -> pl.LazyFrame:
    """A result stands under its call. One that has no call gets a section of its own."""
    results = (
        frames.scan("tool_results")
        .with_columns(content=content)
        .with_columns(answer=_ANSWER)
        .collect(engine="in-memory")
    )
    calls = frames.scan("tool_calls").collect()
    arguments = pl.Series("arguments", [_indented(text) for text in calls["arguments"].to_list()], pl.String)
    answers = results.lazy().select(KEY, "call_index", "answer")
    asked = (
        calls.lazy()
        .with_columns(arguments)
        .join(answers, on=[KEY, "call_index"], how="left", maintain_order="left")
        .with_columns(asked=_ASKED)
        .group_by(PLACE)
        .agg(pl.col("asked").str.join(""))
    )
    orphans = results.lazy().filter(pl.col("call_index").is_null()).select(*PLACE, orphan=_ORPHAN)
    return (
        frames.scan("messages")
        .join(asked, on=PLACE, how="left", maintain_order="left")
        .join(orphans, on=PLACE, how="left", maintain_order="left")
        .filter(~_IS_RESULT | pl.col("orphan").is_not_null() | pl.col("asked").is_not_null())
        .with_columns(content=content)
        .select(KEY, section=_SECTION)
    )
