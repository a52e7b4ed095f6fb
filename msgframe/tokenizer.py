"""Token counts for many texts at once."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgframe.errors import UsageError
from msgframe.jsontext import encodable

if TYPE_CHECKING:
    import polars as pl


class Encoder(Protocol):
    """What is used of a tiktoken Encoding."""

    name: str

    def encode_ordinary(self, text: str) -> list[int]: ...


Encoding = str | Encoder

DEFAULT_ENCODING = "o200k_base"
BUNDLED_ENCODINGS = ("o200k_base", "cl100k_base", "o200k_harmony")

# What a chat request spends on framing, beyond its texts.
TOKENS_PER_REQUEST = 3
_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_CALL = 10

_Count = TypeVar("_Count", int, "pl.Expr")


def message_tokens(role: _Count, content: _Count) -> _Count:
    """Return the estimate for a message sent alone, without its calls. Counts may be numbers or columns."""
    return role + content + (TOKENS_PER_REQUEST + _TOKENS_PER_MESSAGE)


def call_tokens(name: _Count, arguments: _Count) -> _Count:
    """Return what a call adds to its message's estimate."""
    return name + arguments + _TOKENS_PER_CALL


def check_encoding(encoding: Encoding) -> None:
    """Raise UsageError unless the encoding can be loaded."""
    if isinstance(encoding, str) and encoding not in BUNDLED_ENCODINGS:
        _downloaded(encoding)


def encoding_name(encoding: Encoding) -> str:
    """Return the name of an encoding, however it was given."""
    return encoding if isinstance(encoding, str) else encoding.name


def count_each(texts: Sequence[str | None], encoding: Encoding) -> list[int]:
    """Count each text's tokens. Special-token text is plain text, and None is 0."""
    present = [text or "" for text in texts]
    try:
        return _count(present, encoding)
    except UnicodeEncodeError:
        return _count(list(map(encodable, present)), encoding)


def count_tokens(texts: Sequence[str | None], encoding: Encoding) -> list[int]:
    """Count as `count_each` does, but each distinct text once."""
    distinct = list(set(texts))
    known = dict(zip(distinct, count_each(distinct, encoding), strict=True))
    return list(map(known.__getitem__, texts))


def _count(texts: list[str], encoding: Encoding) -> list[int]:
    if isinstance(encoding, str) and encoding in BUNDLED_ENCODINGS:
        import toktok

        # One thread: shards already fill the cores.
        counts: list[int] = toktok.batch_count(texts, encoding, threads=1)
        return counts
    encoder = _downloaded(encoding) if isinstance(encoding, str) else encoding
    return [len(encoder.encode_ordinary(text)) for text in texts]


@cache
def _downloaded(name: str) -> Encoder:
    import tiktoken

    known = tiktoken.list_encoding_names()
    if name not in known:
        raise UsageError(f"Unknown encoding: {name!r}. Valid encodings: {', '.join(sorted(known))}")
    try:
        return tiktoken.get_encoding(name)
    except OSError as error:
        raise UsageError(
            f"tiktoken could not download {name!r}. These need no network: {', '.join(BUNDLED_ENCODINGS)}"
        ) from error
