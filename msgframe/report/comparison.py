"""The report's section on what changed since a baseline."""

from typing import Any

import polars as pl

from msgframe.analysis.compare import ALL_TOOLS, CALLS, ERROR_RATE, RESULT_TOKENS, compare
from msgframe.display.cells import percent
from msgframe.report import charts
from msgframe.report.charts import BLUE, GREEN, GREY, RED, Chart
from msgframe.report.findings import Findings
from msgframe.report.sections import Section, drawn, first_of
from msgframe.report.tables import Column, Table, table
from msgframe.report.wording import count, shortened

_MOST_ROWS, _MOST_DRAWN = 150, 8
_MEASURES = {
    CALLS: "Calls per conversation",
    ERROR_RATE: "Error rate",
    RESULT_TOKENS: "Est. tokens per result",
}
_NOT_CLEAR = "No clear change"
_COLOURS = {"Worse": RED, "Better": GREEN, "Changed": BLUE, _NOT_CLEAR: GREY}
_TONES = {"Worse": "bad", "Better": "good"}
_VERDICT = (
    pl.when("regression")
    .then(pl.lit("Worse"))
    .when(pl.col("flagged") & (pl.col("metric") == ERROR_RATE))
    .then(pl.lit("Better"))
    .otherwise(pl.col("change").str.to_titlecase().fill_null(_NOT_CLEAR))
)


def comparison(before: Findings, after: Findings) -> Section:
    """Did a change make it worse?"""
    section = Section("changes", "What changed since the baseline", "")
    sizes = [found.totals["conversations"] for found in (before, after)]
    rows = compare(before.dataset, after.dataset).with_columns(verdict=_VERDICT)
    if rows.is_empty():
        why = "neither side has tool calls" if all(sizes) else "one side has no conversations"
        section.lead = f"There is nothing to compare: {why}."
        return section
    changed = rows.filter(pl.col("change").is_not_null())
    worse = rows.filter("regression").sort(pl.col("tool_name") == ALL_TOOLS, maintain_order=True)
    section.lead = (
        f"{count(sizes[1], 'conversation')} against {sizes[0]:,} in the baseline. A change is called clear "
        "only if it is beyond chance, allowing for the number of comparisons."
    )
    section.figures = drawn(
        _chart(rows, ERROR_RATE, 100, "percentage points"), _chart(rows, CALLS, 1, "calls")
    )
    section.tables = [_table("Changes", changed)] if len(changed) else []
    section.tables.append(_table(f"All {count(len(rows), 'comparison')}", rows, folded=True))
    sentence = "Nothing is clearly worse."
    if len(worse):
        top = worse.row(0, named=True)
        old, new = (_amount(top[side], top["metric"]) for side in ("before", "after"))
        others = f" In all, {len(worse):,} measures are worse." if len(worse) > 1 else ""
        name = shortened(top["tool_name"], 60)
        sentence = f"{_MEASURES[top['metric']]} of {name} rose from {old} to {new}.{others}"
    section.highlight = ("Since the baseline", sentence)
    return section


def _amount(value: float | None, metric: str) -> str | None:
    if value is None:
        return None
    return percent(value) if metric == ERROR_RATE else f"{value:,.{2 if metric == CALLS else 1}f}"


def _difference(value: float, metric: str) -> str:
    return f"{value * (100 if metric == ERROR_RATE else 1):+z,.{2 if metric == CALLS else 1}f}"


def _texts(row: dict[str, Any]) -> tuple[str | None, ...]:
    metric = row["metric"]
    unit = " pt" if metric == ERROR_RATE else ""
    ends = [_difference(row[end], metric) for end in ("low", "high") if row[end] is not None]
    difference = None if row["difference"] is None else _difference(row["difference"], metric) + unit
    interval = " to ".join(ends) + unit if len(ends) == 2 else None
    return _amount(row["before"], metric), _amount(row["after"], metric), difference, interval


def _table(label: str, rows: pl.DataFrame, *, folded: bool = False) -> Table:
    shown = rows.head(_MOST_ROWS)
    titles = {"before": "Baseline", "after": "Now", "difference": "Difference", "low": "95% interval"}
    schema = {f"{name}_text": pl.String for name in titles}
    shown = shown.hstack(pl.DataFrame([_texts(row) for row in shown.to_dicts()], schema, orient="row"))
    columns = [
        Column("tool_name", "Tool", "name"),
        Column("metric", "Measure", "word", write=_MEASURES.__getitem__),
        Column("verdict", "Verdict", "word", tone=lambda verdict: _TONES.get(verdict, "")),
        *(Column(f"{name}_text", title, write=str, sorts_by=name) for name, title in titles.items()),
    ]
    return table(label, shown, columns, note=first_of(rows, _MOST_ROWS, "rows", "compare"), folded=folded)


def _chart(rows: pl.DataFrame, metric: str, scale: int, unit: str) -> Chart | None:
    measured = rows.filter(pl.col("metric") == metric).drop_nulls(["difference", "low", "high"])
    if measured.is_empty():
        return None
    top = measured.sort("flagged", pl.col("difference").abs(), descending=True, maintain_order=True)
    top = top.head(_MOST_DRAWN)
    verdict = pl.col("verdict")
    points = top.select(
        pl.col("low", "high") * scale,
        name="tool_name",
        value=pl.col("difference") * scale,
        figure=pl.Series([_difference(value, metric) for value in top["difference"]]),
        series=pl.when(verdict.is_in(list(_COLOURS))).then(verdict).otherwise(pl.lit("Changed")),
    )
    limit = f"; top {_MOST_DRAWN} of {len(measured):,}" if len(measured) > _MOST_DRAWN else ""
    return charts.intervals(
        points, _COLOURS, _MEASURES[metric], f"Change in {unit}, with its 95% interval{limit}"
    )
