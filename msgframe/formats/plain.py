"""The quick way through the commonest log: plain OpenAI messages, decoded straight into rows."""

from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from msgframe.formats.base import Record
from msgframe.formats.envelopes import ID_KEYS, MODEL_KEYS, describe
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.request_response import EXCHANGE_KEYS
from msgframe.formats.values import TIME_KEYS
from msgframe.rows import Conversation, PlainRow

_DESCRIBING = frozenset([*ID_KEYS, *MODEL_KEYS, *TIME_KEYS])
# Depending on what they hold, these fields change how a record is read.
_TELLING = EXCHANGE_KEYS | {"system", "systemInstruction", "system_instruction", "config", "input", "usage"}
_MOST_FIELDS = 200

_decode_list = msgspec.json.Decoder(list[PlainRow]).decode
_encode = msgspec.json.Encoder().encode


class PlainRecords:
    """Learns a file's envelope from records read the general way, then decodes its like in one pass."""

    def __init__(self, *, describes: bool) -> None:
        self._describes = describes
        self._key: str | None = None
        self._fields: set[str] = set()
        self._decode: Any = None
        self._describing: list[tuple[str, str]] = []
        self._lists: list[str] = []

    def learn(self, record: Record, key: str) -> bool:
        """Expect envelopes like this one, with messages under `key`. Say whether that is news."""
        fields = set(record) - {key}
        if (key == self._key and fields <= self._fields) or not _TELLING.isdisjoint(record):
            return False
        if key == self._key and len(self._fields) < _MOST_FIELDS:
            fields |= self._fields
        # A field's name need not be an identifier, or even a name that msgspec accepts.
        if not all(field.isprintable() and '"' not in field and "\\" not in field for field in record):
            return False
        names = {f"field{place}": field for place, field in enumerate(sorted(fields))}
        envelope = msgspec.defstruct(
            "Envelope",
            [
                ("messages", list[PlainRow] | UnsetType),
                *((name, Any if field in _DESCRIBING else Raw, UNSET) for name, field in names.items()),
            ],
            rename={"messages": key, **names},
            forbid_unknown_fields=True,
            gc=False,
        )
        self._key, self._fields, self._decode = key, fields, msgspec.json.Decoder(envelope).decode
        self._describing = [(name, field) for name, field in names.items() if field in _DESCRIBING]
        self._lists = [
            name
            for name, field in names.items()
            if field not in _DESCRIBING and field != "tools" and isinstance(record.get(field), list | None)
        ]
        return True

    def read(self, data: bytes) -> Conversation | None:
        """Return the record's conversation, or None if it must be read the general way."""
        try:
            if data[0] == 0x5B:
                rows = _decode_list(data)
                return Conversation(rows, format=OpenAIChat.name) if rows else None
            if self._decode is None:
                return None
            envelope = self._decode(data)
        except (ValueError, RecursionError):
            return None
        rows = envelope.messages
        for name in self._lists:
            if (other := getattr(envelope, name)) is not UNSET and b'"role"' in bytes(other):
                return None
        if not rows:
            return None
        if not self._describes:
            return Conversation(rows)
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
