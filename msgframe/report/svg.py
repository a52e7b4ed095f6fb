"""Altair charts as SVG, so that a page needs no script to draw them."""

from dataclasses import dataclass

from markupsafe import Markup

from msgframe.report.charts import Chart, as_svg

# Scaling one drawing would scale its text too. The style sheet shows the width that fits.
_WIDTHS = {"narrow": 336, "medium": 528, "wide": 1100}


@dataclass
class Figure:
    """A chart's caption, and its drawings by the name of their width."""

    title: str
    subtitle: str
    drawings: dict[str, Markup]


def draw(chart: Chart) -> Figure:
    """Draw a chart at each width. Its title becomes a caption, which can wrap."""
    spec = chart.to_dict(validate=False)
    title = spec.pop("title")
    spec |= {"background": None, "padding": 0}
    # Vega escapes the text that it writes.
    drawings = {name: Markup(as_svg({**spec, "width": width})) for name, width in _WIDTHS.items()}
    return Figure(title["text"], title["subtitle"], drawings)
