"""The rows of data frames, Parquet and SQLite, as records."""

import ast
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
from msgframe.formats.values import CONVERSATION_ID_KEYS, unwrapped
from msgframe.frames.schemas import BILLED

LIST_COLUMNS = {"messages", "conversation", "conversations", "traj", "history"}
_OTHER_COLUMNS = ("message_index", "arguments", "prompt_tokens", "completion_tokens", *BILLED)
_AGNO_COLUMNS = {"runs", "memory", "run_data"}
_BATCH_ROWS = 1024


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


# Where two spellings have the same letters, the snake_case one sorts last and stands.
_KNOWN_COLUMNS = {
    _letters(name): name
    for name in sorted({*MESSAGE_KEYS, *CONVERSATION_ID_KEYS, *LIST_COLUMNS, *_OTHER_COLUMNS})
}


def is_table(value: object) -> bool:
    """Say whether a value is a Polars, pandas or Arrow table."""
    return isinstance(value, pl.LazyFrame) or hasattr(value, "__arrow_c_stream__")


def table_records(table: Any) -> Iterator[Record | None]:
    """Yield the rows of a table in memory."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(table, pandas.DataFrame):
        # Arrow would refuse a column whose messages hold both text and blocks.
        return tidied(table.astype(object).where(table.notna(), None).to_dict("records"))
    frame = table.collect() if isinstance(table, pl.LazyFrame) else pl.DataFrame(table)
    return tidied(row for rows in frame.iter_slices(_BATCH_ROWS) for row in _rows_of(rows))


def parquet_records(stream: IO[bytes]) -> Iterator[Record | None]:
    """Yield the rows of a Parquet file."""
    from pyarrow.parquet import ParquetFile

    batches = ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read())).iter_batches(
        _BATCH_ROWS
    )
    return tidied(row for batch in batches for row in _rows_of(pl.DataFrame(batch)))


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
                    yield from rows if is_agno else tidied(rows)
    except sqlite3.Error as error:
        raise UnreadableError("bad_file", f"SQLite cannot read it: {error}") from None


def column_name(name: str) -> str:
    """Return a known column's usual name, whatever its letter case and spacing."""
    return _KNOWN_COLUMNS.get(_letters(name), name)


def tidied(rows: Iterable[Record]) -> Iterator[Record | None]:
    """Yield rows as the records that JSON would have held, and None for an empty one."""
    names: dict[Any, str] = {}
    for row in rows:
        record = {
            names.get(name) or names.setdefault(name, column_name(str(name))): value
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
