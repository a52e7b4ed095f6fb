"""Logs: many conversations, as frames and answers."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

import polars as pl

from msgframe.analysis import search
from msgframe.analysis.arguments import arguments
from msgframe.analysis.compare import compare as compare_frames
from msgframe.analysis.context_cost import context_cost
from msgframe.analysis.declared_tools import declared_tools
from msgframe.analysis.failures import failures
from msgframe.analysis.fields import By, Fields
from msgframe.analysis.loops import loops
from msgframe.analysis.own_patterns import Patterns
from msgframe.analysis.prices import Prices
from msgframe.analysis.redaction import redacted
from msgframe.analysis.sql import first_line, sql
from msgframe.analysis.stats import by_role
from msgframe.analysis.timeline import timeline
from msgframe.analysis.tool_report import tool_report
from msgframe.analysis.transitions import transitions
from msgframe.analysis.usage import usage
from msgframe.analysis.verdicts import judged_by
from msgframe.errors import UnknownConversationError, UsageError
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import FRAME_NAMES, SCHEMAS, FrameName
from msgframe.loading.dataset import Dataset
from msgframe.loading.scratch import Scratch
from msgframe.tokenizer import encoding_name

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from msgframe.display import MessageStats
    from msgframe.query import MessageQuery
    from msgframe.report.plots import Plots

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

# A lazy frame can outlive its Logs, so the files behind it stay until the program ends.
_kept_for_lazy_frames: dict[int, Scratch] = {}


def _reads(method: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """Ask again if an ingest moved a store's file between planning a query and running it."""

    @wraps(method)
    def answer(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Answer:
        for _ in range(3):
            try:
                return method(*arguments, **options)
            except FileNotFoundError:
                continue
        return method(*arguments, **options)

    return answer


class Logs:
    """Conversations from `read`, `from_messages` or `ingest`. It never changes; methods return new values."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    @cached_property
    def conversations(self) -> pl.DataFrame:
        """One row a conversation."""
        return self._collect("conversations")

    @cached_property
    def messages(self) -> pl.DataFrame:
        """One row a message."""
        return self._collect("messages")

    @cached_property
    def tool_calls(self) -> pl.DataFrame:
        """One row a call. Join results on `conversation_id` and `call_index`."""
        return self._collect("tool_calls")

    @cached_property
    def tool_results(self) -> pl.DataFrame:
        """One row a result."""
        return self._collect("tool_results")

    @cached_property
    def problems(self) -> pl.DataFrame:
        """One row a thing that was not read."""
        return self._collect("problems")

    def scan(self, frame: FrameName) -> pl.LazyFrame:
        """Return a frame lazily, so that only the columns and rows used are read."""
        if self._dataset.scratch.in_use:
            _kept_for_lazy_frames[id(self._dataset.scratch)] = self._dataset.scratch
        return self._scan(frame)

    def _scan(self, frame: FrameName) -> pl.LazyFrame:
        if frame not in FRAME_NAMES:
            raise UsageError(f"Unknown frame: {frame!r}. Valid frames: {', '.join(FRAME_NAMES)}")
        return self._dataset.scan(frame).select(*SCHEMAS[frame])

    @_reads
    def _collect(self, frame: FrameName) -> pl.DataFrame:
        return self._scan(frame).collect()

    @property
    def _counted(self) -> bool:
        return self._dataset.options.encoding is not None

    @cached_property
    @_reads
    def _keys(self) -> dict[str, int]:
        return dict(self._dataset.scan("conversations").select("conversation_id", KEY).collect().iter_rows())

    @_reads
    def __len__(self) -> int:
        return int(self._dataset.scan("conversations").select(pl.len()).collect().item())

    def __iter__(self) -> Iterator[str]:
        """Yield the conversation ids, as a dict yields its keys."""
        return iter(self._keys)

    def __contains__(self, conversation_id: object) -> bool:
        return conversation_id in self._keys

    def _one(self, conversation_id: str) -> Dataset:
        key = self._keys.get(str(conversation_id))
        if key is None:
            known = ", ".join(list(self._keys)[:3])
            raise UnknownConversationError(
                f"No conversation has the id {conversation_id!r}. Ids look like: {known}"
            )
        return self._dataset.only(pl.Series([key], dtype=pl.UInt64))

    @_reads
    def __getitem__(self, conversation_id: str) -> "MessageQuery":
        """Return one conversation, with token counting on."""
        from msgframe.query import query_of

        return query_of(self._one(conversation_id))

    def _repr_html_(self) -> str:
        from msgframe.report.summary import summary_html

        return summary_html(self._dataset)

    def __repr__(self) -> str:
        return f"<Logs: {len(self):,} conversations, {len(self.problems):,} problems>"

    @_reads
    def where(self, *conditions: pl.Expr, **equal: object) -> "Logs":
        """Keep the conversations that meet conditions on their columns or their envelope's fields.

        >>> logs.where(pl.col("errors") > 0, reward=0)
        """
        conditions = (*conditions, *(pl.col(name).eq_missing(value) for name, value in equal.items()))
        if not conditions or not len(self):
            return self
        used = [name for condition in conditions for name in condition.meta.root_names()]
        fields = Fields(self._dataset, used, own=SCHEMAS["conversations"])
        conversations = fields.add_to(self._dataset.scan("conversations"))
        try:
            kept = conversations.filter(*conditions).select(KEY).collect()
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"The condition failed: {first_line(error)}. Check each field's type.") from None
        return Logs(self._dataset.only(kept[KEY]))

    @_reads
    def with_errors(self, is_error: pl.Expr) -> "Logs":
        """Decide failures with your own expression over `tool_results`.

        >>> logs.with_errors(pl.col("is_error") | pl.col("content").str.starts_with("DENIED"))
        """
        return Logs(self._dataset.changed(judged_by(self._dataset, is_error)))

    @_reads
    def filter(
        self,
        *,
        role: str | None = None,
        tool_name: str | None = None,
        content: str | None = None,
        regex: bool = False,
    ) -> pl.DataFrame:
        """Return the messages that match. `content` ignores case, or is a Python pattern if `regex`.

        >>> logs.filter(role="tool", content="timeout")
        """
        found = search.matching(self._dataset, role=role, tool_name=tool_name, content=content, regex=regex)
        return found.select(*SCHEMAS["messages"]).collect()

    @_reads
    def slice(self, start: int = 0, end: int | None = None) -> pl.DataFrame:
        """Return `messages[start:end]` of each conversation."""
        return search.sliced(self._dataset, start, end).select(*SCHEMAS["messages"]).collect()

    def first(self, n: int = 1) -> pl.DataFrame:
        """Return the first `n` messages of each conversation."""
        return self.slice(0, n)

    def last(self, n: int = 1) -> pl.DataFrame:
        """Return the last `n` messages of each conversation."""
        return self.slice(-n) if n > 0 else self.slice(0, 0)

    @_reads
    def stats(self) -> "MessageStats":
        """Count messages and estimated tokens by role, over all conversations."""
        from msgframe.display import MessageStats

        roles = by_role(self._dataset.scan("messages"))
        messages = dict(roles.select("role", "messages").iter_rows())
        tokens = dict(roles.select("role", "tokens").iter_rows()) if self._counted else {}
        return MessageStats(sum(messages.values()), messages, sum(tokens.values()), tokens)

    @_reads
    def timeline(self) -> pl.DataFrame:
        """Return one row a turn: who said what, and which tools were called."""
        return timeline(self._dataset).collect()

    @_reads
    def tool_report(self, by: By = None) -> pl.DataFrame:
        """Return one row a tool, busiest first. `by` adds columns, periods or envelope fields to group on.

        >>> logs.tool_report(by="model")
        """
        return tool_report(self._dataset, by, counted=self._counted)

    @_reads
    def failures(self, by: By = None) -> pl.DataFrame:
        """Group failed results by tool and masked message, with their tokens and how often a retry succeeded.

        >>> logs.failures(by="model")
        """
        return failures(self._dataset, by)

    @_reads
    def loops(self, by: By = None) -> pl.DataFrame:
        """Find repeated calls, runs of failures and A-B-A-B cycles, with their estimated tokens.

        >>> logs.loops(by="conversation_id")
        """
        return loops(self._dataset, by)

    @_reads
    def transitions(self, by: By = None) -> pl.DataFrame:
        """Count which tool follows which, from `(start)` to `(end)`, with each step's error rate.

        >>> logs.transitions(by="reward")
        """
        return transitions(self._dataset, by)

    @_reads
    def usage(self, by: By = "model", prices: Prices | None = None) -> pl.DataFrame:
        """Sum billed tokens and their cost in dollars. `prices`, per million tokens, replace the listed ones.

        >>> logs.usage(by="day", prices={"gpt-4o": {"input": 2, "output": 8}})
        """
        return usage(self._dataset, by, prices)

    @_reads
    def context_cost(self, by: By = None) -> pl.DataFrame:
        """Weigh each tool's results by the number of later model calls that read them.

        >>> logs.context_cost()
        """
        return context_cost(self._dataset, by)

    @_reads
    def arguments(self, tool: str | None = None, by: By = None) -> pl.DataFrame:
        """Describe the argument keys of one tool, or of all: their types, presence and commonest values.

        >>> logs.arguments("issue_refund")
        """
        return arguments(self._dataset, tool, by)

    @_reads
    def declared_tools(self, by: By = None) -> pl.DataFrame:
        """Set the tools that the logs declare against those that were called.

        >>> logs.declared_tools().filter(status="never_called")
        """
        return declared_tools(self._dataset, by)

    @_reads
    def sql(self, query: str, *, fields: By = None) -> pl.DataFrame:
        """Query the frames by name in Polars' SQL. `fields` adds envelope fields or periods as columns.

        >>> logs.sql("select task, count(*) from tool_calls group by task", fields="task")
        """
        return sql(self._dataset, query, fields)

    def redact(self, patterns: Patterns = ()) -> "Logs":
        """Mask keys, tokens, passwords and e-mail addresses, and whatever your Python patterns match.

        >>> logs.redact([r"A-\\d{4}"]).write("shared.jsonl")
        """
        return Logs(redacted(self._dataset, patterns))

    def to_arrow(self, frame: FrameName = "messages") -> "pa.Table":
        """Return a frame as an Arrow table."""
        return self._collect(frame).to_arrow()

    def to_pandas(self, frame: FrameName = "messages") -> "pd.DataFrame":
        """Return a frame as a pandas DataFrame."""
        if find_spec("pandas") is None:
            raise UsageError("to_pandas needs pandas. Install msgframe[pandas].")
        return self._collect(frame).to_pandas()

    @property
    def plot(self) -> "Plots":
        """Altair charts: `tools()`, `errors()`, `tokens()`, `transitions()` and `usage()`."""
        from msgframe.report.plots import Plots

        return Plots(self._dataset)

    @_reads
    def report(
        self,
        path: str | os.PathLike[str],
        *,
        baseline: "Logs | None" = None,
        examples: bool = True,
        redact: bool = True,
        title: str | None = None,
    ) -> Path:
        """Write a self-contained HTML report. Without `examples` it holds no conversation text.

        >>> logs.report("report.html", baseline=last_week)
        """
        from msgframe.report.page import write_report

        before = None if baseline is None else baseline._dataset
        return write_report(
            self._dataset, Path(path), baseline=before, examples=examples, redact=redact, title=title
        )

    @_reads
    def write(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        max_content_length: int | None = None,
    ) -> Path:
        """Write the conversations as .json, .jsonl, .csv, .md or .parquet, whole or not at all.

        >>> logs.where(pl.col("errors") > 0).write("failed.jsonl")
        """
        from msgframe.export.conversations import write_conversations

        return write_conversations(
            self._dataset, Path(path), format=format, max_content_length=max_content_length
        )


@_reads
def compare(before: Logs, after: Logs) -> pl.DataFrame:
    """Compare each tool's calls, error rate and result tokens, with 95% intervals over conversations.

    >>> compare(last_week, logs).filter("regression")
    """
    if not (isinstance(before, Logs) and isinstance(after, Logs)):
        raise UsageError("compare takes two Logs. Read each side first, with msgframe.read.")
    sides = (before._dataset, after._dataset)
    encodings = {encoding_name(side.options.encoding) for side in sides if side.options.encoding}
    if len(encodings) > 1:
        raise UsageError("The two sides were counted with different encodings. Read both with the same one.")
    return compare_frames(*sides)
