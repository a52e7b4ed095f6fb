"""Anything else, in SQL."""

import polars as pl

from msgframe.analysis.fields import By, Fields, names_of
from msgframe.analysis.frames import Frames
from msgframe.errors import UsageError
from msgframe.frames.schemas import FRAME_NAMES, SCHEMAS


def sql(frames: Frames, query: str, fields: By = None) -> pl.DataFrame:
    """Run a query over the frames. `fields` become columns of the frames that lack them."""
    added = Fields(frames, fields, own=["model"])
    tables: dict[str, pl.LazyFrame] = {}
    for name in FRAME_NAMES:
        table, extra = frames.scan(name), []
        if name != "problems" and (
            extra := [field for field in names_of(fields) if field not in SCHEMAS[name]]
        ):
            table = added.add_to(table, prefix="field:")
        tables[name] = table.select(
            *SCHEMAS[name], *(pl.col(f"field:{field}").alias(field) for field in extra)
        )
    try:
        return pl.SQLContext(tables, eager=False).execute(query).collect()
    except pl.exceptions.PolarsError as error:
        raise UsageError(f"The query failed: {first_line(error)}. Tables: {', '.join(FRAME_NAMES)}") from None


def first_line(error: Exception) -> str:
    """Return a Polars error without the query plan that follows it."""
    return str(error).strip().partition("\n")[0].rstrip(".")
