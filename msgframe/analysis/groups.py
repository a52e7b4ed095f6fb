"""What the questions' tables share: their `by` columns, their order and their examples."""

from collections.abc import Iterable

import polars as pl

from msgframe.analysis.fields import By, Fields, names_of
from msgframe.analysis.frames import Frames
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import SCHEMAS, FrameName

_PREFIX = "by:"

EXAMPLES = pl.col("conversation_id").unique(maintain_order=True).head(3)
CONVERSATIONS = pl.col(KEY).n_unique().cast(pl.Int64)
ROWS = pl.len().cast(pl.Int64)
OPENS_CONVERSATION = pl.col(KEY).ne_missing(pl.col(KEY).shift())
CLOSES_CONVERSATION = pl.col(KEY).ne_missing(pl.col(KEY).shift(-1))


def total(values: pl.Expr) -> pl.Expr:
    """Sum what is known. Where nothing is, the sum is null rather than zero."""
    return pl.when(values.count() > 0).then(values.sum())


def ratio(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """Divide, giving null rather than NaN for nothing out of nothing."""
    return pl.when(whole > 0).then(part / whole)


def cut_between_words(text: pl.Expr, length: int) -> pl.Expr:
    """Cut long text between words, so that no half of an address or key is left for masking to miss."""
    start = text.str.head(length).str.replace(r"[\w.@+-]+$", "")
    return pl.when(text.str.len_chars() > length).then(start + "…").otherwise(text)


class Groups:
    """The `by` of a question about one frame, under names that its working columns cannot clash with."""

    def __init__(self, frames: Frames, by: By, frame: FrameName, always: Iterable[str] = ()) -> None:
        """`always` lists the columns that the question groups on anyway."""
        self._fields = Fields(frames, [name for name in names_of(by) if name not in always], SCHEMAS[frame])
        self._frames, self._frame = frames, frame
        self.keys = [_PREFIX + name for name in self._fields.names]

    def rows(self, *conditions: pl.Expr) -> pl.LazyFrame:
        """Return the frame's rows that meet the conditions, with the columns that `keys` names."""
        rows = self._frames.scan(self._frame)
        return self.keyed(rows.filter(*conditions) if conditions else rows)

    def keyed(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Add the columns that `keys` names to any rows that have the frame's columns."""
        return self._fields.add_to(rows, _PREFIX)

    def table(self, rows: pl.LazyFrame, *order: str | pl.Expr) -> pl.DataFrame:
        """Sort rows, breaking ties by the keys, and put the keys first under their own names."""
        table = rows.sort(*order, *self.keys, nulls_last=True) if order or self.keys else rows
        measures = [name for name in rows.collect_schema() if name not in self.keys]
        keys = [
            pl.col(key).alias(f"by_{name}" if name in measures else name)
            for key, name in zip(self.keys, self._fields.names, strict=True)
        ]
        return table.select(*keys, *measures).collect()
