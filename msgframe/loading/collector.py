"""Gather conversations as they are read, and write them out as parts."""

import polars as pl
from xxhash import xxh3_64_intdigest

from msgframe.frames.assemble import KEY
from msgframe.frames.batch import Batch
from msgframe.frames.block import Detail
from msgframe.jsontext import dump
from msgframe.loading.parts import RECORD_SCHEMA, Part, Sink, conversation_frames, keys_of, new_number
from msgframe.loading.records import RawRecord
from msgframe.rows import Conversation, Fragment
from msgframe.tokenizer import Encoding

_SETTLE_BYTES = 2**20
# Each part costs several milliseconds, and one with no text takes little memory.
_PART_BYTES, _TEXT_FREE_PART_BYTES = 48 * 2**20, 128 * 2**20
_COST_OF_A_RECORD = 64


class Collector:
    """Holds whole conversations or fragments, not both, in bounded memory.

    Each comes with the record that it was found in. `keep` holds on to a record's bytes, not just its place.
    """

    def __init__(self, sink: Sink, encoding: Encoding | None, detail: Detail, names: dict[int, str]) -> None:
        self._sink, self._encoding, self._detail, self._names = sink, encoding, detail, names
        self._keeps_records = detail is Detail.FULL
        self._last_origin: tuple[int, int, str] | None = None
        self._parts: list[Part] = []
        self._start_part()

    def _start_part(self) -> None:
        self._batch = Batch(self._encoding, self._detail)
        self._records: list[tuple[int, int, int, int, int, bytes | None]] = []
        self._weight, self._settle_at = 0, _SETTLE_BYTES

    def add_whole(self, found: list[tuple[Conversation, RawRecord]], source_id: int, keep: bool) -> None:
        """Add whole conversations."""
        first = len(self._batch)
        self._batch.add_whole([one for one, _ in found], source_id, [record[0] for _, record in found])
        for place, (conversation, record) in enumerate(found, first):
            self._add_original(place, conversation, source_id, record, keep)
        self._settle()

    def add_fragments(self, found: list[tuple[Fragment, RawRecord]], source_id: int, keep: bool) -> None:
        """Add fragments."""
        for fragment, record in found:
            place = self._batch.add_fragment(fragment, source_id, record[0])
            # One record may give several fragments of a conversation, and is its original only once.
            origin = (source_id, record[0], fragment.group)
            if origin != self._last_origin or fragment.original is not None:
                self._add_original(place, fragment, source_id, record, keep)
            self._last_origin = origin
        self._settle()

    def _add_original(
        self, place: int, one: Conversation, source_id: int, record: RawRecord, keep: bool
    ) -> None:
        offset, _, data = record
        if one.original is not None:
            data, keep, one.original = dump(one.original), True, None
        self._weight += len(data) + _COST_OF_A_RECORD
        if self._keeps_records:
            held = data if keep else None
            self._records.append((place, source_id, offset, len(data), xxh3_64_intdigest(data), held))

    def _settle(self) -> None:
        if self._weight > (_PART_BYTES if self._keeps_records else _TEXT_FREE_PART_BYTES):
            self._close_part()
        elif self._weight > self._settle_at:
            self._batch.settle()
            self._settle_at = self._weight + _SETTLE_BYTES

    def finish(self) -> list[Part]:
        """Write what is left, and return all the parts."""
        if len(self._batch):
            self._close_part()
        return self._parts

    def _close_part(self) -> None:
        block, number = self._batch.build(), new_number()
        if "group" in block.heads.columns:
            keys = keys_of(number, pl.int_range(len(block.heads), eager=True))
            frames = {"heads": block.heads.with_columns(keys), "rows": block.rows, "calls": block.calls}
        else:
            frames = conversation_frames(block, number, self._names, self._detail)
        if self._keeps_records:
            records = pl.DataFrame(
                list(zip(*self._records, strict=True)) or None, RECORD_SCHEMA, orient="col"
            )
            frames["records"] = records.with_columns(keys_of(number, records[KEY]))
        self._parts.append(self._sink.part(number, frames, self._weight))
        self._start_part()
