"""Compare the files on disk with the ledger: which are new, longer, rewritten, moved or gone."""

import glob
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace
from xxhash import xxh3_64

from msgframe.errors import SourceError
from msgframe.loading.fingerprints import OPENING_BYTES, Segment, checksum
from msgframe.loading.layout import Layout
from msgframe.loading.shards import Piece
from msgframe.loading.sources import STDIN, Source, local_source
from msgframe.loading.streams import is_url, open_stream
from msgframe.store.ledger import Entry


@dataclass
class Changes:
    """The work that brings a store up to date. Finding it also updates the ledger's entries."""

    pieces: list[Piece] = field(default_factory=list)
    dropped: set[int] = field(default_factory=set)
    """Sources whose stored conversations must go."""
    renamed: set[int] = field(default_factory=set)
    touched: bool = False
    """Whether the ledger changed at all."""


class Comparison:
    """Works out the Changes for one run."""

    def __init__(
        self, ledger: dict[int, Entry], sources: list[Source], roots: list[str], reading: str
    ) -> None:
        self._ledger, self._sources, self._reading = ledger, sources, reading
        self._url_roots = tuple(root.partition("?")[0].partition("*")[0] for root in roots if is_url(root))
        self._listed = {source.name for source in sources}
        self._by_name = {entry.name: entry for entry in ledger.values() if not entry.displaced}
        self._next_id = max(ledger, default=-1) + 1
        self._folders: dict[str, list[str]] = {}
        self._changes = Changes()

    def find(self, *, prune: bool) -> Changes:
        """Return the changes."""
        strangers = [source for source in self._sources if not self._is_itself(source)]
        if strangers:
            vacated = {source.name for source in strangers}
            lost = [entry for entry in self._ledger.values() if entry.name in vacated or self._is_gone(entry)]
            finder = _Finder(lost)
            strangers = [source for source in strangers if not self._adopts(source, finder)]
            for source in strangers:
                self._read_anew(source, finder)
        for entry in list(self._ledger.values()) if prune else ():
            if entry.name != STDIN and self._is_gone(entry):
                self._changes.dropped.add(self._ledger.pop(entry.id).id)
                self._changes.touched = True
        return self._changes

    def _is_gone(self, entry: Entry) -> bool:
        if entry.displaced or entry.name in self._listed:
            return entry.displaced
        return (
            entry.name.startswith(self._url_roots) if is_url(entry.name) else not os.path.exists(entry.name)
        )

    def _is_itself(self, source: Source) -> bool:
        """Say whether a file still begins with what was read under its name, and plan its rest."""
        entry = self._by_name.get(source.name)
        if entry is None or entry.segments is None:
            return False
        if not entry.appendable and entry.recognised and _has_journal(source):
            return False
        same_status = (entry.size, entry.modified_ns) == (source.size, source.modified_ns)
        if same_status and not source.is_copy and entry.reading == self._reading:
            return True
        try:
            return self._continues(entry, source)
        except OSError as error:
            # Going on would replace its conversations with nothing.
            raise SourceError(
                f"Cannot read {source.name}, so the store was left as it was: {error}"
            ) from error

    def _continues(self, entry: Entry, source: Source) -> bool:
        if not entry.segments:
            return False
        with open_stream(source.location) as stream:
            if any(checksum(stream, segment[0]) != segment for segment in entry.segments):
                return False
            has_more = bool(stream.read(1))
        if entry.reading != self._reading or (has_more and not entry.appendable):
            self._read(entry, source)
            return True
        self._follow(entry, source)
        if has_more or (entry.appendable and entry.problems):
            self._changes.pieces.append(Piece(replace(source, id=entry.id), entry.end, layout=Layout.LINES))
        return True

    def _adopts(self, source: Source, finder: "_Finder") -> bool:
        """Say whether a file is one that was read under another name."""
        try:
            entry = next((one for one in finder.candidates(source) if self._continues(one, source)), None)
        except (OSError, ValueError):
            return False
        if entry is not None:
            finder.remove(entry)
        return entry is not None

    def _read_anew(self, source: Source, finder: "_Finder") -> None:
        entry = self._by_name.get(source.name)
        if entry is not None and entry.appendable and not source.is_copy:
            # Rotation may have moved it out of what was asked for, and that is no rewrite.
            for sibling in self._namesakes(source.location):
                is_unknown = sibling not in self._listed and sibling not in self._by_name
                if is_unknown and self._adopts(local_source(sibling, sibling), finder):
                    self._listed.add(sibling)
            entry = self._by_name.get(source.name)
        if entry is None or source.name == STDIN:
            entry = self._ledger[self._next_id] = Entry(self._next_id, source.name)
            self._next_id += 1
        finder.remove(entry)
        self._read(entry, source)

    def _namesakes(self, location: str) -> Iterator[str]:
        """Yield the files whose names start as this one's does. Each folder is listed once."""
        folder, stem = os.path.dirname(location), os.path.splitext(location)[0]
        if folder not in self._folders:
            self._folders[folder] = sorted(
                glob.glob(os.path.join(glob.escape(folder), "*"), include_hidden=True)
            )
        files = self._folders[folder]
        for place in range(bisect_left(files, stem), len(files)):
            if not files[place].startswith(stem):
                return
            yield files[place]

    def _read(self, entry: Entry, source: Source) -> None:
        if entry.recognised:
            self._changes.dropped.add(entry.id)
        self._follow(entry, source)
        entry.forget()
        self._changes.pieces.append(Piece(replace(source, id=entry.id)))

    def _follow(self, entry: Entry, source: Source) -> None:
        if entry.name != source.name:
            self._changes.renamed.add(entry.id)
            if self._by_name.get(entry.name) is entry:
                del self._by_name[entry.name]
        if (holder := self._by_name.get(source.name)) not in (None, entry):
            assert holder is not None
            holder.displaced = True
        self._by_name[source.name] = entry
        entry.name, entry.size, entry.modified_ns = source.name, source.size, source.modified_ns
        entry.reading, entry.displaced = self._reading, False
        self._changes.touched = True


