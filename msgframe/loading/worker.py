"""Read one shard into parts. This is all that runs in a worker, local or remote."""

import gc
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from msgspec import Struct

from msgframe.formats.base import Record, UnreadableError
from msgframe.formats.reader import Reader
from msgframe.jsontext import dump
from msgframe.loading.collector import Collector
from msgframe.loading.fingerprints import Segment, fingerprint
from msgframe.loading.layout import HEAD_BYTES, Layout, layout_of
from msgframe.loading.parts import Part, Sink
from msgframe.loading.problems import Problem
from msgframe.loading.processes import MANIFEST
from msgframe.loading.records import Found, Lines, Values, too_deep
from msgframe.loading.shards import Options, Piece, Shard
from msgframe.loading.sources import Source
from msgframe.loading.streams import open_stream, skip
from msgframe.loading.tables import csv_records, parquet_records, sqlite_records
from msgframe.rows import Conversation, Fragment, Row


class Outcome(Struct, gc=False):
    """What came of one piece. Its problems' lines count from the piece's start if it is of JSON Lines."""

    source_id: int
    problems: list[Problem]
    recognised: int = 0
    lines: int = 0
    end: int | None = None
    """The offset up to which records were whole; None for a table."""
    appendable: bool = False
    segments: list[Segment] | None = None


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
        outcomes = [intake.read_piece(piece) for piece in shard]
        result = ShardResult(intake.finish(), outcomes)
        if len(shard) > 1:
            # Each file's reader is a cycle.
            gc.collect(0)
        return result


