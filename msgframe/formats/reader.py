"""Find the conversations in a file's records, whatever format each is in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from msgframe.formats.base import Format, Record, UnreadableError
from msgframe.formats.envelopes import Envelopes
from msgframe.formats.message_lines import EMPTY_ROW, NAMING_KEYS, by_conversation, line_fragment
from msgframe.formats.messages import Dialects
from msgframe.formats.registry import BUILT_IN
from msgframe.formats.unknown import unknown
from msgframe.formats.values import first, label, mapping, seconds
from msgframe.rows import Conversation, Fragment

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError)
"""What reading raises for a record that is no log, or lacks what its format expects."""

_BUILT_IN = frozenset(BUILT_IN)


class Reader:
    """Turns records into conversations and fragments.

    `neighbours` gives the file's first records. It is asked only when a record alone is unclear, and keeps
    the answer the same wherever the file is split.
    """

    def __init__(
        self,
        formats: Sequence[type[Format]],
        messages_key: str | None = None,
        neighbours: Callable[[], list[Any]] = list,
    ) -> None:
        instances = [one() for one in formats]
        speaks = type(instances[0]).add is not Format.add
        self._reads_envelopes = speaks or len(instances) > 1
        self.dialects = Dialects(instances if self._reads_envelopes else [one() for one in BUILT_IN])
        for one in instances:
            one.dialects = self.dialects
        self._owners = [one for one in instances if type(one).owns is not Format.owns and not messages_key]
        self._neighbours = cache(neighbours)
        self._envelopes = Envelopes(self.dialects, messages_key, self._neighbours)
        self._keyed = messages_key is not None
        self.read_independently = True
        """Whether each record so far could have been read without the ones before it."""

    def find(self, record: Any) -> Iterable[Conversation]:
        """Yield what a decoded record holds, with its messages as logged. Raises any of MALFORMED."""
        if not isinstance(record, dict):
            return self._in_list(record) if isinstance(record, list) else self._in_envelope(record)
        for owner in self._owners:
            if owner.owns(record):
                self.read_independently &= owner.splittable
                found = owner.read(record)
                return found if type(owner) in _BUILT_IN else (_adopted(one, owner.name) for one in found)
        if self._reads_envelopes and not self._keyed and "messages" not in record:
            loose = self._loose(record)
            if loose is not None:
                return [loose]
        return self._in_envelope(record)

    def is_splittable(self, record: Any) -> bool:
        """Say whether a file that opens with this record can be read from its middle."""
        return not isinstance(record, dict) or all(
            one.splittable or not one.owns(record) for one in self._owners
        )

    def is_conversation(self, items: list[Any]) -> bool:
        """Say whether a list holds messages, rather than records that each hold more."""
        opening = mapping(items[0])
        return (
            self._reads_envelopes
            and "messages" not in opening
            and self.dialects.is_message_list(items)
            and not any(owner.owns(opening) for owner in self._owners)
        )

    def _in_envelope(self, record: Any) -> Iterator[Conversation]:
        is_log = False
        if isinstance(record, dict) and self._reads_envelopes:
            for conversation in self._envelopes.read(record):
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
            return line_fragment(record)
        if self.dialects.is_message(record.get("message")):
            return line_fragment(record | record["message"])
        return line_fragment(record, is_message=False) if record.keys() == EMPTY_ROW else None

    def _is_among_messages(self, record: Record) -> bool:
        """An Anthropic response is also a message, and may be one line of a conversation."""
        return not NAMING_KEYS.isdisjoint(record) or any(
            self.dialects.is_message(other) and self.dialects.reply(other) is None
            for other in self._neighbours()
        )

    def _in_list(self, items: list[Any]) -> Iterator[Conversation]:
        if not items:
            yield Conversation([])
        elif self.is_conversation(items):
            yield from by_conversation(items)
        else:
            failure = None
            for item in items:
                try:
                    for conversation in self.find(item):
                        if conversation.original is None:
                            conversation.original = item
                        yield conversation
                except MALFORMED as error:
                    failure = error
            if failure:
                raise failure


def as_unreadable(error: Exception) -> UnreadableError:
    """Describe one of MALFORMED as a problem."""
    if isinstance(error, UnreadableError):
        return error
    cause = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return UnreadableError("bad_record", f"{cause}{error!s:.200}")


def _adopted(conversation: Conversation, format: str) -> Conversation:
    """Take what a user's format yields, whose ids and times may be as they were logged."""
    conversation.format, conversation.started_at = format, seconds(conversation.started_at)
    conversation.id, conversation.model = label(conversation.id), label(conversation.model)
    if isinstance(conversation, Fragment):
        group = label(conversation.group)
        conversation.id = conversation.id or group
        conversation.group = f"{format}:{group}" if group else ""
        conversation.order = float(conversation.order)
    return conversation
