"""The kinds of chart, in one look. Each is given a few rows that are already summed."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt
import polars as pl
import vl_convert

from msgframe.report.wording import shortened

BLUE, PALE, RED, GREY, AMBER, GREEN = "#5b7cfa", "#a9bbfd", "#e5565d", "#98a1b3", "#e9a23b", "#2fa36b"
# The style sheet swaps these three in a dark page.
_INK, _MUTED, _LINE = "#171b24", "#5a6375", "#e1e4ea"
_WIDTH, _ROW = 528, 36
_SHORT_NUMBER = (
    "datum.value >= 1000 ? replace(format(datum.value, '~s'), 'G', 'B') : format(datum.value, '~r')"
)
_LOOK: dict[str, Any] = {
    "font": "Inter, Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "title": {"anchor": "start", "color": _INK, "fontSize": 15, "subtitleColor": _MUTED, "offset": 12},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": _LINE,
        "labelColor": _MUTED,
        "labelFontSize": 12,
        "labelPadding": 6,
        "titleColor": _MUTED,
        "titleFontSize": 12,
        "titleFontWeight": 400,
        "titlePadding": 8,
    },
    "legend": {
        "orient": "bottom",
        "offset": 10,
        "symbolType": "square",
        "labelColor": _MUTED,
        "labelFontSize": 12,
        "titleColor": _MUTED,
    },
    "text": {"color": _INK, "fontSize": 12},
}


class Chart(alt.LayerChart):
    """An Altair chart that a notebook shows with no network."""

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        # Altair's default renderer makes the browser fetch Vega. One that the user chose is respected.
        if alt.renderers.active != "default":
            return super()._repr_mimebundle_(*arguments, **options)
        return {"image/svg+xml": as_svg(self.to_dict())}


def as_svg(spec: dict[str, Any]) -> str:
    """Draw a Vega-Lite specification, refusing it any URL."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _finished(layers: list[alt.Chart], title: str, subtitle: str, height: int, **more: Any) -> Chart:
    return Chart(
        layer=layers,
        title=alt.Title(title, subtitle=subtitle),
        width=_WIDTH,
        height=height,
        padding=12,
        autosize=alt.AutoSizeParams(type="fit-x"),
        config=alt.Config(**_LOOK),
        **more,
    )


def _colours(series: Mapping[str, str], present: Iterable[str]) -> alt.Color:
    present = set(present)
    shown = {name: colour for name, colour in series.items() if name in present}
    colour = alt.Color("series:N", title=None).scale(domain=list(shown), range=list(shown.values()))
    return colour if len(series) > 1 else colour.legend(None)


def _stacked(frame: pl.DataFrame, series: Mapping[str, str]) -> pl.DataFrame:
    long = frame.unpivot(list(series), index=pl.selectors.exclude(*series), variable_name="series")
    order = pl.col("series").replace_strict({name: place for place, name in enumerate(series)})
    return long.filter(pl.col("value") > 0).with_columns(order=order)


def _rows(frame: pl.DataFrame, longest: int = 36) -> pl.DataFrame:
    """Number the rows, since two names may look alike once they are masked or cut."""
    names = [shortened(name, longest) for name in frame["name"]]
    return frame.with_columns(name=pl.Series(names, dtype=pl.String)).with_row_index("row")


def _captions(rows: pl.DataFrame) -> list[alt.Chart]:
    """Write each row's name and figure above it, which leaves a phone's whole width to both."""
    text = alt.Chart(rows.select("row", "name", "figure")).encode(alt.Y("row:O", axis=None))
    return [
        text.mark_text(align="left", dy=-9, fontSize=12.5, limit=alt.expr("width - 105")).encode(
            x=alt.value(0), text="name:N"
        ),
        text.mark_text(align="right", dy=-9, color=_MUTED).encode(x=alt.value("width"), text="figure:N"),
    ]


