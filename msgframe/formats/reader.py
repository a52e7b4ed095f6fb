"""Read a file's records, whatever format each is in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgframe.formats.agno import Agno
from msgframe.formats.base import Format, Record, UnreadableError
from msgframe.formats.envelopes import MODEL_KEYS, Envelopes
from msgframe.formats.messages import Dialects
from msgframe.formats.openai_chat import MESSAGE_KEYS, OpenAIChat
from msgframe.formats.plain import PlainRecords
from msgframe.formats.registry import BUILT_IN
from msgframe.formats.unknown import unknown
from msgframe.formats.usage import usage_of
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
from msgframe.jsontext import parse
from msgframe.rows import Conversation, Fragment, Row, widened

# What a format's code raises on a record that lacks what it expects.
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError)
_ID_KEYS = frozenset(CONVERSATION_ID_KEYS)
# How msgframe's own table holds a conversation with no messages.
_EMPTY_ROW = {"conversation_id", "metadata"}


class Reader:
    """Turns records into conversations and fragments whose `messages` are rows.

    `neighbours` gives the file's first records. It is asked only when a record alone is unclear, and keeps
    the answer the same wherever the file is split. `plain` carries over what an earlier reader learnt.
    """

    def __init__(
        self,
        formats: Sequence[type[Format]],
        messages_key: str | None = None,
        neighbours: Callable[[], list[Any]] = list,
        plain: PlainRecords | None = None,
        *,
        describes: bool = True,
    ) -> None:
        instances = [one() for one in formats]
        speaks = type(instances[0]).add is not Format.add
        self._reads_envelopes = speaks or len(instances) > 1
        self.dialects = Dialects(instances if self._reads_envelopes else [one() for one in BUILT_IN])
        for one in instances:
            one.dialects = self.dialects
        self._owners = [one for one in instances if type(one).owns is not Format.owns and not messages_key]
        self._find_neighbours = neighbours
        self._found_neighbours: list[Any] | None = None
        self._envelopes = Envelopes(self.dialects, messages_key, self._neighbours)
        self.read_independently = True
        """Whether each record so far could have been read without the ones before it."""
        self._keyed = messages_key is not None
        # Only the general way asks a user's format whether it owns a record.
        quick = formats[-1] is OpenAIChat and all(one in BUILT_IN for one in formats)
        self.plain = (plain or PlainRecords(describes=describes)) if quick else None

    def read_bytes(self, data: bytes, found: list[Conversation]) -> None:
        """Add one JSON record's conversations to `found`, even if it then raises for the rest.

        Raises ValueError if the record is not JSON, and UnreadableError if it is no log.
        """
        record = parse(data)
        try:
            for conversation in self._find(record):
                # Read it again the quick way, so that its metadata is spelled alike wherever a shard starts.
                plain = (
                    self.plain.read(data)
                    if self.plain and type(conversation) is Conversation and self._learn(record, conversation)
                    else None
                )
                found.append(plain or self._normalise(conversation))
        except UnreadableError:
            raise
        except _MALFORMED as error:
            raise _bad_record(error) from error

    def _learn(self, record: Any, conversation: Conversation) -> bool:
        if type(record) is not dict or self.plain is None:
            return False
        key = next((key for key, value in record.items() if value is conversation.messages), None)
        return key is not None and self.plain.learn(record, key)

    def find(self, record: Any) -> Iterator[Conversation]:
        """Yield what a decoded record holds, with its messages as logged."""
        try:
            yield from self._find(record)
        except UnreadableError:
            raise
        except _MALFORMED as error:
            raise _bad_record(error) from error

    def normalise(self, conversation: Conversation) -> Conversation:
        """Replace a conversation's messages with rows."""
        try:
            return self._normalise(conversation)
        except _MALFORMED as error:
            raise _bad_record(error) from error

    def _normalise(self, conversation: Conversation) -> Conversation:
        rows = conversation.messages
        keys, own_model = None, None
        if isinstance(conversation, Fragment):
            # Fragments of one conversation may name different models, so each says so on its own replies.
            keys, own_model = conversation.keys, conversation.model
        if keys is not None or not rows or type(rows[0]) is not Row:
            origins: list[int] | None = None if keys is None else []
            rows, name = self.dialects.rows(rows, origins)
            if keys is not None and origins is not None:
                rows = widened(rows)
                _key_rows(rows, origins, keys)
            elif name == Agno.name and len(own := own_messages(conversation)) < len(conversation.messages):
                rows = self.dialects.rows(own)[0]
            conversation.format = conversation.format or name
        if conversation.usage or own_model:
            rows = widened(rows)
            _complete_replies(rows, conversation.usage, own_model)
        conversation.messages = rows
        return conversation

    def is_splittable(self, record: Any) -> bool:
        """Say whether a file that opens with this record can be read from its middle."""
        return not isinstance(record, dict) or all(
            one.splittable or not one.owns(record) for one in self._owners
        )

    def _neighbours(self) -> list[Any]:
        if self._found_neighbours is None:
            self._found_neighbours = self._find_neighbours()
        return self._found_neighbours

    def _owner_of(self, record: Record) -> Format | None:
        for owner in self._owners:
            if owner.owns(record):
                return owner
        return None

    def _find(self, record: Any) -> Iterable[Conversation]:
        owner = self._owner_of(record) if isinstance(record, dict) else None
        if owner is None:
            return self._unowned(record)
        self.read_independently &= owner.splittable
        found = owner.read(record)
        return found if type(owner) in BUILT_IN else (_adopted(one, owner.name) for one in found)

    def _unowned(self, record: Any) -> Iterator[Conversation]:
        if isinstance(record, list):
            yield from self._list(record)
            return
        is_log = False
        if isinstance(record, dict) and self._reads_envelopes:
            loose = None if self._keyed or "messages" in record else self._loose(record)
            for conversation in self._envelopes.read(record) if loose is None else [loose]:
                is_log = True
                yield conversation
        if not is_log:
            raise unknown(record, alone=len(self._neighbours()) < 2)

    def _loose(self, record: Record) -> Conversation | None:
        """Read a record that is itself a message or a response."""
        is_message = self.dialects.is_message(record)
        reply = None if is_message and "stop_reason" not in record else self.dialects.reply(record)
        if reply is not None and not (is_message and self._is_among_messages(record)):
            return Conversation(reply, label(first(record, ("id", "responseId"))))
        if is_message:
            return _line(record)
        if self.dialects.is_message(record.get("message")):
            return _line(record | record["message"])
        return _line(record, []) if record.keys() == _EMPTY_ROW else None

    def _is_among_messages(self, record: Record) -> bool:
        """An Anthropic response is also a message, and may be one line of a conversation."""
        return not _ID_KEYS.isdisjoint(record) or any(
            self.dialects.is_message(other) and self.dialects.reply(other) is None
            for other in self._neighbours()
        )

    def _list(self, items: list[Any]) -> Iterator[Conversation]:
        if not items:
            yield Conversation([])
        elif self.is_conversation(items):
            yield from _by_conversation(items)
        else:
            failure = None
            for item in items:
                try:
                    for conversation in self.find(item):
                        if conversation.original is None:
                            conversation.original = item
                        yield conversation
                except UnreadableError as error:
                    failure = error
            if failure:
                raise failure

    def is_conversation(self, items: list[Any]) -> bool:
        """Say whether a list holds messages, rather than records that each hold more."""
        opening = mapping(items[0])
        return (
            self._reads_envelopes
            and "messages" not in opening
            and self.dialects.is_message_list(items)
            and self._owner_of(opening) is None
        )


