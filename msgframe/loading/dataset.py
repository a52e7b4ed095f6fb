"""Loaded logs: their frames, and the way back to their records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter

import polars as pl
from xxhash import xxh3_64_intdigest

from msgframe.errors import SourceError
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import SCHEMAS, FrameName
from msgframe.loading.options import Options
from msgframe.loading.parts import PRIVATE_COLUMNS, SLOT_BITS, Part, scan_parts
from msgframe.loading.scratch import Scratch
from msgframe.loading.sources import Source
from msgframe.loading.streams import open_stream, skip

FrameStep = Callable[[FrameName, pl.LazyFrame], pl.LazyFrame]
RecordStep = Callable[[list[bytes]], list[bytes]]

_CONVERSATIONS_AT_ONCE = 2000


@dataclass(frozen=True)
class Dataset:
    """Parts, and the steps that narrow or change them on the way out."""

    parts: Callable[[], list[Part]]
    """Asked at each scan, because a store may have moved its files."""
    problems: pl.DataFrame
    options: Options
    sources: dict[int, Source] = field(default_factory=dict)
    store: str | None = None
    """The store's folder, if that is where the parts are."""
    scratch: Scratch = field(default_factory=Scratch)
    frame_steps: tuple[FrameStep, ...] = ()
    record_steps: tuple[RecordStep, ...] = ()

    def scan(self, name: FrameName) -> pl.LazyFrame:
        """Return a frame lazily: its published columns, then `conversation_key` and other private ones."""
        if name == "problems":
            frame = self.problems.lazy()
        elif parts := [part for part in self.parts() if name in part.frames]:
            frame = scan_parts(parts, name)
        else:
            private = PRIVATE_COLUMNS if name == "conversations" else {KEY: pl.UInt64}
            frame = pl.LazyFrame(schema={**SCHEMAS[name], **private})
        for step in self.frame_steps:
            frame = step(name, frame)
        return frame

    def changed(self, frames: FrameStep, records: RecordStep | None = None) -> "Dataset":
        """Return a view whose frames, and whose records if asked, pass through one more step."""
        record_steps = self.record_steps if records is None else (*self.record_steps, records)
        return replace(self, frame_steps=(*self.frame_steps, frames), record_steps=record_steps)

    def only(self, keys: pl.Series) -> "Dataset":
        """Return a view of the conversations with these keys."""
        numbers = set(keys // 2**SLOT_BITS)
        wanted = pl.col(KEY).is_in(keys.implode())

        def parts() -> list[Part]:
            return [part for part in self.parts() if part.number in numbers or part.holds_fragments]

        narrowed = replace(self, parts=parts)
        return narrowed.changed(lambda name, frame: frame if name == "problems" else frame.filter(wanted))

    def records(self) -> Iterator[bytes]:
        """Yield the JSON records that held the conversations, in the conversations' order."""
        heads = (
            self.scan("conversations")
            .select(pl.coalesce("members", pl.concat_list(KEY)).alias(KEY))
            .collect()
        )
        for some in heads.iter_slices(_CONVERSATIONS_AT_ONCE):
            wanted = some.explode(KEY)
            numbers = set(wanted[KEY] // 2**SLOT_BITS)
            held = scan_parts([part for part in self.parts() if part.number in numbers], "records")
            found = held.filter(pl.col(KEY).is_in(wanted[KEY].implode())).collect()
            ordered = wanted.join(found, on=KEY, maintain_order="left_right").drop(KEY)
            fetched = self._fetch(ordered)
            for step in self.record_steps:
                fetched = step(fetched)
            yield from fetched

    def _fetch(self, records: pl.DataFrame) -> list[bytes]:
        """Return the bytes of records, reading each file once and forwards, as compression requires."""
        fetched: list[bytes] = records["data"].to_list()
        places = records.with_row_index().filter(pl.col("data").is_null()).sort("source_id", "offset")
        for source_id, spans in groupby(places.drop("data").iter_rows(), itemgetter(1)):
            source = self.sources[source_id]
            gone = f"{source.name} has changed since it was read. Read it again, or ingest it into a store."
            try:
                with open_stream(source.location) as stream:
                    place, data = 0, b""
                    for index, _, offset, length, checksum in spans:
                        if offset >= place:
                            skip(stream, offset - place)
                            place, data = offset + length, stream.read(length)
                        if xxh3_64_intdigest(data) != checksum:
                            raise SourceError(gone)
                        fetched[index] = data
            except OSError as error:
                raise SourceError(gone) from error
        return fetched
