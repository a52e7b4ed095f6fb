"""Python values as the columns of a Block."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from msgframe.frames.schemas import BILLED, TIME
from msgframe.jsontext import encodable

_TYPES: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["size", "calls"], pl.UInt32),
    **dict.fromkeys(["source_id", "offset", "side", "replies", *BILLED], pl.Int64),
    **dict.fromkeys(["content_tokens", "role_tokens", "argument_tokens", "name_tokens"], pl.Int64),
    **dict.fromkeys(["is_copy", "failed", "arguments_valid", "has_content"], pl.Boolean),
    **dict.fromkeys(["order", "duration", "created_at", "started_at"], pl.Float64),
    **dict.fromkeys(["group", "response_id", "continues", "key", "part_of", "said"], pl.UInt64),
}


def series(name: str, values: Sequence[Any], dtype: type[pl.DataType] = pl.String) -> pl.Series:
    """Make a column, replacing the lone surrogates that Polars cannot hold."""
    try:
        return pl.Series(name, values, dtype)
    except UnicodeEncodeError:
        return pl.Series(name, [text and encodable(text) for text in values], pl.String)


def column(name: str, values: Sequence[Any]) -> pl.Series:
    """Make the column of this name. Times are given in Unix seconds."""
    made = series(name, values, _TYPES.get(name, pl.String))
    if name not in ("created_at", "started_at"):
        return made
    return (made if made.null_count() == len(made) else (made * 1e6).round()).cast(pl.Int64).cast(TIME)


class Columns:
    """Columns that grow.

    A call to Polars costs as much as a thousand rows, so `values` wait until the end. `texts` go at each
    `settle`, so that their memory is used again.
    """

    def __init__(self) -> None:
        self.values: dict[str, list[Any]] = defaultdict(list)
        self.texts: dict[str, list[str | None]] = defaultdict(list)
        self._pieces: dict[str, list[pl.Series]] = defaultdict(list)

    def settle(self) -> None:
        """Hand the waiting texts to Polars."""
        for name, texts in self.texts.items():
            self._pieces[name].append(series(name, texts))
            texts.clear()

    def pad(self, name: str, length: int) -> list[Any]:
        """Fill a column of `values` with nulls up to a length, and return it."""
        values = self.values[name]
        values += [None] * (length - len(values))
        return values

    def build(self) -> dict[str, pl.Series]:
        """Return the columns, all as long as the longest."""
        length = max(map(len, self.values.values()))
        made = {name: column(name, self.pad(name, length)) for name in self.values}
        return made | {name: joined(pieces) for name, pieces in self._pieces.items()}


def joined(pieces: list[pl.Series]) -> pl.Series:
    """Join a column's pieces."""
    return pl.concat(pieces, rechunk=True) if pieces[1:] else pieces[0]
