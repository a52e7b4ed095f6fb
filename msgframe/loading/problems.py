"""What could not be read, and how much that matters."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from msgframe.errors import RecordError
from msgframe.frames.schemas import SCHEMAS
from msgframe.jsontext import encodable
from msgframe.loading.layout import is_named_json

HARMLESS = ("half_written", "not_a_log", "bad_time", "bad_number")
"""Kinds that are listed but lose no finished record."""


class Problem(NamedTuple):
    """One thing that was not read."""

    source_id: int
    line: int | None
    kind: str
    detail: str


def judge_unread_file(problems: list[Problem], name: str) -> list[Problem]:
    """Sum up the problems of a file in which no record was recognised."""
    kinds = {problem.kind for problem in problems}
    for kind, verdict in (("unknown_format", "unknown_format"), ("no_messages", "not_a_log")):
        if kind in kinds and (kind == "unknown_format" or kinds <= {kind, "half_written"}):
            example = next(problem for problem in problems if problem.kind == kind)
            return [example._replace(line=None, kind=verdict)]
    if kinds and kinds <= {"bad_json", "no_messages", "half_written"} and not is_named_json(name):
        return [Problem(problems[0].source_id, None, "not_a_log", "not JSON, CSV, Parquet or SQLite")]
    return problems


def problem_frame(problems: Iterable[Problem], names: dict[int, str]) -> pl.DataFrame:
    """Return the published frame."""
    rows = [(names[source], line, kind, encodable(detail)) for source, line, kind, detail in problems]
    return pl.DataFrame(rows, SCHEMAS["problems"], orient="row")


def serious(problems: pl.DataFrame) -> pl.DataFrame:
    """Return the problems that mean some records are missing from the numbers."""
    return problems.filter(~pl.col("kind").is_in(HARMLESS))


def worst_first(problems: pl.DataFrame) -> pl.DataFrame:
    """Put the problems that lose records before those that do not."""
    return problems.sort(pl.col("kind").is_in(HARMLESS), maintain_order=True)


def describe(source: str, line: int | None, kind: str, detail: str) -> str:
    """Put a problem on one line."""
    return f"{source}{'' if line is None else f':{line}'}: {kind}: {detail}"


def raise_first(problems: pl.DataFrame) -> None:
    """Raise RecordError for the first record that was not read in full."""
    records = problems.filter(pl.col("kind") != "not_a_log")
    if not records.is_empty():
        raise RecordError(describe(*records.row(0)))
