"""Turn what a user names (files, folders, globs, URLs, standard input) into a list of files."""

import glob
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import IO
from urllib.parse import quote

from msgspec import Struct

from msgframe.errors import SourceError, SourceNotFoundError
from msgframe.jsontext import encodable
from msgframe.loading.processes import MANIFEST
from msgframe.loading.streams import filesystem, is_url

STDIN = "<stdin>"

# These hold copies of logs, or none.
_SKIPPED_FOLDERS = {".git", ".ipynb_checkpoints", "__pycache__", "__MACOSX"}


class Source(Struct, gc=False):
    """One file. `name` is what reports call it and `location` is where to open it."""

    name: str
    location: str
    size: int
    modified_ns: int
    id: int = 0
    is_copy: bool = False
    """True for a stream that was saved to a temporary file."""


def find_sources(paths: Iterable[str], spool: Callable[[], str]) -> list[Source]:
    """Return each file once, in path order. `spool` gives a new temporary path for saving a stream."""
    found: dict[str, Source] = {}
    for path in paths:
        matches = list(_expand(path, spool))
        if not matches and not os.path.isdir(path):
            raise SourceNotFoundError(f"No file matches {path!r}. Give a file, folder, glob or URL.")
        for identity, source in matches:
            found.setdefault(identity, source)
    sources = sorted(found.values(), key=lambda source: source.location if not source.is_copy else "")
    for place, source in enumerate(sources):
        source.id = place
    return sources


def _expand(path: str, spool: Callable[[], str]) -> Iterator[tuple[str, Source]]:
    if path == "-":
        yield _saved(STDIN, sys.stdin.buffer, spool())
    elif path.startswith(("http://", "https://")):
        from urllib.request import urlopen

        try:
            with urlopen(path, timeout=60) as response:
                # A query string may hold a signature, which must not end up in reports.
                yield _saved(path.partition("?")[0], response, spool())
        except OSError as error:
            raise SourceError(f"Cannot download {path.partition('?')[0]}: {error}") from error
    elif is_url(path):
        yield from _remote(path)
    else:
        path = os.path.expanduser(path)
        for match in [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True)):
            if os.path.isdir(match):
                yield from _walk(
                    os.path.normpath(match), os.path.abspath(match), os.path.realpath(match), set()
                )
            elif os.path.exists(match) and not stat.S_ISREG(os.stat(match).st_mode):
                with open(match, "rb") as pipe:
                    yield _saved(match, pipe, spool())
            elif os.path.exists(match):
                yield os.path.realpath(match), local_source(match, os.path.abspath(match))


def _walk(name: str, location: str, real: str, seen: set[str]) -> Iterator[tuple[str, Source]]:
    if real in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(location), key=lambda entry: entry.name)
    except OSError:
        entries = None
    if entries is None or any(entry.name == MANIFEST for entry in entries):
        # Reading it as a file lists it among the problems.
        yield real, Source(encodable(name), location, 0, 0)
        return
    for entry in entries:
        inner = os.path.realpath(entry.path) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
        shown = entry.name if name == "." else f"{name}{os.sep}{entry.name}"
        if entry.is_dir():
            if entry.name not in _SKIPPED_FOLDERS:
                yield from _walk(shown, entry.path, inner, seen)
        elif entry.is_file() or not os.path.exists(entry.path):
            yield inner, local_source(shown, entry.path)


def local_source(name: str, location: str) -> Source:
    """Describe a file on this machine."""
    try:
        status = os.stat(location)
    except OSError:
        return Source(encodable(name), location, 0, 0)
    # A copy can keep the modification time, but not the time of change.
    changed = status.st_mtime_ns + status.st_ctime_ns
    return Source(name if name.isascii() else encodable(name), location, status.st_size, changed)


def _saved(name: str, stream: IO[bytes], location: str) -> tuple[str, Source]:
    with open(location, "wb") as copy:
        shutil.copyfileobj(stream, copy, 2**20)
    return name, Source(name, location, os.path.getsize(location), 0, is_copy=True)


def _remote(url: str) -> Iterator[tuple[str, Source]]:
    from pyarrow.fs import FileSelector, FileType

    address, mark, query = url.partition("?")
    fixed, star, rest = address.partition("*")
    root = fixed.rpartition("/")[0] if star else fixed.rstrip("/")
    try:
        system, path = filesystem(f"{root}{mark}{query}")
        info = system.get_file_info(path)
        listing = (
            system.get_file_info(FileSelector(path, recursive=True))
            if info.type == FileType.Directory
            else [info]
        )
    except (OSError, ValueError) as error:
        raise SourceError(f"Cannot list {_public(address)}: {error}") from error
    for entry in listing:
        found = root + entry.path[len(path) :]
        if entry.type == FileType.File and (not star or fnmatchcase(found, f"{fixed}*{rest}")):
            location = root + quote(entry.path[len(path) :]) + mark + query
            yield found, Source(_public(found), location, entry.size, entry.mtime_ns or 0)


def _public(url: str) -> str:
    """Leave out any keys written into a URL."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"