def own_messages(conversation: Conversation) -> Sequence[Any]:
    """Return a conversation's messages without Agno's copies of earlier runs."""
    messages = conversation.messages
    if messages and type(messages[0]) is not Row and any(map(_is_history, messages)):
        return [message for message in messages if not _is_history(message)]
    return messages


def _bad_record(error: Exception) -> UnreadableError:
    cause = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return UnreadableError("bad_record", f"{cause}{error!s:.200}")


def _adopted(conversation: Conversation, format: str) -> Conversation:
    """Take what a user's format yields, whose ids and times may be as they were logged."""
    conversation.format, conversation.started_at = format, seconds(conversation.started_at)
    conversation.id, conversation.model = label(conversation.id), label(conversation.model)
    if isinstance(conversation, Fragment):
        group = label(conversation.group)
        conversation.id = conversation.id or group
        conversation.group, conversation.order = (
            f"{format}:{group}" if group else "",
            float(conversation.order),
        )
    return conversation


def _is_history(message: Any) -> bool:
    return bool(
        message.get("from_history") if type(message) is dict else getattr(message, "from_history", False)
    )


def _key_rows(rows: list[Row], origins: list[int], keys: Sequence[str | None]) -> None:
    first_row: dict[int, int] = {}
    for place, (row, origin) in enumerate(zip(rows, origins, strict=True)):
        if keys[origin] is not None:
            row.key = f"{keys[origin]}:{place - first_row.setdefault(origin, place)}"


def _complete_replies(rows: list[Row], usage: object, model: str | None) -> None:
    replies = [row for row in rows if row.role == "assistant"]
    for reply in replies:
        reply.model = reply.model or model
    if usage and replies and not any(row.usage for row in rows):
        replies[-1].usage = usage_of(usage)


def _line(record: Record, messages: list[Record] | None = None) -> Fragment:
    """One message a line. With no id, the file is the conversation."""
    named = label(first(record, CONVERSATION_ID_KEYS))
    fields = {key: value for key, value in record.items() if key not in MESSAGE_KEYS and key not in _ID_KEYS}
    fields.pop("message", None)
    order, model, started_at = number(fields.get("message_index")) or 0, None, None
    if "metadata" in fields and ("message_index" in fields or messages == []):
        # msgframe's own table: its other columns are worked out again.
        fields = mapping(unwrapped(fields["metadata"]))
        model, started_at = label(first(fields, MODEL_KEYS)), seconds(first(fields, TIME_KEYS))
    elif "message_index" in fields:
        fields = {} if "token_count" in fields else without(fields, "message_index")
    group = f"lines:{named}" if named else ""
    own = [record] if messages is None else messages
    return Fragment(own, named, fields, model, started_at, group=group, order=order)


def _by_conversation(messages: list[Any]) -> Iterator[Conversation]:
    if _ID_KEYS.isdisjoint(mapping(messages[0])):
        yield Conversation(messages)
        return
    groups: dict[str | None, list[Any]] = {}
    for message in messages:
        groups.setdefault(label(first(mapping(message), CONVERSATION_ID_KEYS)), []).append(message)
    for named, own in groups.items():
        yield Conversation(own, named, original=own if len(groups) > 1 else None)