def ranking(
    frame: pl.DataFrame, series: Mapping[str, str], title: str, subtitle: str, longest: int = 36
) -> Chart:
    """Draw a bar for each `name`, labelled with its `figure`. `series` maps columns to their colours."""
    rows = _rows(frame, longest)
    parts = _stacked(rows, series)
    bars = alt.Chart(parts).mark_bar(height=9, yOffset=5, cornerRadius=2)
    bars = bars.encode(
        alt.X("value:Q", axis=None).scale(nice=False),
        alt.Y("row:O", axis=None),
        _colours(series, parts["series"]),
        order="order:Q",
        tooltip=["name:N", "series:N", alt.Tooltip("value:Q", format=",.4~r")],
    )
    return _finished([bars, *_captions(rows)], title, subtitle, _ROW * len(rows))


def intervals(frame: pl.DataFrame, verdicts: Mapping[str, str], title: str, subtitle: str) -> Chart:
    """Draw each `name`'s `value` between `low` and `high`, in the colour of its `series`."""
    rows = _rows(frame)
    base = alt.Chart(rows).encode(alt.Y("row:O", axis=None), _colours(verdicts, rows["series"]))
    axis = alt.Axis(
        title=None,
        labelExpr="(datum.value > 0 ? '+' : '') + format(datum.value, '~r')",
        grid=False,
        tickCount=6,
    )
    layers = [
        alt.Chart(pl.DataFrame({"value": [0]}))
        .mark_rule(color=_MUTED, strokeDash=[2, 3])
        .encode(x="value:Q"),
        base.mark_rule(strokeWidth=2, yOffset=6).encode(alt.X("low:Q", axis=axis), x2="high:Q"),
        base.mark_circle(size=70, opacity=1, yOffset=6).encode(x="value:Q"),
        *_captions(rows),
    ]
    return _finished(layers, title, subtitle, _ROW * len(rows))


def over_time(frame: pl.DataFrame, series: Mapping[str, str], title: str, subtitle: str) -> Chart:
    """Draw a column for each `period`, a label. Periods come in order, the empty ones included."""
    parts = _stacked(frame, series)
    x = alt.X("period:O", title=None).scale(domain=frame["period"].to_list(), paddingInner=0.2)
    columns = alt.Chart(parts).mark_bar()
    columns = columns.encode(
        x.axis(labelAngle=0, labelOverlap="greedy", labelSeparation=14, labelBound=20),
        alt.Y("value:Q", title=None).axis(labelExpr=_SHORT_NUMBER, tickCount=4, tickMinStep=1),
        _colours(series, parts["series"]),
        order="order:Q",
        tooltip=["period:O", "series:N", alt.Tooltip("value:Q", format=",")],
    )
    return _finished([columns], title, subtitle, 190)


def matrix(frame: pl.DataFrame, rows: list[str], columns: list[str], title: str, subtitle: str) -> Chart:
    """Shade each cell at `row` and `column`, which are places in the lists, by its `share`."""
    # Names reach the axes as data: written into an expression, they could be taken for code.
    names = [
        alt.VariableParameter(name=name, value=[shortened(label, 26) for label in labels])
        for name, labels in (("row_names", rows), ("column_names", columns))
    ]
    axis: dict[str, Any] = {
        "title": None,
        "labelColor": _INK,
        "labelLimit": alt.expr("width < 300 ? 125 : 180"),
    }
    cells = alt.Chart(frame).encode(
        alt.X("column:O")
        .scale(domain=list(range(len(columns))), paddingInner=0.08)
        .axis(labelExpr="column_names[datum.value]", labelAngle=-45, **axis),
        alt.Y("row:O")
        .scale(domain=list(range(len(rows))), paddingInner=0.08)
        .axis(labelExpr="row_names[datum.value]", **axis),
    )
    layers = [
        cells.mark_rect(color=BLUE, cornerRadius=3).encode(
            alt.Opacity("share:Q", legend=None).scale(domain=[0, 1], range=[0.08, 0.9]),
            tooltip=["step:N", alt.Tooltip("count:Q", format=","), alt.Tooltip("share:Q", format=".0%")],
        ),
        cells.mark_text(fontSize=alt.expr("width < 250 ? 9 : 11"), aria=False).encode(text="figure:N"),
    ]
    return _finished(layers, title, subtitle, 27 * len(rows), params=names)


def notice(why: str) -> Chart:
    """Say why there is nothing to draw."""
    return _finished(
        [alt.Chart(pl.DataFrame({"why": [why]})).mark_point(opacity=0)], "Nothing to draw", why, 1
    )
