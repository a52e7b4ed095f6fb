"""How records are to be read, and readers that follow that."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from msgframe.formats.base import Format
from msgframe.formats.reader import Reader
from msgframe.frames.block import Detail
from msgframe.jsontext import parse
from msgframe.loading.layout import HEAD_BYTES, Layout, layout_of
from msgframe.loading.records import Lines, Values
from msgframe.loading.streams import open_stream
from msgframe.tokenizer import Encoding

_NEIGHBOURS = 200


@dataclass(frozen=True)
class Options:
    """How records are to be read."""

    formats: tuple[type[Format], ...]
    messages_key: str | None = None
    encoding: Encoding | None = None
    detail: Detail = Detail.FULL
    for_store: bool = False

    def reader(self, location: str | None = None) -> Reader:
        """Return a reader for one file."""
        neighbours = list if location is None else partial(first_records, location, self)
        return Reader(self.formats, self.messages_key, neighbours)


def first_records(location: str, options: Options, count: int = _NEIGHBOURS) -> list[Any]:
    """Return a JSON file's first readable records."""
    with open_stream(location) as stream:
        layout = layout_of(stream.peek(HEAD_BYTES), location)
        if layout not in (Layout.LINES, Layout.VALUES):
            return [None, None]
        found = (
            Lines(stream, 0, None)
            if layout is Layout.LINES
            else Values(stream, options.reader().is_conversation)
        )
        records = []
        for _, _, data in islice(found, count):
            try:
                records.append(parse(data) if isinstance(data, bytes) else None)
            except (ValueError, RecursionError):
                continue
        return records
