"""Any frame as JSON, JSON Lines, CSV, Markdown or Parquet."""

import io
from collections.abc import Callable
from typing import IO

import polars as pl

from msgframe.export.escaping import markdown_line, spreadsheet_cell
from msgframe.jsontext import as_text

_ROWS_AT_ONCE = 20_000


def write_table(table: pl.DataFrame, format: str, file: IO[bytes]) -> None:
    """Write a frame as json, jsonl, csv, markdown or parquet."""
    _WRITERS[format](table, file)


def csv_text(table: pl.DataFrame, *, header: bool = True) -> str:
    """Return a frame as CSV in which no cell is a formula. Lists and structs are JSON."""
    table = _flat(table)
    texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
    cells = table.with_columns(
        spreadsheet_cell(pl.nth(table.get_column_index(name))).alias(name) for name in texts
    )
    if header and not all(name.isidentifier() for name in table.columns):
        cells.columns = _header(table, spreadsheet_cell)
    return cells.write_csv(include_header=header, line_terminator="\r\n")


def _header(table: pl.DataFrame, escape: Callable[[pl.Expr], pl.Expr]) -> list[str]:
    names = pl.DataFrame({"name": table.columns}, {"name": pl.String})
    return names.select(escape(pl.col("name")).fill_null("")).to_series().to_list()


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(_as_texts(column) for column in table if _needs_text(column.dtype))


def _needs_text(dtype: pl.DataType) -> bool:
    return not (dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time))


def _as_texts(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    texts = [None if value is None else as_text(value) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _json_lines(table: pl.DataFrame) -> str:
    return table.with_columns(pl.col(pl.Binary).bin.encode("base64")).write_ndjson()


# Polars makes the bytes and Python writes them, so that a closed pipe or a full disk raises as usual.
def _write_jsonl(table: pl.DataFrame, file: IO[bytes]) -> None:
    for rows in table.iter_slices(_ROWS_AT_ONCE):
        file.write(_json_lines(rows).encode())


def _write_json(table: pl.DataFrame, file: IO[bytes]) -> None:
    file.write(b"[")
    for place, rows in enumerate(table.iter_slices(_ROWS_AT_ONCE)):
        lines = _json_lines(rows).removesuffix("\n").replace("\n", ",\n")
        file.write(f"{',' if place else ''}\n{lines}".encode())
    file.write(b"]\n" if table.is_empty() else b"\n]\n")


def _write_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    file.write(csv_text(table.clear()).encode())
    for rows in table.iter_slices(_ROWS_AT_ONCE):
        file.write(csv_text(rows, header=False).encode())


def _write_markdown(table: pl.DataFrame, file: IO[bytes]) -> None:
    rules = ["---:" if dtype.is_numeric() else "---" for dtype in table.dtypes]
    for cells in (_header(table, markdown_line), rules):
        file.write(f"| {' | '.join(cells)} |\n".encode())
    texts = [markdown_line(pl.nth(place).cast(pl.String).fill_null("")) for place in range(table.width)]
    line = pl.format("| {} |\n", pl.concat_str(texts, separator=" | "))
    for rows in table.iter_slices(_ROWS_AT_ONCE):
        file.write(_flat(rows).select(line.str.join("")).item().encode())


def _write_parquet(table: pl.DataFrame, file: IO[bytes]) -> None:
    compressed = io.BytesIO()
    table.write_parquet(compressed)
    file.write(compressed.getbuffer())


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], None]] = {
    "json": _write_json,
    "jsonl": _write_jsonl,
    "csv": _write_csv,
    "markdown": _write_markdown,
    "parquet": _write_parquet,
}
