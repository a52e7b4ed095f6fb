"""Find the place in a conversation where an example of a failure or a loop is."""

from itertools import islice

import polars as pl

from msgframe.analysis.loops import loops
from msgframe.analysis.signatures import signatures
from msgframe.frames.assemble import KEY
from msgframe.jsontext import canonical_arguments
from msgframe.loading.dataset import Dataset
from msgframe.report.transcripts import Excerpts, Link

_ROWS_WITH_TWO = 5
_CALLS_SHOWN = 8


def unlinked(rows: pl.DataFrame) -> list[list[Link]]:
    """Name each row's examples, for a page that holds no transcripts."""
    return [[Link(name) for name in names] for names in _examples(rows)]


def failure_links(dataset: Dataset, rows: pl.DataFrame, excerpts: Excerpts) -> list[list[Link]]:
    """Link each row of `failures` to the first such result in its example conversations."""
    examples = _examples(rows)
    failed = (
        _narrowed(dataset, examples)
        .scan("tool_results")
        .filter("is_error")
        .select("conversation_id", "message_index", "tool_name", "content")
        .collect()
    )
    signed = failed.join(signatures(failed["content"]), on="content", nulls_equal=True)
    firsts = signed.group_by("conversation_id", "tool_name", "signature").agg(pl.col("message_index").min())
    places = {row[:3]: row[3] for row in firsts.iter_rows()}
    return [
        [excerpts.failure(name, places[name, tool, signature]) for name in names]
        for names, tool, signature in zip(examples, rows["tool_name"], rows["signature"], strict=True)
    ]


def loop_links(dataset: Dataset, rows: pl.DataFrame, excerpts: Excerpts) -> list[list[Link]]:
    """Link each row of `loops` to the longest such loop in its example conversations."""
    examples = _examples(rows)
    narrowed = _narrowed(dataset, examples)
    # A loop is grouped by its first call's fields, so this gives each loop with its start.
    each = loops(narrowed, ["conversation_id", "call_index"]).sort(-pl.col("longest"), "call_index")
    each = each.unique(["conversation_id", "kind", "tools"], keep="first")
    places = {(row["conversation_id"], row["kind"], *row["tools"]): row for row in each.to_dicts()}
    calls = (
        narrowed.scan("tool_calls")
        .select("conversation_id", "call_index", "tool_name", "arguments")
        .collect()
    )

    def link(name: str, kind: str, tools: list[str]) -> Link:
        loop = places[(name, kind, *tools)]
        start, length = loop["call_index"], min(loop["longest"], _CALLS_SHOWN)
        if kind != "repeat":
            return excerpts.loop(name, range(start, start + length))
        later = calls.filter(pl.col("call_index") >= start, conversation_id=name, tool_name=tools[0])
        return excerpts.loop(name, _equal_to_first(later, length))

    return [
        [link(name, kind, tools) for name in names]
        for names, (kind, tools) in zip(examples, rows.select("kind", "tools").iter_rows(), strict=True)
    ]


def _equal_to_first(calls: pl.DataFrame, most: int) -> list[int]:
    """Repeats of a call may lie far apart."""
    first = canonical_arguments(calls["arguments"][0])
    pairs = calls.select("call_index", "arguments").iter_rows()
    return list(islice((index for index, text in pairs if canonical_arguments(text) == first), most))


def _examples(rows: pl.DataFrame) -> list[list[str]]:
    return [
        names[: 2 if place < _ROWS_WITH_TWO else 1] for place, names in enumerate(rows["examples"].to_list())
    ]


def _narrowed(dataset: Dataset, examples: list[list[str]]) -> Dataset:
    named = pl.col("conversation_id").is_in([name for names in examples for name in names])
    return dataset.only(dataset.scan("conversations").filter(named).select(KEY).collect()[KEY])