class Intake:
    """Passes records through their formats and into parts, noting what cannot be read."""

    def __init__(self, options: Options, sink: Sink, names: dict[int, str]) -> None:
        self._options = options
        self._whole, self._fragments = (
            Collector(sink, options.encoding, options.detail, names) for _ in range(2)
        )
        self._reader: Reader = options.reader()
        self._outcome = Outcome(0, [])
        self._keep, self._failed = True, False

    def finish(self) -> list[Part]:
        """Return the parts made."""
        return [*self._whole.finish(), *self._fragments.finish()]

    def read_piece(self, piece: Piece) -> Outcome:
        """Read a stretch of a file."""
        source = piece.source
        self._outcome = outcome = Outcome(source.id, [])
        self._reader = self._options.reader(source.location, self._reader.plain)
        self._keep, self._failed = self._options.for_store, False
        for offset, line, data in self._records(piece):
            self._take(offset, line, data)
        if self._options.for_store and not self._failed:
            outcome.segments = fingerprint(source, piece.start, outcome.end)
        return outcome

    def read_table(self, records: Iterable[Record | None]) -> Outcome:
        """Read the rows of a table in memory."""
        for found in _rows(records):
            self._take(*found)
        return self._outcome

    def read_objects(self, conversations: Iterable[tuple[str | None, Any]]) -> Outcome:
        """Read message lists, or envelopes, that are in memory."""
        for place, (named, held) in enumerate(conversations):
            try:
                is_list = isinstance(held, list | tuple)
                data = dump(
                    {"conversation_id": named, "messages": held} if is_list and named is not None else held
                )
                for conversation in [Conversation(held)] if is_list else self._reader.find(held):
                    conversation.id = conversation.id if named is None else named
                    self._add(self._reader.normalise(conversation), place, place + 1, data)
                self._outcome.recognised += 1
            except UnreadableError as error:
                self._note(place + 1, error)
            except RecursionError:
                self._note(place + 1, too_deep())
        return self._outcome

    def _records(self, piece: Piece) -> Iterator[Found]:
        """Yield a piece's records. Only errors of reading are caught here, never those of writing parts."""
        source = piece.source
        try:
            with open_stream(source.location, piece.start) as stream:
                head = b"" if piece.layout else stream.peek(HEAD_BYTES)
                layout = piece.layout or layout_of(head, source.name)
                if layout in (Layout.LINES, Layout.VALUES):
                    yield from self._json_records(piece, layout, stream)
                else:
                    self._keep = True
                    yield from _rows(_table(layout, stream, head, source))
            if not (self._outcome.recognised or self._outcome.problems or piece.layout):
                raise UnreadableError("not_a_log", "it holds no records")
        except UnreadableError as error:
            self._note(None, error)
        except (OSError, ValueError) as error:
            if os.path.exists(os.path.join(source.location, MANIFEST)):
                self._note(None, UnreadableError("not_a_log", "a store; name it alone to read it"))
            else:
                self._outcome.appendable, self._failed = False, True
                self._note(None, UnreadableError("bad_file", getattr(error, "strerror", None) or str(error)))

    def _json_records(self, piece: Piece, layout: Layout, stream: IO[bytes]) -> Iterator[Found]:
        outcome = self._outcome
        if piece.spans is not None:
            place = piece.start
            for offset, line, length in piece.spans:
                skip(stream, offset - place)
                yield offset, line, stream.read(length)
                place = offset + length
            outcome.end = piece.end
        elif layout is Layout.VALUES:
            yield from Values(stream, self._reader.is_conversation)
        else:
            lines = Lines(stream, piece.start, piece.end)
            outcome.appendable = True
            yield from lines
            outcome.lines = lines.count
            outcome.end = lines.offset if outcome.end is None else outcome.end
            outcome.appendable = self._reader.read_independently

    def _take(
        self, offset: int, line: int, data: bytes | UnreadableError, *, may_hold_more: bool = True
    ) -> None:
        if not isinstance(data, bytes):
            self._note(line, data)
            return
        outcome = self._outcome
        if self._reader.plain and (plain := self._reader.plain.read(data)) is not None:
            self._whole.add(plain, outcome.source_id, offset, data, self._keep)
            outcome.recognised += 1
            return
        found: list[Conversation] = []
        try:
            self._reader.read_bytes(data, found)
            outcome.recognised += 1
        except UnreadableError as error:
            self._note(line, error)
        except RecursionError:
            self._note(line, too_deep())
        except UnicodeDecodeError as error:
            self._refuse(offset, line, data, "not UTF-8 text" if error.end < len(data) else "cut short")
        except ValueError as error:
            reason = getattr(error, "msg", None)
            if reason is None:
                self._note(line, UnreadableError("bad_json", f"not valid JSON: {error!s:.80}"))
            elif reason == "Extra data" and may_hold_more and data.lstrip().startswith((b"{", b"[")):
                for inner, _, value in Values(io.BytesIO(data), self._reader.is_conversation):
                    self._take(offset + inner, line, value, may_hold_more=False)
            else:
                self._refuse(offset, line, data, f"not valid JSON: {reason.removesuffix(' at')}")
        for conversation in found:
            self._add(conversation, offset, line, data)
            outcome.recognised += 1

    def _refuse(self, offset: int, line: int, data: bytes, reason: str) -> None:
        if self._outcome.appendable and not data.endswith(b"\n") and data.lstrip().startswith((b"{", b"[")):
            self._outcome.end = offset
            self._note(line, UnreadableError("half_written", "the last line is not finished"))
        else:
            self._note(line, UnreadableError("bad_json", reason))

    def _add(self, conversation: Conversation, offset: int, line: int, data: bytes) -> None:
        rows = conversation.messages
        if rows and type(rows[0]) is Row:
            for row in rows:
                if (
                    row.problem
                    and Problem(self._outcome.source_id, line, *row.problem)
                    not in self._outcome.problems[-8:]
                ):
                    self._note(line, UnreadableError(*row.problem))
        collector = self._fragments if isinstance(conversation, Fragment) else self._whole
        collector.add(conversation, self._outcome.source_id, offset, data, self._keep)

    def _note(self, line: int | None, error: UnreadableError) -> None:
        self._outcome.problems.append(Problem(self._outcome.source_id, line, error.kind, str(error)))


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


def _rows(records: Iterable[Record | UnreadableError | None]) -> Iterator[Found]:
    for place, record in enumerate(records):
        if record is not None:
            yield place, place + 1, record if isinstance(record, UnreadableError) else dump(record)
