"""Which conversations meet conditions written as text, as on a command line?"""

import operator
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from msgframe.analysis.fields import Fields
from msgframe.analysis.frames import Frames
from msgframe.analysis.search import matching
from msgframe.errors import UsageError
from msgframe.formats.values import flag
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import SCHEMAS

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)(.*)", re.DOTALL)
_AGE = re.compile(r"(\d{1,5})([hdw])")
_HOURS = {"h": 1, "d": 24, "w": 168}


class Condition(NamedTuple):
    """A column or envelope field, set against a value that is still text."""

    name: str
    sign: str
    value: str


def condition(text: str) -> Condition:
    """Read `KEY=VALUE`, or a comparison."""
    found = _CONDITION.fullmatch(text)
    if found is None:
        raise UsageError(f"Not a condition: {text!r}. Write KEY=VALUE, or use !=, <, <=, > or >=.")
    return Condition(*(part.strip() for part in found.groups()))


def moment(text: str) -> datetime:
    """Read a date, a time (UTC unless it says otherwise), or an age such as `7d`."""
    if age := _AGE.fullmatch(text):
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    try:
        parsed = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(
            f"Not a time: {text!r}. Write 2025-03-04, 2025-03-04T12:00, 12h, 7d or 2w."
        ) from None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def selected(frames: Frames, conditions: Sequence[Condition], models: Sequence[str] = ()) -> pl.Series:
    """Return the keys of the conversations that meet every condition and used any of the models."""
    fields = Fields(frames, [name for name, _, _ in conditions], own=SCHEMAS["conversations"])
    conversations = fields.add_to(frames.scan("conversations"))
    types = conversations.collect_schema()
    tests = [_test(one, types[one.name]) for one in conditions]
    if models:
        pattern = "|".join(".*".join(map(pl.escape_regex, model.split("*"))) for model in models)
        is_named = pl.col("model").str.contains(f"^(?:{pattern})$")
        answered = frames.scan("messages").filter(is_named).select(pl.col(KEY).unique()).collect()[KEY]
        tests.append(is_named | pl.col(KEY).is_in(answered.implode()))
    return conversations.filter(*tests).select(KEY).collect()[KEY]


def containing(frames: Frames, text: str) -> pl.Series:
    """Return the keys of the conversations in which some message holds a text, in any case."""
    return matching(frames, content=text).select(pl.col(KEY).unique()).collect()[KEY]


def _test(condition: Condition, dtype: pl.DataType) -> pl.Expr:
    name, sign, text = condition
    column, number = pl.col(name), _number(text)
    value: object = text
    if text == "null" and sign not in _ORDERINGS:
        return column.is_not_null() if sign == "!=" else column.is_null()
    if dtype.is_temporal():
        value = moment(text).date() if dtype == pl.Date else moment(text)
    elif dtype == pl.Boolean:
        value = flag(text)
    elif dtype.is_numeric():
        value = number
    elif sign in _ORDERINGS and number is not None:
        column, value = column.cast(pl.Float64, strict=False), number
    if value is None:
        kind = "true or false" if dtype == pl.Boolean else "a number"
        raise UsageError(f"{name} cannot be compared with {text!r}. Give {kind}.")
    if sign in _ORDERINGS:
        return pl.all_horizontal(_ORDERINGS[sign](column, pl.lit(value)))
    return column.ne_missing(pl.lit(value)) if sign == "!=" else column.eq(pl.lit(value))


def _number(text: str) -> float | None:
    try:
        return int(text) if re.fullmatch(r"-?\d{1,18}", text) else float(text)
    except ValueError:
        return None
