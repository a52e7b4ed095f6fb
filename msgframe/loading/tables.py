"""The rows of data frames, Parquet, CSV and SQLite, as records."""

import ast
import csv
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import polars as pl
from msgspec import Raw

from msgframe.formats.base import Record, UnreadableError
from msgframe.formats.openai_chat import MESSAGE_KEYS
from msgframe.formats.values import CONVERSATION_ID_KEYS, TIME_KEYS, number, unwrapped
from msgframe.frames.schemas import BILLED

_LIST_COLUMNS = {"messages", "conversation", "conversations", "traj", "history"}
_OTHER_COLUMNS = ("message_index", "arguments", "prompt_tokens", "completion_tokens", *BILLED)
_AGNO_COLUMNS = {"runs", "memory", "run_data"}
_MESSAGE_LIST_CELL = re.compile(r"""\[\s*\{.{0,200}["'](role|from)["']+\s*:""")
_BATCH_ROWS = 1024
_DAYS_BEFORE_1970 = 25_569


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


# Where two spellings have the same letters, the snake_case one sorts last and stands.
_KNOWN_COLUMNS = {
    _letters(name): name
    for name in sorted({*MESSAGE_KEYS, *CONVERSATION_ID_KEYS, *_LIST_COLUMNS, *_OTHER_COLUMNS})
}


def is_table(value: object) -> bool:
    """Say whether a value is a Polars, pandas or Arrow table."""
    return isinstance(value, pl.LazyFrame) or hasattr(value, "__arrow_c_stream__")


def table_records(table: Any) -> Iterator[Record | None]:
    """Yield the rows of a table in memory."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(table, pandas.DataFrame):
        # Arrow would refuse a column whose messages hold both text and blocks.
        return _tidied(table.astype(object).where(table.notna(), None).to_dict("records"))
    frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    return _tidied(row for rows in frame.iter_slices(_BATCH_ROWS) for row in _rows_of(rows))


def parquet_records(stream: IO[bytes]) -> Iterator[Record | None]:
    """Yield the rows of a Parquet file."""
    from pyarrow.parquet import ParquetFile

    batches = ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read())).iter_batches(
        _BATCH_ROWS
    )
    return _tidied(row for batch in batches for row in _rows_of(pl.DataFrame(batch)))


def _rows_of(frame: pl.DataFrame) -> Iterator[Record]:
    """Yield a frame's rows. Lists of objects come as JSON, which is far quicker to make than objects are."""
    listed = [name for name, dtype in frame.schema.items() if dtype == pl.List and _is_json(dtype)]
    for row in frame.with_columns(_as_json(frame[name]) for name in listed).iter_rows(named=True):
        for name in listed:
            row[name] = row[name] and Raw(row[name])
        yield row


def _is_json(dtype: Any) -> bool:
    if dtype == pl.List:
        return _is_json(dtype.inner)
    if dtype == pl.Struct:
        return bool(dtype.fields) and all(_is_json(field.dtype) for field in dtype.fields)
    return dtype in (pl.String, pl.Boolean, pl.Null, pl.Int64, pl.Int32, pl.Float64)


def _as_json(column: pl.Series) -> pl.Series:
    # Polars encodes only structs, so the list is wrapped as {"x":...} and cut out again.
    value = pl.col("x")
    text = pl.struct(value).struct.json_encode().str.strip_prefix('{"x":').str.strip_suffix("}")
    written = column.to_frame("x").select(pl.when(value.is_not_null()).then(text).cast(pl.Binary))
    return written.to_series().alias(column.name)


def find_header(head: bytes) -> tuple[int, str] | None:
    """Return the number of lines above a CSV log's header, and its separator."""
    lines = head.decode("utf-8-sig", "replace").splitlines()[:20]
    for skipped, line in enumerate(lines):
        separator = max(",;\t|", key=line.count)
        names = {_column_name(name.strip(' "')) for name in line[:4096].split(separator)}
        if ("role" in names and "content" in names) or names & _LIST_COLUMNS:
            return skipped, separator
        if skipped and _MESSAGE_LIST_CELL.search(line) and "\0" not in line:
            above = next((place for place in range(skipped - 1, -1, -1) if lines[place].strip(",;\t| ")), 0)
            header = lines[above]
            return (above, max(",;\t|", key=header.count)) if re.fullmatch(r'[\w\s,;|".-]+', header) else None
    return None


