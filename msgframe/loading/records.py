"""Cut a stream of JSON into records without decoding them."""

import json
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import IO, Any

import msgspec

from msgframe.formats.base import UnreadableError
from msgframe.jsontext import parse

MAX_RECORD_BYTES = 2**30

RawRecord = tuple[int, int, bytes]
"""A record's offset, its line and its bytes."""
Found = tuple[int, int, bytes | UnreadableError]
"""The same, or why there are no bytes."""

_BLOCK = 2**22
_GAP = re.compile(rb"(?:[\s,]+|\xef\xbb\xbf)*")
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_skip_value = msgspec.json.Decoder(msgspec.Raw).decode
_scan_value = json.JSONDecoder().raw_decode


def too_large() -> UnreadableError:
    """The refusal of a record past the size limit."""
    return UnreadableError("too_large", f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")


def too_deep() -> UnreadableError:
    """The refusal of a record past the nesting limit."""
    return UnreadableError("too_deep", "the record is nested too deeply; the limit is at least 500 levels")


class Lines:
    """The lines of a stream between two offsets. Afterwards, `offset` and `count` say how far it got."""

    def __init__(self, stream: IO[bytes], start: int, end: int | None) -> None:
        self._read_line = stream.readline
        self._end = sys.maxsize if end is None else end
        self.offset = start
        self.count = 0

    def __iter__(self) -> Iterator[Found]:
        read_line, end, offset, number, last = self._read_line, self._end, self.offset, 0, b"\n"
        while offset < end and (line := read_line(MAX_RECORD_BYTES)):
            start, offset, number, last = offset, offset + len(line), number + 1, line
            if len(line) == MAX_RECORD_BYTES:
                while last[-1] != 0x0A and (more := read_line(_BLOCK)):
                    offset, last = offset + len(more), more
                yield start, number, too_large()
            elif line[0] == 0x7B:
                yield start, number, line
            elif (text := line.removeprefix(BOM_UTF8)) and not text.isspace():
                yield offset - len(text), number, text
        self.offset, self.count = offset, number - (last[-1] != 0x0A)


class Values:
    """The JSON values of a stream, however spaced. An array of records is opened, so it may be any size."""

    def __init__(self, stream: IO[bytes], holds_messages: Callable[[list[Any]], bool]) -> None:
        self._stream = stream
        self._holds_messages = holds_messages
        self._buffer = b""
        self._place = 0
        self._base = 0
        self._line = 1

    @property
    def offset(self) -> int:
        """How far the stream has been read."""
        return self._base + self._place

    def __iter__(self) -> Iterator[Found]:
        in_array = False
        while opening := self._next_opening():
            if (opening == b"]" and in_array) or (opening == b"[" and not in_array and self._holds_records()):
                in_array = not in_array
                self._place += 1
                continue
            offset, line = self.offset, self._line
            try:
                length = self._measure(0)
            except UnreadableError as error:
                if not self._find_next_record():
                    yield offset, line, UnreadableError(error.kind, f"{error}; nothing after it was read")
                    return
                yield offset, line, error
                continue
            yield offset, line, self._buffer[self._place : self._place + length]
            self._advance(self._place + length)
        if in_array:
            yield self.offset, self._line, UnreadableError("bad_json", "the file ends inside its array")

    def _advance(self, place: int) -> None:
        if (newline := self._buffer.find(b"\n", self._place, place)) >= 0:
            self._line += self._buffer.count(b"\n", newline, place)
        self._place = place

    def _fill(self) -> bool:
        """Read more, keeping what is unread and a little before it. False at the end of the stream."""
        more = self._stream.read(max(_BLOCK, 3 * (len(self._buffer) - self._place)))
        if more:
            dropped = max(self._place - 64, 0)
            self._buffer = self._buffer[dropped:] + more
            self._base, self._place = self._base + dropped, self._place - dropped
        return bool(more)

    def _gap_end(self, ahead: int) -> int:
        """Return the distance to the first byte, from `ahead` on, that is not spacing."""
        while True:
            gap = _GAP.match(self._buffer, self._place + ahead)
            assert gap is not None
            ahead = gap.end() - self._place
            if gap.end() < len(self._buffer) or not self._fill():
                return ahead

    def _next_opening(self) -> bytes:
        distance = self._gap_end(0)
        self._advance(self._place + distance)
        return self._buffer[self._place : self._place + 1]

    def _holds_records(self) -> bool:
        ahead = self._gap_end(1)
        if self._buffer[self._place + ahead : self._place + ahead + 1] not in (b"{", b"[", b"]"):
            return False
        try:
            length = self._measure(ahead)
            return not self._holds_messages(
                [parse(self._buffer[self._place + ahead : self._place + ahead + length])]
            )
        except (ValueError, RecursionError):
            return True

    def _measure(self, ahead: int) -> int:
        """Return the length of the value that starts this far ahead, reading as much as it takes."""
        while True:
            rest = memoryview(self._buffer)[self._place + ahead :]
            try:
                length = _value_length(rest)
            except RecursionError:
                raise too_deep() from None
            if (length or len(rest)) > MAX_RECORD_BYTES:
                raise too_large()
            if length is not None:
                return length
            if not self._fill():
                raise UnreadableError("bad_json", "the record is cut short, or broken at its end")

    def _find_next_record(self) -> bool:
        """After a broken record, move to the next line that opens as it did."""
        _, newline, indent = self._buffer[max(self._place - 64, 0) : self._place].rpartition(b"\n")
        if indent.strip() or not (newline or self.offset == len(indent)):
            return False
        opening = self._buffer[self._place : self._place + 1]
        marker = re.compile(b"\n" + indent + (rb"\{" if opening == b"{" else rb"[{\[]"))
        while not (found := marker.search(self._buffer, self._place)):
            self._advance(max(self._place, len(self._buffer) - len(indent) - 2))
            if not self._fill():
                return False
        self._advance(found.end() - 1)
        return True


def _value_length(data: memoryview) -> int | None:
    """Return the length of the JSON value that opens `data`, or None if it runs past the end."""
    try:
        return len(_skip_value(data))
    except msgspec.DecodeError as error:
        # msgspec decodes only whole documents, but its complaint says where this one ended.
        if trailing := _TRAILING.search(str(error)):
            length = int(trailing[1]) - 1
            while data[length - 1] in b" \t\r\n":
                length -= 1
            return length
        if "truncated" in str(error):
            return None
    window = 2**16
    while True:
        # Latin-1 keeps one character a byte.
        text = str(data[:window], "latin-1")
        try:
            return _scan_value(text)[1]
        except json.JSONDecodeError as error:
            if error.pos < len(text) - 12 and not error.msg.startswith("Unterminated"):
                raise UnreadableError("bad_json", f"not valid JSON: {error.msg}") from None
        except ValueError as error:
            raise UnreadableError("bad_json", f"not valid JSON: {error!s:.80}") from None
        if window >= len(data):
            return None
        window *= 4
