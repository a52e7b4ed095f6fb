"""The quick way through the commonest log: plain OpenAI messages, decoded straight into rows."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from msgframe.formats.base import Format
from msgframe.formats.envelopes import ID_KEYS, MODEL_KEYS, describe
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.plain_lines import LineReader, line_reader
from msgframe.formats.registry import BUILT_IN
from msgframe.formats.request_response import EXCHANGE_KEYS
from msgframe.formats.stamped import StampedRow, rows_of
from msgframe.formats.values import TIME_KEYS
from msgframe.rows import Conversation, Fragment, PlainRow, Rows

_DESCRIBING = frozenset([*ID_KEYS, *MODEL_KEYS, *TIME_KEYS])
# Depending on what they hold, these fields change how a record is read.
_TELLING = EXCHANGE_KEYS | {"system", "systemInstruction", "system_instruction", "config", "input", "usage"}
_MOST_FIELDS = 200

_LISTS: dict[type, Any] = {PlainRow: list[PlainRow], StampedRow: list[StampedRow]}
_LIST_DECODERS = {kind: msgspec.json.Decoder(listed).decode for kind, listed in _LISTS.items()}
_encode = msgspec.json.Encoder().encode


class PlainRecords:
    """Learns a file's envelope from records read the general way, then decodes its like in one pass."""

    def __init__(self, *, describes: bool) -> None:
        self._describes = describes
        self._key: str | None = None
        self._fields: set[str] = set()
        self._kinds = list(_LISTS)
        self._envelope_decoders: dict[type, Callable[[bytes], Any]] = {}
        self._describing: list[tuple[str, str]] = []
        self._lists: list[str] = []
        self._read_line: LineReader | None = None

    def learn(self, record: Any, found: Conversation) -> bool:
        """Expect envelopes like the one that a conversation was found in. Say whether that is news."""
        if type(record) is not dict:
            return False
        if isinstance(found, Fragment):
            if found.messages and found.messages[0] is record and self._read_line is None:
                self._read_line = line_reader(record)
            return False
        if not _TELLING.isdisjoint(record):
            return False
        key = next((key for key, value in record.items() if value is found.messages), None)
        fields = set(record) - {key}
        if key is None or (key == self._key and fields <= self._fields):
            return False
        if key == self._key and len(self._fields) < _MOST_FIELDS:
            fields |= self._fields
        # A field's name need not be an identifier, or even a name that msgspec accepts.
        if not all(field.isprintable() and '"' not in field and "\\" not in field for field in record):
            return False
        names = {f"field{place}": field for place, field in enumerate(sorted(fields))}
        others = [(name, Any if field in _DESCRIBING else Raw, UNSET) for name, field in names.items()]
        self._key, self._fields = key, fields
        self._envelope_decoders = {
            kind: msgspec.json.Decoder(
                msgspec.defstruct(
                    "Envelope",
                    [("messages", listed | UnsetType), *others],
                    rename={"messages": key, **names},
                    forbid_unknown_fields=True,
                    gc=False,
                )
            ).decode
            for kind, listed in _LISTS.items()
        }
        self._describing = [(name, field) for name, field in names.items() if field in _DESCRIBING]
        self._lists = [
            name
            for name, field in names.items()
            if field not in _DESCRIBING and field != "tools" and isinstance(record.get(field), list | None)
        ]
        return True

    def read(self, data: bytes) -> Conversation | None:
        """Return the record's conversation, or None if it must be read the general way."""
        if self._read_line is not None and (line := self._read_line(data)) is not None:
            return line
        is_list = data[0] == 0x5B
        decoders = _LIST_DECODERS if is_list else self._envelope_decoders
        if not decoders:
            return None
        for kind in self._kinds:
            try:
                envelope = decoders[kind](data)
                rows = envelope if is_list else envelope.messages
                if kind is StampedRow:
                    rows, self._kinds = rows_of(rows), [StampedRow]
                break
            except (ValueError, RecursionError):
                continue
        else:
            return None
        if not rows or (self._lists and not is_list and self._holds_other_messages(envelope)):
            return None
        if is_list or not self._describes:
            return Conversation(rows, None, None, None, None, OpenAIChat.name)
        return self._described(rows, envelope)

    def _holds_other_messages(self, envelope: Any) -> bool:
        others = (getattr(envelope, name) for name in self._lists)
        return any(other is not UNSET and b'"role"' in bytes(other) for other in others)

    def _described(self, rows: Rows, envelope: Any) -> Conversation | None:
        envelope.messages = UNSET
        try:
            metadata = msgspec.json.format(_encode(envelope), indent=-1).decode()
        except ValueError:
            return None
        fields = {
            field: value
            for name, field in self._describing
            if (value := getattr(envelope, name)) is not UNSET
        }
        conversation = describe(rows, fields, metadata) if fields else Conversation(rows, None, metadata)
        conversation.format = OpenAIChat.name
        return conversation


def plain_records(formats: Sequence[type[Format]], *, describes: bool) -> PlainRecords | None:
    """Return the quick way if these formats allow it: only the general way asks a user's format."""
    allowed = formats[-1] is OpenAIChat and all(one in BUILT_IN for one in formats)
    return PlainRecords(describes=describes) if allowed else None
