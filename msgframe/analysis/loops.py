"""Where does the agent get stuck?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CONVERSATIONS, EXAMPLES, OPENS_CONVERSATION, ROWS, Groups, total
from msgframe.frames.assemble import KEY
from msgframe.jsontext import canonical_arguments

_PLACE, _CALL = pl.col("place"), pl.col("call")


def loops(frames: Frames, by: By = None) -> pl.DataFrame:
    """Return a row for each kind of loop and set of tools, the most calls first."""
    groups = Groups(frames, by, "tool_calls")
    calls = groups.rows().select(
        *groups.keys,
        KEY,
        "conversation_id",
        "tool_name",
        "arguments",
        "is_error",
        tokens=pl.col("argument_tokens") + pl.col("result_tokens").fill_null(0),
    )
    known = _identified(calls.collect()).with_row_index("place").lazy()
    kinds = {"repeat": _repeats(known), "failure_run": _failure_runs(known), "cycle": _cycles(known)}
    found = pl.concat(
        members.group_by("loop", maintain_order=True)
        .agg(
            pl.col(*groups.keys, KEY, "conversation_id").first(),
            kind=pl.lit(kind),
            tools=pl.col("tool_name").unique().sort(),
            length=ROWS,
            unbroken=_PLACE.last() - _PLACE.first() + 1 == pl.len(),
            tokens=total(pl.col("tokens")),
        )
        .drop("loop")
        for kind, members in kinds.items()
    )
    table = (
        found.sort("length", descending=True, maintain_order=True)
        .group_by(*groups.keys, "kind", "tools")
        .agg(
            count=ROWS,
            unbroken=pl.col("unbroken").sum().cast(pl.Int64),
            conversations=CONVERSATIONS,
            calls=pl.col("length").sum(),
            longest=pl.col("length").max(),
            tokens=total(pl.col("tokens")),
            examples=EXAMPLES,
        )
    )
    return groups.table(table, -pl.col("calls"), "kind", pl.col("tools").list.join(" "))


def _identified(calls: pl.DataFrame) -> pl.DataFrame:
    """Add `call`, a number that is equal for equal calls in one conversation."""
    # Only a tool that a conversation calls twice can repeat, so the others' arguments are not parsed.
    again = pl.struct(KEY, "tool_name").is_duplicated()
    texts = calls.select(pl.when(again).then("arguments")).to_series()
    distinct = texts.drop_nulls().unique()
    rewritten = pl.Series([canonical_arguments(text) for text in distinct.to_list()], dtype=pl.String)
    same = texts.replace_strict(distinct, rewritten.hash(), default=None, return_dtype=pl.UInt64)
    return calls.with_columns(same).with_columns(call=pl.struct(KEY, "tool_name", "arguments").hash())


def _repeats(calls: pl.LazyFrame) -> pl.LazyFrame:
    return calls.filter(_CALL.is_duplicated()).with_columns(loop=_CALL)


def _failure_runs(calls: pl.LazyFrame) -> pl.LazyFrame:
    run = (OPENS_CONVERSATION | ~pl.col("is_error")).cum_sum()
    return calls.with_columns(loop=run).filter("is_error").filter(pl.col("loop").is_duplicated())


def _cycles(calls: pl.LazyFrame) -> pl.LazyFrame:
    """A cycle is two calls, then two or more that echo the call before last. Cycles can share a call."""
    echoes = (_CALL.eq(_CALL.shift(2)) & _CALL.ne(_CALL.shift())).fill_null(False)
    places = (
        calls.select(_PLACE, echoes=echoes, loop=(~echoes).cum_sum())
        .filter("echoes")
        .group_by("loop", maintain_order=True)
        .agg(first=_PLACE.first(), last=_PLACE.last())
        .filter(pl.col("last") > pl.col("first"))
        .select("loop", place=pl.int_ranges(pl.col("first") - 2, pl.col("last") + 1, dtype=pl.UInt32))
        .explode("place")
    )
    return places.join(calls, on="place", maintain_order="left")
