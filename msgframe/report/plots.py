"""The charts of some logs, for a notebook and for the report."""

from collections.abc import Callable

import polars as pl

from msgframe.analysis.transitions import END, START
from msgframe.display.cells import percent
from msgframe.loading.dataset import Dataset
from msgframe.report import charts
from msgframe.report.charts import AMBER, BLUE, GREY, PALE, RED, Chart
from msgframe.report.findings import Calendar, Findings
from msgframe.report.wording import compact, shortened

NO_CALLS = "These logs hold no tool calls."
NO_FAILURES = "No tool result is a failure."
NO_TIMES_OR_USAGE = "These logs hold neither times nor billed tokens."

_BARS, _MATRIX_TOOLS = 10, 8
_OTHERS = "(other tools)"
_PERIOD_LABELS = {"hour": "%-d %b %H:00", "day": "%-d %b", "week": "%-d %b %Y", "month": "%b %Y"}
_BILLED_COLOURS = {"Input": BLUE, "Cached input": PALE, "Output": AMBER}
_CACHED = pl.col("cache_read_tokens").fill_null(0)
_BILLED_PARTS = {
    "Input": pl.col("input_tokens").fill_null(0) - _CACHED,
    "Cached input": _CACHED,
    "Output": pl.col("output_tokens").fill_null(0),
}


class Plots:
    """Altair charts. Each holds only the few summed rows that it draws."""

    def __init__(self, dataset: Dataset) -> None:
        self._found = Findings(dataset)

    def tools(self) -> Chart:
        """Calls of the busiest tools, by outcome."""
        return tools(self._found) or charts.notice(NO_CALLS)

    def errors(self) -> Chart:
        """Failures of the tools that have the most, with their error rates."""
        return errors(self._found) or charts.notice(NO_FAILURES)

    def tokens(self) -> Chart:
        """Estimated tokens in the results and arguments of the tools that use the most."""
        why = NO_CALLS if self._found.counted else "Tokens were not counted."
        return tokens(self._found) or charts.notice(why)

    def transitions(self) -> Chart:
        """Which of the busiest tools follows which."""
        return transitions(self._found) or charts.notice(NO_CALLS)

    def usage(self) -> Chart:
        """Billed tokens over time; by model without times; conversations over time without billed tokens."""
        found = self._found
        return billed(found) or models(found) or activity(found) or charts.notice(NO_TIMES_OR_USAGE)


def _top(frame: pl.DataFrame, size: pl.Expr, noun: str = "tools") -> tuple[pl.DataFrame, str]:
    """Return the largest rows, with a `size` column, and words for what that leaves out."""
    ranked = frame.with_columns(size=size).filter(pl.col("size") > 0)
    ranked = ranked.sort("size", descending=True, maintain_order=True)
    return ranked.head(_BARS), f"; top {_BARS} of {len(ranked):,} {noun}" if len(ranked) > _BARS else ""


def _written(values: pl.Series, write: Callable[[float], str]) -> pl.Series:
    return pl.Series([write(value) for value in values], dtype=pl.String)


def _with_rates(top: pl.DataFrame) -> pl.Series:
    pairs = top.select("size", "error_rate").iter_rows()
    return pl.Series([compact(size) + (f" · {percent(rate)}" if rate else "") for size, rate in pairs])


def tools(found: Findings) -> Chart | None:
    """Draw calls by tool. Like the others below, it returns None when there is nothing to draw."""
    top, limit = _top(found.tools, pl.col("calls"))
    if top.is_empty():
        return None
    bars = top.select(
        name="tool_name",
        figure=_written(top["calls"], "{:,}".format),
        Succeeded=pl.col("calls") - pl.col("failed_calls") - pl.col("unanswered"),
        Failed="failed_calls",
        Unanswered="unanswered",
    )
    colours = {"Succeeded": BLUE, "Failed": RED, "Unanswered": GREY}
    return charts.ranking(bars, colours, "Calls", f"Number of calls{limit}")


def errors(found: Findings) -> Chart | None:
    """Draw failures by tool."""
    top, limit = _top(found.tools, pl.col("errors"))
    if top.is_empty():
        return None
    bars = top.select(name="tool_name", figure=_with_rates(top), Failures="errors")
    return charts.ranking(bars, {"Failures": RED}, "Failures", f"Number and error rate{limit}")


