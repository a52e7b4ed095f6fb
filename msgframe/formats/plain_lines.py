"""The quick way through a log with a line for each message, where a line holds little else but an id."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from msgframe.formats.base import Record
from msgframe.formats.message_lines import NAMING_KEYS, group_of
from msgframe.formats.openai_chat import MESSAGE_KEYS, OpenAIChat
from msgframe.formats.stamped import StampedRow, rows_of
from msgframe.formats.values import label
from msgframe.rows import Fragment

LineReader = Callable[[bytes], Fragment | None]
"""Gives None for a line that must be read the general way."""

_LINE_KEYS = MESSAGE_KEYS.intersection(StampedRow.__struct_fields__)


def line_reader(line: Record) -> LineReader | None:
    """Return a reader of the lines that are like this one, if it is plain."""
    others = line.keys() - _LINE_KEYS
    if len(others) > 1 or not others <= NAMING_KEYS:
        return None
    return _reader(next(iter(others), "conversation_id"))


@cache
def _reader(id_key: str) -> LineReader:
    # On a line, `audio` and `annotations` are metadata even when they are null.
    fields = [
        (id_key, str | int | None, None),
        *((name, UnsetType | None, UNSET) for name in ("audio", "annotations")),
    ]
    decode = msgspec.json.Decoder(msgspec.defstruct("Line", fields, bases=(StampedRow,))).decode

    def read(data: bytes) -> Fragment | None:
        try:
            line: Any = decode(data)
            rows = rows_of([line])
        except (ValueError, RecursionError):
            return None
        if line.audio is None or line.annotations is None or (line.content is None and not line.tool_calls):
            return None
        named = label(getattr(line, id_key))
        return Fragment(rows, named, None, None, None, OpenAIChat.name, group=group_of(named))

    return read
