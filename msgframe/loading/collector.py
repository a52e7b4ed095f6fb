"""Gather conversations as they are read, and write them out as parts."""

import polars as pl
from xxhash import xxh3_64_intdigest

from msgframe.frames.assemble import KEY
from msgframe.frames.batch import Batch, Detail
from msgframe.jsontext import dump
from msgframe.loading.parts import RECORD_SCHEMA, Part, Sink, conversation_frames, keys_of, new_number
from msgframe.rows import Conversation, Fragment
from msgframe.tokenizer import Encoding

_SETTLE_BYTES = 2**20
_PART_BYTES = 48 * 2**20


class Collector:
    """Holds whole conversations or fragments, not both, in bounded memory."""

    def __init__(self, sink: Sink, encoding: Encoding | None, detail: Detail, names: dict[int, str]) -> None:
        self._sink, self._encoding, self._detail, self._names = sink, encoding, detail, names
        self._keeps_records = detail is Detail.FULL
        self._last_record: tuple[int, int, str] | None = None
        self._parts: list[Part] = []
        self._start_part()

    def _start_part(self) -> None:
        self._batch = Batch(self._encoding, self._detail)
        self._records: list[tuple[int, int, int, int, int, bytes | None]] = []
        self._weight, self._settle_at = 0, _SETTLE_BYTES

    def add(self, conversation: Conversation, source_id: int, offset: int, data: bytes, keep: bool) -> None:
        """Add what was found in a record. `keep` holds on to the record's bytes, not just its place."""
        self._batch.add(conversation, source_id, offset)
        if conversation.original is not None:
            data, keep, conversation.original = dump(conversation.original), True, None
        elif isinstance(conversation, Fragment):
            # One record may give several fragments of a conversation, and is its original only once.
            if (record := (source_id, offset, conversation.group)) == self._last_record:
                return
            self._last_record = record
        if self._keeps_records:
            checksum = xxh3_64_intdigest(data)
            self._records.append(
                (len(self._batch) - 1, source_id, offset, len(data), checksum, data if keep else None)
            )
        self._weight += len(data) + 64
        if self._weight > self._settle_at:
            self._batch.settle()
            self._settle_at = self._weight + _SETTLE_BYTES
            if self._weight > _PART_BYTES:
                self._close_part()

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
