"""Read one shard into parts. This is all that runs in a worker, local or remote."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from msgframe.formats.base import Record, UnreadableError
from msgframe.jsontext import dump
from msgframe.loading.csv_files import csv_records
from msgframe.loading.fingerprints import fingerprint
from msgframe.loading.intake import Intake, Outcome
from msgframe.loading.layout import HEAD_BYTES, Layout, layout_of
from msgframe.loading.options import Options
from msgframe.loading.parts import Part, Sink
from msgframe.loading.processes import MANIFEST
from msgframe.loading.records import Found, Lines, Values
from msgframe.loading.shards import Piece, Shard
from msgframe.loading.sources import Source
from msgframe.loading.streams import open_stream, skip
from msgframe.loading.tables import parquet_records, sqlite_records


@dataclass
class ShardResult:
    """The parts that a shard gave, and an outcome for each of its pieces."""

    parts: list[Part]
    outcomes: list[Outcome]


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Decoding makes millions of objects and few cycles, so collections would only rescan them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_shard(shard: Shard, options: Options, sink: Sink) -> ShardResult:
    """Read every piece of a shard."""
    with no_garbage_collection():
        intake = Intake(options, sink, {piece.source.id: piece.source.name for piece in shard})
        outcomes = []
        for piece in shard:
            outcome = intake.start(piece.source.id, piece.source.location, keep=options.for_store)
            intake.take(_records(piece, intake))
            if options.for_store and not outcome.failed:
                outcome.segments = fingerprint(piece.source, piece.start, outcome.end)
            outcomes.append(outcome)
        result = ShardResult(intake.finish(), outcomes)
        if shard[0].source.id != shard[-1].source.id:
            # Each file's reader is a cycle.
            gc.collect(0)
        return result


def _records(piece: Piece, intake: Intake) -> Iterator[Found]:
    """Yield a piece's records. Only errors of reading are caught here, never those of writing parts."""
    source, outcome = piece.source, intake.outcome
    try:
        with open_stream(source.location, piece.start) as stream:
            head = b"" if piece.layout else stream.peek(HEAD_BYTES)
            layout = piece.layout or layout_of(head, source.name)
            if piece.spans is not None:
                yield from _spans(stream, piece.start, piece.spans)
                outcome.end = piece.end
            elif layout is Layout.VALUES:
                yield from Values(stream, lambda items: intake.reader.is_conversation(items))
            elif layout is Layout.LINES:
                lines = Lines(stream, piece.start, piece.end)
                outcome.appendable = True
                yield from lines
                outcome.lines, outcome.appendable = lines.count, intake.read_independently
                outcome.end = lines.offset if outcome.end is None else outcome.end
            else:
                intake.keep = True
                yield from numbered_rows(_table(layout, stream, head, source))
        if not (outcome.recognised or outcome.problems or piece.layout):
            raise UnreadableError("not_a_log", "it holds no records")
    except UnreadableError as error:
        intake.note(None, error)
    except (OSError, ValueError) as error:
        if os.path.exists(os.path.join(source.location, MANIFEST)):
            intake.note(None, UnreadableError("not_a_log", "a store; name it alone to read it"))
        else:
            outcome.appendable, outcome.failed = False, True
            intake.note(None, UnreadableError("bad_file", getattr(error, "strerror", None) or str(error)))


def _spans(stream: IO[bytes], place: int, spans: list[tuple[int, int, int]]) -> Iterator[Found]:
    for offset, line, length in spans:
        skip(stream, offset - place)
        yield offset, line, stream.read(length)
        place = offset + length


def _table(
    layout: Layout, stream: IO[bytes], head: bytes, source: Source
) -> Iterator[Record | UnreadableError | None]:
    if layout is Layout.PARQUET:
        return parquet_records(stream)
    if layout is Layout.CSV:
        return csv_records(stream, head)
    if not (os.path.isfile(source.location) and stream.seekable()):
        raise UnreadableError("bad_file", "SQLite reads only local, uncompressed files")
    return sqlite_records(source.location)


def numbered_rows(records: Iterable[Record | UnreadableError | None]) -> Iterator[Found]:
    """Yield a table's rows as records of JSON. None holds the place of a row that is no record."""
    for place, record in enumerate(records):
        if record is not None:
            yield place, place + 1, record if isinstance(record, UnreadableError) else dump(record)
