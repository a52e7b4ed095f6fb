"""A result frame as the cells of a sortable table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from msgframe.display.cells import format_cells
from msgframe.report.transcripts import Link
from msgframe.report.wording import shortened

_LONGEST = {"name": 200, "word": 60, "text": 300, "code": 300}


@dataclass(frozen=True)
class Column:
    """How to show one column of a frame."""

    name: str
    title: str
    kind: Literal["number", "name", "word", "text", "code"] = "number"
    unit: str = ""
    write: Callable[[Any], str] | None = None
    tone: Callable[[Any], str] | None = None
    """Given a value that is not null or zero, returns "bad", "good" or ""."""
    sorts_by: str | None = None
    """The column of numbers behind a column of ready-made text."""


@dataclass
class Cell:
    """What a cell shows, and the number it sorts by."""

    text: str | None
    value: float | None
    tone: str


@dataclass
class Table:
    """Rows of cells, and for each row its links to transcripts."""

    label: str
    columns: list[Column]
    rows: list[list[Cell]]
    links: Sequence[Sequence[Link]]
    note: str
    folded: bool


def table(
    label: str,
    frame: pl.DataFrame,
    columns: Sequence[Column],
    *,
    links: Sequence[Sequence[Link]] = (),
    note: str = "",
    folded: bool = False,
) -> Table:
    """Lay a frame out, leaving out the columns that hold nothing."""
    filled = [column for column in columns if frame[column.name].null_count() < len(frame)]
    cells = [_cells(frame, column) for column in filled]
    return Table(label, filled, [list(row) for row in zip(*cells, strict=True)], links, note, folded)


def _cells(frame: pl.DataFrame, column: Column) -> list[Cell]:
    values = frame[column.name]
    if column.write is not None:
        texts = [None if value is None else column.write(value) for value in values]
    elif column.kind == "number":
        texts = format_cells(values)
    else:
        longest = _LONGEST[column.kind]
        texts = [None if value is None else shortened(str(value), longest) for value in values]
    return [
        Cell(
            text,
            key if column.kind == "number" else None,
            column.tone(value) if column.tone and value else "",
        )
        for text, value, key in zip(texts, values, frame[column.sorts_by or column.name], strict=True)
    ]
