"""Messages that are records of their own, as in a table or a log with a line for each."""

from collections.abc import Iterator
from typing import Any

from msgframe.formats.base import Record
from msgframe.formats.envelopes import MODEL_KEYS
from msgframe.formats.openai_chat import MESSAGE_KEYS
from msgframe.formats.values import (
    CONVERSATION_ID_KEYS,
    TIME_KEYS,
    first,
    label,
    mapping,
    number,
    seconds,
    unwrapped,
    without,
)
from msgframe.rows import Conversation, Fragment

NAMING_KEYS = frozenset(CONVERSATION_ID_KEYS)
EMPTY_ROW = {"conversation_id", "metadata"}
"""How msgframe's own table holds a conversation with no messages."""

_NOT_METADATA = MESSAGE_KEYS | NAMING_KEYS | {"message"}


def group_of(named: str | None) -> str:
    """Return the group of the lines that name this conversation. With no id, the file is the conversation."""
    return f"lines:{named}" if named else ""


def line_fragment(record: Record, *, is_message: bool = True) -> Fragment:
    """Return a line as part of the conversation that it names."""
    named = label(first(record, CONVERSATION_ID_KEYS))
    fields = {key: value for key, value in record.items() if key not in _NOT_METADATA}
    order, model, started_at = number(fields.get("message_index")) or 0, None, None
    if "metadata" in fields and ("message_index" in fields or not is_message):
        # msgframe's own table: its other columns are worked out again.
        fields = mapping(unwrapped(fields["metadata"]))
        model, started_at = label(first(fields, MODEL_KEYS)), seconds(first(fields, TIME_KEYS))
    elif "message_index" in fields:
        fields = {} if "token_count" in fields else without(fields, "message_index")
    messages = [record] if is_message else []
    return Fragment(messages, named, fields, model, started_at, group=group_of(named), order=order)


def by_conversation(messages: list[Any]) -> Iterator[Conversation]:
    """Yield a list as one conversation, or as several if its messages name theirs."""
    if NAMING_KEYS.isdisjoint(mapping(messages[0])):
        yield Conversation(messages)
        return
    groups: dict[str | None, list[Any]] = {}
    for message in messages:
        groups.setdefault(label(first(mapping(message), CONVERSATION_ID_KEYS)), []).append(message)
    for named, own in groups.items():
        yield Conversation(own, named, original=own if len(groups) > 1 else None)