def tokens(found: Findings) -> Chart | None:
    """Draw estimated tokens by tool."""
    top, limit = _top(found.tools, pl.sum_horizontal("result_tokens", "argument_tokens"))
    if top.is_empty():
        return None
    bars = top.select(
        name="tool_name",
        figure=_written(top["size"], compact),
        Results="result_tokens",
        Arguments="argument_tokens",
    )
    return charts.ranking(
        bars, {"Results": BLUE, "Arguments": PALE}, "Tokens", f"Estimated, not billed{limit}"
    )


def transitions(found: Findings) -> Chart | None:
    """Draw how often each tool follows each other."""
    called = found.tools.filter(pl.col("calls") > 0)["tool_name"]
    if called.is_empty():
        return None
    busiest = called.head(_MATRIX_TOOLS).to_list()
    others = [_OTHERS] if len(called) > _MATRIX_TOOLS else []
    rows, columns = [START, *busiest, *others], [*busiest, *others, END]

    def place(column: str, names: list[str]) -> pl.Expr:
        places = {name: index for index, name in enumerate(names)}
        return pl.col(column).replace_strict(places, default=places.get(_OTHERS), return_dtype=pl.Int64)

    cells = (
        found.transitions.group_by(row=place("from_tool", rows), column=place("to_tool", columns))
        .agg(pl.col("count").sum())
        .sort("row", "column")
    )
    cells = cells.with_columns(
        share=pl.col("count") / pl.col("count").sum().over("row"),
        figure=_written(cells["count"], lambda number: compact(number, digits=2)),
        step=pl.Series([_step(rows[row], columns[column]) for row, column, _ in cells.iter_rows()]),
    )
    subtitle = "Times a row's tool is followed by a column's, shaded by share of the row"
    return charts.matrix(cells, rows, columns, "Which tool follows which", subtitle)


def _step(first: str, second: str) -> str:
    return f"{shortened(first, 30)} → {shortened(second, 30)}"


def failing_steps(found: Findings) -> Chart | None:
    """Draw the steps from one tool to the next that most often end in a failure."""
    top, limit = _top(found.transitions, (pl.col("count") * pl.col("error_rate")).round(), "steps")
    if top.is_empty():
        return None
    names = pl.Series([_step(*pair) for pair in top.select("from_tool", "to_tool").iter_rows()])
    bars = top.select(name=names, figure=_with_rates(top), Failures="size")
    subtitle = f"Failures and error rate of the second call{limit}"
    return charts.ranking(bars, {"Failures": RED}, "Steps that fail", subtitle, longest=64)


def _over_time(frame: pl.DataFrame, calendar: Calendar, **parts: pl.Expr) -> pl.DataFrame:
    return frame.select(period=pl.col("start").dt.strftime(_PERIOD_LABELS[calendar.period]), **parts)


def _each(calendar: Calendar) -> str:
    is_cut = calendar.starts[0] > calendar.first
    return f"each {calendar.period}, UTC" + (f"; the last {len(calendar.starts)} only" if is_cut else "")


def activity(found: Findings) -> Chart | None:
    """Draw conversations over time."""
    if (calendar := found.calendar) is None:
        return None
    parts = {"With a failure": pl.col("failing"), "Without": pl.col("clean")}
    frame = _over_time(found.activity(calendar), calendar, **parts)
    colours = {"With a failure": RED, "Without": BLUE}
    return charts.over_time(frame, colours, "Conversations", f"Started in {_each(calendar)}")


def billed(found: Findings) -> Chart | None:
    """Draw billed tokens over time."""
    if (calendar := found.calendar) is None or found.models.is_empty():
        return None
    periods = found.billed(calendar)
    shown, requests = int(periods["requests"].sum()), int(found.models["requests"].sum())
    if not shown:
        return None
    limit = f"; {shown:,} of {requests:,} requests have a time in this range" if shown < requests else ""
    frame = _over_time(periods, calendar, **_BILLED_PARTS)
    return charts.over_time(frame, _BILLED_COLOURS, "Billed tokens", f"In {_each(calendar)}{limit}")


def models(found: Findings) -> Chart | None:
    """Draw billed tokens by model."""
    top, limit = _top(found.models, pl.sum_horizontal("input_tokens", "output_tokens"), "models")
    if top.is_empty():
        return None
    bars = top.select(name="model", figure=_written(top["size"], compact), **_BILLED_PARTS)
    return charts.ranking(bars, _BILLED_COLOURS, "Billed tokens", f"By model{limit}")
