"""Checksums of stretches of a file, by which a store knows it again under any name or compression."""

from typing import IO

from xxhash import xxh3_64

from msgframe.loading.sources import Source
from msgframe.loading.streams import open_stream

Segment = tuple[int, int]
"""The length and checksum of a stretch. A file's segments follow one another from its start."""

OPENING_BYTES = 2**16


def checksum(stream: IO[bytes], length: int | None) -> Segment:
    """Read up to `length` bytes, or to the end."""
    digest, done = xxh3_64(), 0
    while chunk := stream.read(2**18 if length is None else min(2**18, length - done)):
        digest.update(chunk)
        done += len(chunk)
    return done, digest.intdigest()


def fingerprint(source: Source, start: int, end: int | None) -> list[Segment] | None:
    """Return the segments of a stretch, or None if it cannot be read. A file's opening is one of its own."""
    try:
        with open_stream(source.location, start) as stream:
            length = None if end is None else end - start
            opening = checksum(
                stream, 0 if start else min(OPENING_BYTES, OPENING_BYTES if length is None else length)
            )
            rest = checksum(stream, None if length is None else length - opening[0])
    except (OSError, ValueError):
        return None
    return [segment for segment in (opening, rest) if segment[0]]
