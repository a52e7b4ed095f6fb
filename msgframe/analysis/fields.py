"""Group or filter by anything: a frame's column, a conversation's column, a period, or an envelope field."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.errors import UsageError
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import SCHEMAS
from msgframe.jsontext import parse

By = str | Sequence[str] | None

PERIODS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}
_SAMPLED = 50


def names_of(by: By) -> list[str]:
    """Return `by` as a list of distinct names."""
    return [] if by is None else [by] if isinstance(by, str) else list(dict.fromkeys(by))


class Fields:
    """Some named fields, looked up once and then added to any frame."""

    def __init__(self, frames: Frames, by: By, own: Iterable[str] = ()) -> None:
        """`own` lists the columns that the frames to be grouped have themselves."""
        self.names = names_of(by)
        self._own = set(own)
        conversations = frames.scan("conversations")
        borrowed = [name for name in self.names if name not in self._own or name == "model"]
        self._table = _lookup(conversations, borrowed) if borrowed else None

    def add_to(self, frame: pl.LazyFrame, prefix: str = "") -> pl.LazyFrame:
        """Add the fields as columns. A row's own model or time stands before its conversation's."""
        columns = {name: pl.col(name) for name in self.names}
        borrowed = {}
        if self._table is not None:
            present = frame.collect_schema()
            borrowed = {name: f"conversation:{name}" for name in self._table.columns if name != KEY}
            for name, held in borrowed.items():
                columns[name] = pl.col(held)
                if name == "model" and name in present:
                    columns[name] = pl.coalesce(name, held)
                elif name in PERIODS and "created_at" in present:
                    columns[name] = pl.coalesce(_period(name, "created_at"), held)
            frame = frame.join(self._table.lazy().rename(borrowed), on=KEY, how="left", maintain_order="left")
        named = (value.alias(prefix + name) for name, value in columns.items())
        return frame.with_columns(named).drop(borrowed.values())


def _period(name: str, column: str) -> pl.Expr:
    start = pl.col(column).dt.truncate(PERIODS[name])
    return start if name == "hour" else start.dt.date()


def _lookup(conversations: pl.LazyFrame, names: list[str]) -> pl.DataFrame:
    columns = {
        name: pl.col(name) if name in SCHEMAS["conversations"] else _period(name, "started_at")
        for name in names
        if name in SCHEMAS["conversations"] or name in PERIODS
    }
    logged = [name for name in names if name not in columns]
    columns |= {name: _field(name) for name in logged}
    table = conversations.select(KEY, *(value.alias(name) for name, value in columns.items())).collect()
    for name in logged:
        values = table[name]
        if values.null_count() == len(values):
            # `reward` also finds `reward_info.reward`.
            values = conversations.select(_field(name, anywhere=True).alias(name)).collect().to_series()
        if len(values) and values.null_count() == len(values):
            raise UsageError(f"No column or envelope field is named {name!r}. Try: {_choices(conversations)}")
        table = table.with_columns(_typed(values))
    return table


def _field(name: str, *, anywhere: bool = False) -> pl.Expr:
    """Read a field of `metadata`. A dotted name is a path, or else one key that holds dots."""
    if "'" in name or "\\" in name:
        raise UsageError(f"A field name cannot hold a quote or backslash: {name!r}")
    name = name.removeprefix("metadata.") if anywhere else name
    spellings = dict.fromkeys(["".join(f"['{key}']" for key in name.split(".")), f"['{name}']"])
    root = "$.." if anywhere else "$"
    return pl.coalesce(pl.col("metadata").str.json_path_match(root + path) for path in spellings)


def _typed(values: pl.Series) -> pl.Series:
    """JSON fields arrive as text; give them the one type that fits them all."""
    present = values.drop_nulls()
    if present.is_empty():
        return values
    if present.is_in(["true", "false"]).all():
        return values == "true"
    for dtype, pattern in (
        (pl.Int64, r"^-?(0|[1-9]\d{0,17})$"),
        (pl.Float64, r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?$"),
    ):
        if present.str.contains(pattern).all():
            return values.cast(dtype)
    return values


def _choices(conversations: pl.LazyFrame) -> str:
    sample: list[Any] = [
        parse(text) for text in conversations.select("metadata").head(_SAMPLED).collect()["metadata"]
    ]
    logged = dict.fromkeys(key for fields in sample for key in fields)
    return ", ".join(dict.fromkeys([*list(logged)[:20], "model", "source", "format", *PERIODS]))
