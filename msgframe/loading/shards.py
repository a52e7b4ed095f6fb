"""Divide sources into shards: JSON Lines by byte range, arrays by record, small files in batches."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from msgframe.loading.layout import HEAD_BYTES, Layout, layout_of
from msgframe.loading.options import Options, first_records
from msgframe.loading.processes import COST_OF_A_FILE
from msgframe.loading.records import Values
from msgframe.loading.sources import Source
from msgframe.loading.streams import codec_of, open_raw

SHARD_BYTES = 32 * 2**20

_COMPRESSED_SUFFIXES = (".gz", ".zst", ".zstd", ".bz2", ".lz4", ".parquet")


class Piece(Struct, gc=False):
    """A stretch of one file, for one worker."""

    source: Source
    start: int = 0
    end: int | None = None
    layout: Layout | None = None
    spans: list[tuple[int, int, int]] | None = None
    """For a stretch of an array: each record's offset, line and length."""

    @property
    def size(self) -> int:
        return max((self.source.size if self.end is None else self.end) - self.start, 0)

    @property
    def weight(self) -> int:
        """Roughly, the work of reading it, in bytes of JSON."""
        packed = self.source.name.lower().endswith(_COMPRESSED_SUFFIXES)
        return self.size * (8 if packed else 1) + COST_OF_A_FILE


Shard = list[Piece]


def plan_shards(pieces: list[Piece], options: Options, shard_bytes: int, *, parallel: bool) -> list[Shard]:
    """Split large pieces and batch small ones, keeping their order."""
    shards: list[Shard] = []
    weight = shard_bytes
    for piece in pieces:
        for stretch in _split(piece, options, shard_bytes, parallel) if piece.size > shard_bytes else [piece]:
            if weight + stretch.weight > shard_bytes:
                shards.append([])
                weight = 0
            shards[-1].append(stretch)
            weight += stretch.weight
    return shards


def _split(piece: Piece, options: Options, shard_bytes: int, parallel: bool) -> list[Piece]:
    source = piece.source
    try:
        with open_raw(source.location) as raw:
            if codec_of(raw):
                return [piece]
            head = raw.peek(HEAD_BYTES)
            layout = layout_of(head, source.name)
            is_array = (
                layout is Layout.VALUES and parallel and head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
            )
            reader = options.reader()
            if not (layout is Layout.LINES or is_array) or not all(
                map(reader.is_splittable, first_records(source.location, options, 2))
            ):
                return [piece]
            if is_array:
                return _split_array(piece, Values(raw, reader.is_conversation), shard_bytes)
            return list(_split_lines(piece, raw, shard_bytes))
    except (OSError, ValueError):
        # The worker meets the same trouble, and reports it.
        return [piece]


def _split_lines(piece: Piece, raw: Any, shard_bytes: int) -> Iterator[Piece]:
    start = piece.start
    while start < piece.source.size:
        raw.seek(start + shard_bytes - 1)
        while (rest := raw.readline(2**20)) and not rest.endswith(b"\n"):
            pass
        end = min(raw.tell(), piece.source.size)
        yield replace(piece, start=start, end=end, layout=Layout.LINES)
        start = end


def _split_array(piece: Piece, values: Values, shard_bytes: int) -> list[Piece]:
    pieces = [replace(piece, layout=Layout.VALUES, spans=[])]
    for offset, line, data in values:
        if not isinstance(data, bytes):
            return [piece]
        if offset - pieces[-1].start >= shard_bytes:
            pieces[-1].end = offset
            pieces.append(replace(piece, start=offset, layout=Layout.VALUES, spans=[]))
        assert pieces[-1].spans is not None
        pieces[-1].spans.append((offset, line, len(data)))
    pieces[-1].end = values.offset
    return pieces