def csv_records(stream: IO[bytes], head: bytes) -> Iterator[Record | UnreadableError | None]:
    """Yield an item for each row of a CSV file, with None for titles, the header and empty rows."""
    header = find_header(head)
    assert header is not None
    skipped, separator = header
    csv.field_size_limit(2**30)
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    is_spaced = f"{separator} ".encode() in head.splitlines()[skipped]
    rows = csv.reader(text, delimiter=separator, skipinitialspace=is_spaced)
    try:
        for _ in range(skipped):
            next(rows)
            yield None
        columns = next(rows)
        names = list(map(_column_name, columns))
        yield None
        for cells in rows:
            if any(cells[len(columns) :]):
                yield UnreadableError("bad_record", f"{len(cells)} cells under a header of {len(columns)}")
            elif cells == columns or not any(map(str.strip, cells)):
                yield None
            else:
                yield from _tidied([_from_cells(names, cells)])
    except UnicodeDecodeError:
        raise UnreadableError("bad_file", "the file is not UTF-8; save it as CSV UTF-8") from None
    except (csv.Error, StopIteration) as error:
        raise UnreadableError("bad_file", f"not valid CSV: {error}") from None
    finally:
        text.close()


def _from_cells(names: list[str], cells: list[str]) -> Record:
    record: Record = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    for name in TIME_KEYS:
        # A spreadsheet may save a time as days since 1900. As seconds, these would all be 1 January 1970.
        if name in record and 36_000 < (days := number(record[name]) or 0) < 73_000:
            record[name] = round((days - _DAYS_BEFORE_1970) * 86_400, 3)
    return record


def sqlite_records(location: str) -> Iterator[Record | None]:
    """Yield the rows of the tables that hold Agno sessions, Agno runs or messages."""
    import sqlite3

    # With no journal beside it the file is complete, and `immutable` keeps SQLite from making one.
    busy = os.path.exists(f"{location}-wal") or os.path.exists(f"{location}-journal")
    address = f"{Path(location).as_uri()}?{'mode=ro' if busy else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.row_factory = sqlite3.Row
            for (table,) in database.execute(
                "select name from sqlite_master where type = 'table'"
            ).fetchall():
                names = {row[0] for row in database.execute("select name from pragma_table_info(?)", [table])}
                is_agno = "session_id" in names and names & _AGNO_COLUMNS
                if is_agno or names >= {"role", "content"} or "messages" in names:
                    quoted = table.replace('"', '""')
                    rows = map(dict, database.execute(f'select * from "{quoted}"'))
                    yield from rows if is_agno else _tidied(rows)
    except sqlite3.Error as error:
        raise UnreadableError("bad_file", f"SQLite cannot read it: {error}") from None


def _column_name(name: str) -> str:
    return _KNOWN_COLUMNS.get(_letters(name), name)


def _tidied(rows: Iterable[Record]) -> Iterator[Record | None]:
    names: dict[Any, str] = {}
    for row in rows:
        record = {
            names.get(name) or names.setdefault(name, _column_name(str(name))): value
            for name, value in row.items()
            if value is not None and (type(value) is not str or value or name == "content")
        }
        if "role" in record:
            yield _message(record)
        else:
            yield {
                name: _cell(value) for name, value in record.items() if type(value) is not str or value
            } or None


def _message(record: Record) -> Record:
    record.setdefault("content", None)
    if record.pop("error_source", None) == "text":
        # In msgframe's own table, that verdict was not the log's flag.
        record.pop("is_error", None)
    record["role"] = record.pop("logged_role", record["role"])
    if "tool_calls" in record:
        record["tool_calls"] = _cell(record["tool_calls"])
    elif str(record["role"]).strip().lower() == "assistant" and "tool_name" in record:
        call = {"id": record.pop("tool_call_id", None), "name": record.pop("tool_name")}
        record["tool_calls"] = [call | {"arguments": record.pop("arguments", None)}]
    return record


def _cell(value: Any) -> Any:
    """Decode a list held as JSON, or as the Python text that pandas writes to CSV."""
    if isinstance(value, str) and value.startswith("["):
        value = unwrapped(value)
        if isinstance(value, str):
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return ast.literal_eval(value)
    return value