def _has_journal(source: Source) -> bool:
    """A live SQLite database changes in its journal, not in its own file."""
    # JSON files come by the hundred thousand, and are never databases, so no call is spent on them.
    return not source.name.endswith(".json") and os.path.exists(f"{source.location}-wal")


class _Finder:
    """Entries that have lost their file, found by how the file opened."""

    def __init__(self, entries: list[Entry]) -> None:
        self._by_opening: dict[Segment, dict[int, Entry]] = defaultdict(dict)
        self._openings: dict[int, Segment] = {}
        for entry in entries:
            if entry.segments and entry.recognised:
                self._by_opening[entry.segments[0]][entry.id] = entry
                self._openings[entry.id] = entry.segments[0]
        self._lengths = {length for length, _ in self._by_opening}

    def candidates(self, source: Source) -> list[Entry]:
        """Return the entries that opened as this file does, the longest first."""
        if not self._openings:
            return []
        with open_stream(source.location) as stream:
            opening = stream.read(OPENING_BYTES)
        found: list[Entry] = []
        digest, length = xxh3_64(), 0
        # A short file that has since grown ended at a line's end, or just before it.
        for line in opening.splitlines(keepends=True):
            text = line.rstrip(b"\r\n")
            for chunk in (text, line[len(text) :]):
                digest.update(chunk)
                length += len(chunk)
                if chunk and length in self._lengths:
                    found += self._by_opening.get((length, digest.intdigest()), {}).values()
        return sorted(found, key=lambda entry: -entry.end)

    def remove(self, entry: Entry) -> None:
        """Forget an entry whose file is settled."""
        if opening := self._openings.pop(entry.id, None):
            del self._by_opening[opening][entry.id]
