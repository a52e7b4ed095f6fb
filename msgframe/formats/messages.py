"""Message lists in any format: recognise them, and turn them into rows."""

from collections.abc import Sequence
from typing import Any

import msgspec

from msgframe.formats.base import Format, Record, Shape
from msgframe.formats.blocks import kind_of
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.values import first, mapping
from msgframe.jsontext import as_plain
from msgframe.rows import UNKNOWN, PlainRow, Row, Rows

_SYSTEM_KEYS = ("system", "systemInstruction", "system_instruction")
_SNIFFED = 3
_PLAIN_KEYS = frozenset(PlainRow.__struct_fields__)


class Dialects:
    """The message formats in play, most particular first."""

    def __init__(self, formats: Sequence[Format]) -> None:
        self._formats = [one for one in formats if type(one).add is not Format.add]
        self._recognisers = [one.is_message for one in reversed(self._formats)]
        self._speakers: dict[Shape, Format] = {}
        self._forced = self._formats[0] if len(self._formats) == 1 else None

    def is_message(self, item: object) -> bool:
        """Say whether an object is a message in any format."""
        if isinstance(item, dict):
            for recognise in self._recognisers:
                if recognise(item):
                    return True
        return False

    def is_message_list(self, items: object) -> bool:
        """Say whether a value is a non-empty list of messages."""
        return isinstance(items, list | tuple) and any(map(self.is_message, items[:_SNIFFED]))

    def reply(self, response: object) -> list[Record] | None:
        """Return the messages of any provider's response, or None if it is not one."""
        if isinstance(response, dict):
            for one in self._formats:
                if (messages := one.reply(response)) is not None:
                    return messages
        return None

    def rows(self, messages: Sequence[Any], origins: list[int] | None = None) -> tuple[Rows, str]:
        """Return the rows of a message list and its format's name; `origins` is given each row's message."""
        if not messages or type(messages[0]) is Row:
            return list(messages), OpenAIChat.name
        may_be_plain = type(messages[-1]) is dict and _PLAIN_KEYS.issuperset(messages[-1])
        if may_be_plain and (self._forced is None or self._forced.name == OpenAIChat.name):
            try:
                plain = msgspec.convert(messages, list[PlainRow])
            except (msgspec.ValidationError, UnicodeEncodeError):
                pass
            else:
                if origins is not None:
                    origins += range(len(plain))
                return plain, OpenAIChat.name
        dicts = [message if type(message) is dict else as_dict(message) for message in messages]
        dialect = self._forced or self._speaker(_shape([one for one in dicts if one is not None]))
        rows: list[Row] = []
        for place, message in enumerate(dicts):
            if message is None:
                found = type(messages[place]).__name__
                rows.append(
                    Row(UNKNOWN, problem=("bad_message", f"message {place} is a {found}, not an object"))
                )
            else:
                dialect.add(message, rows)
            if origins is not None:
                origins += [place] * (len(rows) - len(origins))
        return rows, dialect.name

    def _speaker(self, shape: Shape) -> Format:
        if shape not in self._speakers:
            self._speakers[shape] = next((one for one in self._formats if one.speaks(shape)), OpenAIChat())
        return self._speakers[shape]


def as_dict(message: object) -> Record | None:
    """Return a message as a dict, whether it is one or an SDK's object; None if it is neither."""
    plain = message if isinstance(message, dict) else as_plain(message)
    return plain if isinstance(plain, dict) else None


def system_prompt(request: Record) -> list[Record]:
    """Return, as a message, the system prompt that some APIs take beside the messages."""
    prompt = first(request, _SYSTEM_KEYS) or first(mapping(request.get("config")), _SYSTEM_KEYS)
    if "input" in request:
        prompt = prompt or request.get("instructions")
    return [{"role": "system", "content": mapping(prompt).get("parts", prompt)}] if prompt else []


def _shape(messages: list[Record]) -> Shape:
    fields: frozenset[str] = frozenset().union(*messages)
    kinds = {str(message["type"]) for message in messages if "type" in message} if "type" in fields else set()
    for message in messages:
        if type(content := message.get("content")) is list:
            for block in content:
                if type(block) is dict:
                    kinds.add(kind_of(block))
    return Shape(fields, frozenset(kinds))
