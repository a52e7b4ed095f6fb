"""Open a file as plain bytes, wherever it is and however it is compressed."""

import io
import re
from functools import cache
from typing import IO, Any
from urllib.parse import unquote

_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh9": "bz2", b"\x04\x22\x4d\x18": "lz4"}
_URL = re.compile(r"[a-z][a-z0-9+]+://")
_BUFFER = 2**18


def is_url(location: str) -> bool:
    """Say whether a location is a URL rather than a path."""
    return _URL.match(location) is not None


def filesystem(url: str) -> tuple[Any, str]:
    """Return a URL's pyarrow file system, and its path there."""
    address, mark, query = url.partition("?")
    scheme, _, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    system, root = _connect(f"{scheme}://{host or '/'}{mark}{query}")
    return system, f"{root.rstrip('/')}{slash}{unquote(path)}"


@cache
def _connect(url: str) -> tuple[Any, str]:
    from pyarrow.fs import FileSystem

    system, root = FileSystem.from_uri(url)
    return system, root


def open_raw(location: str) -> io.BufferedReader:
    """Open a file as it is stored."""
    if not is_url(location):
        return io.BufferedReader(io.FileIO(location), _BUFFER)
    system, path = filesystem(location)
    return io.BufferedReader(system.open_input_file(path), 16 * _BUFFER)


def codec_of(raw: io.BufferedReader) -> str | None:
    """Name a file's compression from its first bytes, since extensions lie."""
    opening = raw.peek(4)[:4]
    return _CODECS.get(opening) or _CODECS.get(opening[:2])


def open_stream(location: str, start: int = 0) -> io.BufferedReader:
    """Open a file's decompressed bytes at an offset."""
    raw = open_raw(location)
    codec = codec_of(raw)
    if codec is None:
        raw.seek(start)
        return raw
    import pyarrow

    stream = io.BufferedReader(pyarrow.input_stream(raw, compression=codec), _BUFFER)
    skip(stream, start)
    return stream


def skip(stream: IO[bytes], count: int) -> None:
    """Move forward in a stream that may not seek."""
    if stream.seekable():
        stream.seek(count, io.SEEK_CUR)
        return
    while count > 0 and (chunk := stream.read(min(count, 2**20))):
        count -= len(chunk)
