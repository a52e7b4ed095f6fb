"""Any result frame as a terminal table.

The layout is done here rather than by `rich.table.Table`, which elides cells when columns do not fit
and measures every cell as a renderable of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from msgframe.display.cells import format_cells
from msgframe.display.text import printable, printable_line

if TYPE_CHECKING:
    import polars as pl

_GAP = 2
_MOST_KEYS = 3
_NARROWEST_PROSE = 30
_WIDEST_PROSE = 100
_NAME_COLUMN = re.compile(r"(^|_)(name|id|source|model)$")
_BOLD, _DIM, _KEY = Style(bold=True), Style(dim=True), Style(color="cyan")


@dataclass
class _Column:
    header: str
    cells: list[str | None]
    is_number: bool
    is_prose: bool
    least: int
    """The width that cuts no number, name or word of the header."""
    natural: int


def print_frame(
    frame: pl.DataFrame,
    *,
    title: str | None = None,
    caption: str | None = None,
    console: Console | None = None,
) -> None:
    """Print every row of a frame, leaving out the columns that are all null.

    Columns that do not fit a terminal continue in another table, which repeats the key columns.
    Output to a file or pipe takes the width it needs.
    """
    console = console or Console()
    filled = [series for series in frame if series.null_count() < frame.height] or list(frame)
    columns = [_measure(series) for series in filled]
    if title:
        console.print(Text(printable(title), style="bold"), end="\n\n", soft_wrap=True)
    if frame.is_empty():
        console.print(Text("No rows", style="dim"))
    else:
        keys = _count_keys(frame[[series.name for series in filled]], columns)
        on_screen = console.is_terminal or console.is_jupyter
        room = console.width if on_screen else _span([column.natural for column in columns])
        for position, part in enumerate(_split(columns, keys, room)):
            if position:
                console.line()
            console.print(Segments(_draw(part, _widths(part, room), console)), crop=False)
    if caption:
        console.line()
        console.print(Text(printable(caption), style="dim"), soft_wrap=True)


def _measure(series: pl.Series) -> _Column:
    header, cells = printable_line(series.name), format_cells(series)
    is_name = bool(_NAME_COLUMN.search(header))
    cells = [cell and (printable_line(cell) if is_name else cell.expandtabs(4)) for cell in cells]
    lines = {line for cell in cells if cell for line in cell.split("\n")}
    widest = max(map(cell_len, lines), default=1)
    is_number = series.dtype.is_numeric()
    is_prose = (
        not (is_name or is_number)
        and widest > _NARROWEST_PROSE
        and (widest > _WIDEST_PROSE or any(" " in line for line in lines))
    )
    least = widest
    if is_prose:
        # A list holds names, and only wraps between them.
        names = (word for line in lines for word in line.split()) if series.dtype.is_nested() else ()
        least = min(max(_NARROWEST_PROSE, max(map(cell_len, names), default=0)), _WIDEST_PROSE)
        widest = min(widest, _WIDEST_PROSE)
    least = max(least, *map(cell_len, _header_words(header)))
    return _Column(header, cells, is_number, is_prose, least, natural=max(widest, cell_len(header)))


def _count_keys(frame: pl.DataFrame, columns: list[_Column]) -> int:
    """Count the leading columns that it takes to name a row and tell it from the others."""
    candidates = columns[:_MOST_KEYS]
    named = next((count for count, column in enumerate(candidates, 1) if not column.is_number), 1)
    for count, column in enumerate(candidates, 1):
        if column.is_prose:
            return max(count - 1, 1)
        if count >= named and frame[:, :count].n_unique() == frame.height:
            return count
    return named


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _split(columns: list[_Column], keys: int, room: int) -> Iterator[list[_Column]]:
    part = columns[:keys]
    for column in columns[keys:]:
        if len(part) > keys and _span([shown.least for shown in (*part, column)]) > room:
            yield part
            part = columns[:keys]
        part.append(column)
    yield part


def _widths(columns: list[_Column], room: int) -> list[int]:
    """Give spare room to prose in equal shares, then unwrap the headers if all of them fit."""
    widths = [column.least for column in columns]
    prose = [index for index, column in enumerate(columns) if column.is_prose]
    prose.sort(key=lambda index: columns[index].natural)
    for served, index in enumerate(prose):
        share = max(room - _span(widths), 0) // (len(prose) - served)
        widths[index] = min(columns[index].natural, widths[index] + share)
    natural = [column.natural for column in columns]
    return natural if _span(natural) <= room else widths


def _header_words(header: str) -> list[str]:
    return re.split(r"(?<=_)(?=[^_])", header)


def _header_lines(header: str, width: int) -> list[str]:
    lines = [""]
    for word in _header_words(header):
        if cell_len(lines[-1] + word) > width:
            lines.append("")
        lines[-1] += word
    return lines


def _cell_lines(cell: str, width: int, console: Console) -> list[str]:
    if "\n" not in cell and cell_len(cell) <= width:
        return [cell]
    return [line.plain.rstrip() for line in Text(cell).wrap(console, width, overflow="fold")]


def _draw(columns: list[_Column], widths: list[int], console: Console) -> Iterator[Segment]:
    sized = list(zip(columns, widths, strict=True))

    def line(texts: Sequence[str], styles: Sequence[Style | None]) -> Iterator[Segment]:
        owed = 0  # Padding is written only ahead of text, so no line ends in spaces.
        for text, style, (column, width) in zip(texts, styles, sized, strict=True):
            padding = width - cell_len(text)
            if text:
                yield Segment(" " * (owed + padding if column.is_number else owed) + text, style)
                owed = 0 if column.is_number else padding
            else:
                owed += width
            owed += _GAP
        yield Segment.line()

    headers = [_header_lines(column.header, width)[::-1] for column, width in sized]
    for texts in reversed(list(zip_longest(*headers, fillvalue=""))):
        yield from line(texts, [_BOLD] * len(columns))
    rule = "-" if console.options.ascii_only else "─"
    yield from line([rule * width for width in widths], [_DIM] * len(columns))
    for row in zip(*(column.cells for column in columns), strict=True):
        styles = [_DIM if cell is None else None for cell in row]
        styles[0] = styles[0] or _KEY
        wrapped = [
            ["-"] if cell is None else _cell_lines(cell, width, console)
            for cell, width in zip(row, widths, strict=True)
        ]
        for texts in zip_longest(*wrapped, fillvalue=""):
            yield from line(texts, styles)
