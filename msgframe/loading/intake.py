"""Pass records through their formats and into parts, noting what cannot be read."""

import io
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from msgframe.formats.base import UnreadableError
from msgframe.formats.normalising import normalise
from msgframe.formats.plain import plain_records
from msgframe.formats.reader import MALFORMED, Reader, as_unreadable
from msgframe.frames.block import Detail
from msgframe.jsontext import dump, parse
from msgframe.loading.collector import Collector
from msgframe.loading.fingerprints import Segment
from msgframe.loading.options import Options
from msgframe.loading.parts import Part, Sink
from msgframe.loading.problems import Problem
from msgframe.loading.records import Found, RawRecord, Values, too_deep
from msgframe.rows import Conversation, Fragment, Row

_RUN_BYTES = 2**17
_MOST_AT_ONCE = 512


class Outcome(Struct, gc=False):
    """What came of one piece. Its problems' lines count from the piece's start if it is of JSON Lines."""

    source_id: int
    problems: list[Problem]
    recognised: bool = False
    lines: int = 0
    end: int | None = None
    """The offset up to which records were whole; None for a table."""
    appendable: bool = False
    failed: bool = False
    """Whether the file could not be opened, or broke off."""
    segments: list[Segment] | None = None


class Intake:
    """Takes the records of one source after another."""

    def __init__(self, options: Options, sink: Sink, names: dict[int, str]) -> None:
        self._options = options
        self._collectors = [Collector(sink, options.encoding, options.detail, names) for _ in range(2)]
        self._plain = plain_records(options.formats, describes=options.detail is not Detail.CALLS)
        self._whole: list[tuple[Conversation, RawRecord]] = []
        self._fragments: list[tuple[Fragment, RawRecord]] = []
        self.start(0, None, keep=True)

    def start(self, source_id: int, location: str | None, *, keep: bool) -> Outcome:
        """Turn to a source. `keep` holds on to its records' bytes, not just their places."""
        self.outcome, self.keep = Outcome(source_id, []), keep
        self._location = location
        self._reader: Reader | None = None
        return self.outcome

    @property
    def reader(self) -> Reader:
        """The source's reader. A small, plain file is read in less time than it takes to make one."""
        if self._reader is None:
            self._reader = self._options.reader(self._location)
        return self._reader

    @property
    def read_independently(self) -> bool:
        """Whether each record of the source could have been read without the ones before it."""
        return self._reader is None or self._reader.read_independently

    def finish(self) -> list[Part]:
        """Return the parts made."""
        return [part for collector in self._collectors for part in collector.finish()]

    def note(self, line: int | None, error: UnreadableError) -> None:
        """List something that was not read."""
        self.outcome.problems.append(Problem(self.outcome.source_id, line, error.kind, str(error)))

    def take(self, records: Iterable[Found], *, may_hold_more: bool = True) -> None:
        """Take records of JSON. They are handed on in runs, which costs less than one by one."""
        read_plain = None if self._plain is None else self._plain.read
        size = 0
        record: Any
        for record in records:
            data = record[2]
            if type(data) is not bytes:
                self.note(record[1], data)
                continue
            if read_plain is not None and (plain := read_plain(data)) is not None:
                waiting: list[Any] = self._whole if type(plain) is Conversation else self._fragments
                waiting.append((plain, record))
                self.outcome.recognised = True
            else:
                self._take_any(record, may_hold_more)
            size += len(data)
            if size > _RUN_BYTES:
                size = 0
                self._hand_on()
        self._hand_on()

    def take_objects(self, conversations: Iterable[tuple[str | None, Any]]) -> None:
        """Take message lists, or envelopes, that are in memory, each with its id if it has one."""
        for place, (named, held) in enumerate(conversations):
            is_list = isinstance(held, list | tuple)
            try:
                data = dump(
                    {"conversation_id": named, "messages": held} if is_list and named is not None else held
                )
                for conversation in [Conversation(held)] if is_list else self.reader.find(held):
                    conversation.id = conversation.id if named is None else named
                    self._add(normalise(conversation, self.reader.dialects), (place, place + 1, data))
                self.outcome.recognised = True
            except RecursionError:
                self.note(place + 1, too_deep())
            except MALFORMED as error:
                self.note(place + 1, as_unreadable(error))
            self._hand_on()

    def _take_any(self, record: RawRecord, may_hold_more: bool) -> None:
        try:
            decoded = parse(record[2])
        except (ValueError, RecursionError) as error:
            self._take_broken(record, error, may_hold_more)
            return
        reader, plain = self.reader, self._plain
        try:
            for conversation in reader.find(decoded):
                again = None
                if plain and conversation.format is None and plain.learn(decoded, conversation):
                    # The quick way spells metadata as logged, which must not depend on where a shard starts.
                    again = plain.read(record[2])
                self._add(again or normalise(conversation, reader.dialects), record)
            self.outcome.recognised = True
        except RecursionError:
            self.note(record[1], too_deep())
        except MALFORMED as error:
            self.note(record[1], as_unreadable(error))

    def _take_broken(self, record: RawRecord, error: Exception, may_hold_more: bool) -> None:
        offset, line, data = record
        reason = getattr(error, "msg", None)
        if isinstance(error, RecursionError):
            self.note(line, too_deep())
        elif isinstance(error, UnicodeDecodeError):
            self._refuse(record, "not UTF-8 text" if error.end < len(data) else "cut short")
        elif reason is None:
            self.note(line, UnreadableError("bad_json", f"not valid JSON: {error!s:.80}"))
        elif reason == "Extra data" and may_hold_more and _opens_as_json(data):
            values = Values(io.BytesIO(data), self.reader.is_conversation)
            self.take(((offset + inner, line, value) for inner, _, value in values), may_hold_more=False)
        else:
            self._refuse(record, f"not valid JSON: {reason.removesuffix(' at')}")

    def _refuse(self, record: RawRecord, reason: str) -> None:
        offset, line, data = record
        if self.outcome.appendable and not data.endswith(b"\n") and _opens_as_json(data):
            self.outcome.end = offset
            self.note(line, UnreadableError("half_written", "the last line is not finished"))
        else:
            self.note(line, UnreadableError("bad_json", reason))

    def _add(self, conversation: Conversation, record: RawRecord) -> None:
        outcome, rows = self.outcome, conversation.messages
        outcome.recognised = True
        for row in rows if rows and type(rows[0]) is Row else ():
            if row.problem:
                problem = Problem(outcome.source_id, record[1], *row.problem)
                if problem not in outcome.problems[-8:]:
                    outcome.problems.append(problem)
        if isinstance(conversation, Fragment):
            self._fragments.append((conversation, record))
        else:
            self._whole.append((conversation, record))

    def _hand_on(self) -> None:
        whole, fragments = self._collectors
        # One record may hold more than a part should.
        for start in range(0, len(self._whole), _MOST_AT_ONCE):
            whole.add_whole(self._whole[start : start + _MOST_AT_ONCE], self.outcome.source_id, self.keep)
        for start in range(0, len(self._fragments), _MOST_AT_ONCE):
            some = self._fragments[start : start + _MOST_AT_ONCE]
            fragments.add_fragments(some, self.outcome.source_id, self.keep)
        self._whole, self._fragments = [], []


def _opens_as_json(data: bytes) -> bool:
    return data.lstrip().startswith((b"{", b"["))
