"""What a format is."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from msgframe.errors import RecordError
from msgframe.rows import Conversation, Row, Rows

Record = dict[str, Any]


class Shape(NamedTuple):
    """What a message list looks like: its messages' keys, and the types of its messages and blocks."""

    fields: frozenset[str]
    kinds: frozenset[str]


class UnreadableError(RecordError):
    """A record cannot be read; `kind` is what the problems frame calls it."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class AnyDialect(Protocol):
    """Reads messages in whichever format they are, for formats that only wrap them."""

    def is_message_list(self, items: object) -> bool: ...

    def reply(self, response: object) -> list[Record] | None: ...

    def rows(self, messages: Sequence[Any]) -> tuple[Rows, str]: ...


class Format:
    """A log format. One instance reads one stretch of one file, in order.

    A format with records of its own overrides `owns` and `read`. One that only spells messages in its own
    way overrides `is_message`, `speaks` and `add`, and is then found in any envelope.
    """

    name: ClassVar[str]
    splittable: ClassVar[bool] = True
    """False when a record cannot be understood without the ones before it."""
    dialects: AnyDialect
    """Set before the first record is read."""

    def owns(self, record: Record) -> bool:
        """Say whether a record is in this format."""
        return False

    def read(self, record: Record) -> Iterable[Conversation]:
        """Yield the conversations or fragments in a record that this format owns."""
        return ()

    def is_message(self, item: Record) -> bool:
        """Say whether an object is one of this format's messages."""
        return False

    def speaks(self, shape: Shape) -> bool:
        """Say whether a message list is in this format."""
        return False

    def add(self, message: Record, rows: list[Row]) -> None:
        """Append the rows of one message."""
        raise NotImplementedError

    def reply(self, response: Record) -> list[Record] | None:
        """Return a provider's response as messages, its usage on the last; None if it is not one."""
        return None
