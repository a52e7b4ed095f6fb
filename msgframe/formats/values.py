"""Ids, times and numbers, however they were spelled."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from msgframe.formats.base import Record
from msgframe.jsontext import parse

CONVERSATION_ID_KEYS = (
    *("conversation_id", "conversationId", "conv_id", "session_id", "sessionId"),
    *("thread_id", "threadId", "chat_id", "chatId", "dialog_id", "dialogue_id"),
)
TIME_KEYS = ("start_time", "started_at", "startTime", "created_at", "createdAt", "timestamp", "created")

_YEAR_5000 = 9.6e10
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)")


def first(record: Record, keys: Iterable[str]) -> Any:
    """Return the first of these fields that is not null."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def label(value: object) -> str | None:
    """Return an id or name as text, so that 7, 7.0 and "7" are one."""
    if isinstance(value, str):
        return value or None
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    return None if value is None or isinstance(value, dict | list) else str(value)


def number(value: object) -> float | None:
    """Return a finite, non-negative amount, or None."""
    if not isinstance(value, int | float | str):
        return None
    try:
        amount = float(value)
    except (ValueError, OverflowError):
        return None
    return amount if 0 <= amount < 1e21 else None


def flag(value: object) -> bool | None:
    """Return a logged true or false, which tables may spell as text or 0 and 1."""
    if value is None or isinstance(value, bool):
        return value
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())


def seconds(value: Any) -> float | None:
    """Return a time as Unix seconds, or None if it is not one. A time with no zone is UTC."""
    if isinstance(value, str):
        if ":" in value or not value.replace(".", "", 1).isdecimal():
            value = _parse_time(value)
    elif value is None or (type(value) in (int, float) and 0 <= value <= _YEAR_5000):
        return None if value is None else float(value)
    if isinstance(value, datetime):
        moment = (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        return moment if 0 <= moment <= _YEAR_5000 else None
    if isinstance(value, date):
        return seconds(value.isoformat())
    amount = number(value)
    # Milli-, micro- and nanoseconds, read as seconds, would lie thousands of years ahead.
    while amount is not None and amount > _YEAR_5000:
        amount /= 1000
    return amount


def _parse_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        tidied = _YEAR_FIRST.sub(r"\1-\2-\3", text.strip().upper()).removesuffix(" UTC")
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return read(tidied)
        except (ValueError, OverflowError):
            continue
    return None


def unwrapped(value: Any) -> Any:
    """Decode a value that a database or gateway stored as JSON text, once or twice."""
    while isinstance(value, str) and value.startswith(("{", "[", '"{', '"[')):
        try:
            value = parse(value)
        except ValueError:
            break
    return value


def mapping(value: object) -> Record:
    """Return an object as it is, and anything else as an empty one."""
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Record]:
    """Return the objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(record: Record, *keys: str) -> Record:
    """Return a record's other fields."""
    return {key: value for key, value in record.items() if key not in keys}
