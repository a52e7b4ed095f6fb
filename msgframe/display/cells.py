"""The values of a frame's column as text for people."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgframe.display.text import printable
from msgframe.jsontext import as_text

if TYPE_CHECKING:
    import polars as pl


def format_cells(column: pl.Series) -> list[str | None]:
    """Return one printable text for each value, and None for each null."""
    values = column.to_list()
    write: Callable[[Any], str]
    if not column.dtype.is_numeric() or column.name.endswith("_id"):
        write = _text
    elif column.name.endswith("_rate"):
        write = percent
    elif column.dtype.is_float():
        write = _float_writer(values)
    else:
        write = "{:,}".format
    return [None if value is None else write(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join("-" if item is None else _text(item) for item in value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return printable(as_text(value) if isinstance(value, dict | bool) else str(value))


def percent(rate: float) -> str:
    """Return a share to a tenth of a percent."""
    # "None failed" and "all failed" must not be claimed by rounding.
    if 0 < rate < 0.0005:
        return "<0.1%"
    if 0.9995 <= rate < 1:
        return ">99.9%"
    return f"{rate:,.1%}"


def _float_writer(values: list[float | None]) -> Callable[[float], str]:
    """Give the whole column one number of decimals, so that its points line up."""
    fractional = [abs(value) for value in values if value and math.isfinite(value) and value % 1]
    # Three significant digits for the smallest, and no decimal place that is zero in every row.
    decimals = min(max(2 - math.floor(math.log10(min(fractional))), 1), 4) if fractional else 0
    while decimals > 1 and all(round(value, decimals - 1) == round(value, decimals) for value in fractional):
        decimals -= 1

    def write(value: float) -> str:
        out_of_scale = value and not 10**-decimals <= abs(value) < 1e15
        return f"{value:.3g}" if out_of_scale else f"{value:,.{decimals}f}"

    return write
