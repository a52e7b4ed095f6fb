"""The analyses behind the report and the charts, each run at most once."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import polars as pl

from msgframe.analysis.context_cost import context_cost
from msgframe.analysis.failures import failures
from msgframe.analysis.fields import PERIODS
from msgframe.analysis.groups import total
from msgframe.analysis.loops import loops
from msgframe.analysis.tool_report import tool_report
from msgframe.analysis.transitions import transitions
from msgframe.analysis.usage import IS_BILLED, NO_MODEL, usage
from msgframe.frames.assemble import KEY
from msgframe.loading.dataset import Dataset

_MOST_PERIODS = 60
_LONGEST_SPAN = {"hour": timedelta(hours=48), "day": timedelta(days=58), "week": timedelta(weeks=58)}


@dataclass(frozen=True)
class Calendar:
    """The periods that the logs' times are summed over: all of them, or the latest that fit a chart."""

    first: datetime
    last: datetime
    period: str
    starts: pl.Series


class Findings:
    """Aggregates of some logs."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.counted = dataset.options.encoding is not None

    @cached_property
    def totals(self) -> dict[str, Any]:
        """Counts over all conversations, and their first and last times."""
        conversations = self.dataset.scan("conversations").select(
            pl.col("messages", "tool_calls", "errors").sum(),
            conversations=pl.len(),
            failing=(pl.col("errors") > 0).sum(),
            files=pl.col("source").drop_nulls().n_unique(),
            formats=pl.col("format").drop_nulls().unique().sort().implode(),
            timed=pl.col("started_at").count(),
            first=pl.col("started_at").min(),
            last_start=pl.col("started_at").max(),
        )
        messages = self.dataset.scan("messages").select(
            tokens=total(pl.col("token_count")),
            billed=pl.col(KEY).filter(IS_BILLED).n_unique(),
            last_message=pl.col("created_at").max(),
        )
        both = conversations.collect().hstack(messages.collect())
        return both.with_columns(last=pl.max_horizontal("last_start", "last_message")).row(0, named=True)

    @cached_property
    def tools(self) -> pl.DataFrame:
        """The tool report, with `failed_calls`: its errors, less those that answer no call."""
        failed = (pl.col("error_rate") * pl.col("calls")).round().fill_null(0).cast(pl.Int64)
        return tool_report(self.dataset, counted=self.counted).with_columns(failed_calls=failed)

    @cached_property
    def context_cost(self) -> pl.DataFrame:
        return context_cost(self.dataset)

    @cached_property
    def failures(self) -> pl.DataFrame:
        return failures(self.dataset)

    @cached_property
    def loops(self) -> pl.DataFrame:
        return loops(self.dataset)

    @cached_property
    def transitions(self) -> pl.DataFrame:
        return transitions(self.dataset)

    @cached_property
    def models(self) -> pl.DataFrame:
        """Billed tokens and cost by model."""
        return usage(self.dataset, "model").with_columns(pl.col("model").fill_null(NO_MODEL))

    @cached_property
    def calendar(self) -> Calendar | None:
        """None if the logs have no times."""
        first, last = self.totals["first"], self.totals["last"]
        if first is None:
            return None
        period = next((name for name, most in _LONGEST_SPAN.items() if last - first <= most), "month")
        step = PERIODS[period]
        start = pl.Series([first]).dt.truncate(step).item()
        starts = pl.datetime_range(start, last, step, time_unit="us", eager=True).tail(_MOST_PERIODS)
        return Calendar(first, last, period, starts.alias("start"))

    def activity(self, calendar: Calendar) -> pl.DataFrame:
        """Count the conversations that started in each period, with and without a failure."""
        start = pl.col("started_at").dt.truncate(PERIODS[calendar.period])
        failing = pl.col("errors") > 0
        counts = self.dataset.scan("conversations").group_by(start=start)
        return _each_period(calendar, counts.agg(clean=(~failing).sum(), failing=failing.sum()).collect())

    def billed(self, calendar: Calendar) -> pl.DataFrame:
        """Billed tokens in each period."""
        used = usage(self.dataset, calendar.period).rename({calendar.period: "start"})
        return _each_period(calendar, used.with_columns(pl.col("start").cast(calendar.starts.dtype)))


def _each_period(calendar: Calendar, frame: pl.DataFrame) -> pl.DataFrame:
    return calendar.starts.to_frame().join(frame, on="start", how="left", maintain_order="left")
