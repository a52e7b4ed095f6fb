"""Excerpts of conversations, around the steps that the report points at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from msgframe.frames.assemble import KEY
from msgframe.loading.dataset import Dataset

LONGEST_TEXT = 6000
_WHOLE_UP_TO = 50
_OPENING, _CLOSING, _BEFORE, _AFTER = 3, 3, 4, 6
_PLACE = [KEY, "message_index", "call_index"]
_ABOUT = ["conversation_id", "source", "model", "started_at", "messages", "tool_calls", "errors"]


@dataclass(frozen=True)
class Link:
    """A conversation's id, and its place in the page if it has one."""

    conversation_id: str
    anchor: str | None = None
    label: str | None = None


@dataclass
class Transcript:
    """A conversation's row, and some or all of its steps. A step is a message, or a call with its result."""

    anchor: str
    about: dict[str, Any]
    total_steps: int = 0
    steps: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class _Wanted:
    anchor: str
    failures: set[int] = field(default_factory=set)
    """The message_index of each linked result."""
    loops: set[int] = field(default_factory=set)
    """The call_index of each call in a linked loop."""


class Excerpts:
    """Hands out links first, and then fetches only what they point at."""

    def __init__(self, plain: Dataset, shown: Dataset) -> None:
        """Steps are chosen in `plain`, so that only the chosen ones pay for the masking in `shown`."""
        self._plain, self._shown = plain, shown
        self._wanted: dict[str, _Wanted] = {}

    def _want(self, conversation_id: str) -> _Wanted:
        return self._wanted.setdefault(conversation_id, _Wanted(f"c{len(self._wanted) + 1}"))

    def conversation(self, conversation_id: str) -> Link:
        """Point at a conversation."""
        return Link(conversation_id, self._want(conversation_id).anchor, "Transcript")

    def failure(self, conversation_id: str, message_index: int) -> Link:
        """Point at a result."""
        wanted = self._want(conversation_id)
        wanted.failures.add(message_index)
        return Link(conversation_id, f"{wanted.anchor}-result-{message_index}")

    def loop(self, conversation_id: str, call_indexes: Sequence[int]) -> Link:
        """Point at the first of some calls, and show them all."""
        wanted = self._want(conversation_id)
        wanted.loops.update(call_indexes)
        return Link(conversation_id, f"{wanted.anchor}-call-{call_indexes[0]}")

    def fetch(self) -> list[Transcript]:
        """Return the linked conversations, in the order they were first linked."""
        linked = pl.col("conversation_id").is_in(list(self._wanted))
        heads = self._shown.scan("conversations").filter(linked).select(KEY, *_ABOUT).collect()
        abouts = {about["conversation_id"]: about for about in heads.to_dicts()}
        outlines = _outline(self._plain.only(heads[KEY])).partition_by(KEY, as_dict=True)
        transcripts, chosen = {}, []
        for conversation_id, wanted in self._wanted.items():
            key = abouts[conversation_id][KEY]
            transcripts[key] = Transcript(wanted.anchor, abouts[conversation_id])
            if (outline := outlines.get((key,))) is not None:
                transcripts[key].total_steps = len(outline)
                chosen.append(_choose(outline, wanted))
        if chosen:
            for step in _with_text(self._shown.only(heads[KEY]), pl.concat(chosen)).to_dicts():
                transcripts[step[KEY]].steps.append(step)
        return list(transcripts.values())


def _outline(dataset: Dataset) -> pl.DataFrame:
    """List every step, without its text. A message that only makes calls is no step of its own."""
    outcome = [pl.col("duration", "result_tokens"), pl.col("message_index").alias("result_index")]
    results = dataset.scan("tool_results")
    calls = dataset.scan("tool_calls").select(*_PLACE, "is_error", "arguments_valid")
    answered = calls.join(results.select(KEY, "call_index", *outcome), on=[KEY, "call_index"], how="left")
    orphans = results.filter(pl.col("call_index").is_null()).select(*_PLACE, "is_error", *outcome)
    is_silent = pl.all_horizontal(pl.col("content", "reasoning").fill_null("") == "")
    messages, on = dataset.scan("messages").filter(pl.col("role") != "tool"), [KEY, "message_index"]
    only_calls = messages.filter(is_silent).select(on).join(calls, on=on, how="semi")
    said = messages.select(*on, said_index="message_index").join(only_calls, on=on, how="anti")
    return pl.concat([said, answered, orphans], how="diagonal").sort(_PLACE).collect()


def _choose(outline: pl.DataFrame, wanted: _Wanted) -> pl.DataFrame:
    """Keep a short conversation whole; of a long one, its ends and the steps around each linked one."""
    in_loop = pl.col("call_index").is_in(list(wanted.loops)).fill_null(False)
    linked = in_loop | pl.col("result_index").is_in(list(wanted.failures)).fill_null(False)
    steps = outline.with_row_index("step").with_columns(in_loop=in_loop, linked=linked)
    if len(steps) <= _WHOLE_UP_TO:
        return steps
    return steps[sorted({step for step in _telling_steps(steps) if 0 <= step < len(steps)})]


def _telling_steps(steps: pl.DataFrame) -> Iterator[int]:
    yield from range(_OPENING)
    yield from range(len(steps) - _CLOSING, len(steps))
    linked = steps["linked"].arg_true().to_list()
    for step in linked or steps["is_error"].arg_true().head(3).to_list() or [_OPENING + _BEFORE]:
        yield from range(step - _BEFORE, step + _AFTER + 1)


def _clipped(name: str) -> list[pl.Expr]:
    """Keep the start and the end, where a traceback has its cause, and the whole length."""
    text, end = pl.col(name), LONGEST_TEXT // 4
    length = text.str.len_chars()
    ends = text.str.head(LONGEST_TEXT - end) + text.str.tail(end)
    return [pl.when(length > LONGEST_TEXT).then(ends).otherwise(text), length.alias(f"{name}_length")]


def _with_text(dataset: Dataset, steps: pl.DataFrame) -> pl.DataFrame:
    def lookup(frame: pl.LazyFrame, index: str, step_index: str, *columns: pl.Expr) -> pl.DataFrame:
        places = steps.select(KEY, step_index).drop_nulls()
        # A join would not be pushed below the masking, as this filter is.
        wanted = pl.any_horizontal(
            False,
            *(
                (pl.col(KEY) == pl.lit(key, pl.UInt64)) & pl.col(index).is_in(indexes)
                for key, indexes in places.group_by(KEY).all().iter_rows()
            ),
        )
        found = frame.filter(wanted).select(KEY, pl.col(index).alias(step_index), *columns).collect()
        return steps.join(found, on=[KEY, step_index], how="left", maintain_order="left")

    said = [pl.col("role"), *_clipped("content"), *_clipped("reasoning")]
    steps = lookup(dataset.scan("messages"), "message_index", "said_index", *said)
    called = [pl.col("tool_name"), *_clipped("arguments")]
    steps = lookup(dataset.scan("tool_calls"), "call_index", "call_index", *called)
    results = dataset.scan("tool_results").rename({"content": "result", "tool_name": "answered_by"})
    steps = lookup(results, "message_index", "result_index", pl.col("answered_by"), *_clipped("result"))
    return steps.with_columns(pl.coalesce("tool_name", "answered_by"))
