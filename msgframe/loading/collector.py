"""Gather conversations as they are read, and write them out as parts."""

import polars as pl
from xxhash import xxh3_64_intdigest

from msgframe.frames.assemble import KEY
from msgframe.frames.batch import Batch, Block, Detail
from msgframe.jsontext import dump
from msgframe.loading.parts import RECORD_SCHEMA, Part, Sink, conversation_frames, keys_of, new_number
from msgframe.rows import Conversation
from msgframe.tokenizer import Encoding

_BATCH_BYTES = 2**21
_PART_BYTES = 48 * 2**20


class Collector:
    """Holds whole conversations or fragments, not both, in bounded memory."""

    def __init__(self, sink: Sink, encoding: Encoding | None, detail: Detail, names: dict[int, str]) -> None:
        self._sink, self._encoding, self._detail, self._names = sink, encoding, detail, names
        self._batch = Batch(encoding, detail)
        self._blocks: list[Block] = []
        self._records: list[tuple[int, int, int, int, int, bytes | None]] = []
        self._last_record: tuple[int, int, object] | None = None
        self._heads = self._weight = self._batched_weight = 0
        self._parts: list[Part] = []

    def add(
        self, conversation: Conversation, source_id: int, offset: int, data: bytes, *, keep: bool
    ) -> None:
        """Add what was found in a record. `keep` holds on to the record's bytes, not just its place."""
        self._batch.add(conversation, source_id, offset)
        if conversation.original is not None:
            data, keep = dump(conversation.original), True
        # One record may give several fragments of a conversation, and is its original only once.
        record = (source_id, offset, conversation.original is None and getattr(conversation, "group", None))
        if record[2] and record == self._last_record:
            return
        self._last_record = record
        if self._detail is Detail.FULL:
            slot = self._heads + len(self._batch) - 1
            self._records.append(
                (slot, source_id, offset, len(data), xxh3_64_intdigest(data), data if keep else None)
            )
        self._weight += len(data) + 64
        if self._weight - self._batched_weight > _BATCH_BYTES:
            self._close_batch()
            if self._weight > _PART_BYTES:
                self._close_part()

    def finish(self) -> list[Part]:
        """Write what is left, and return all the parts."""
        self._close_batch()
        self._close_part()
        return self._parts

    def _close_batch(self) -> None:
        if len(self._batch):
            self._blocks.append(self._batch.build())
            self._heads += len(self._batch)
            self._batch, self._batched_weight = Batch(self._encoding, self._detail), self._weight

    def _close_part(self) -> None:
        if not self._blocks:
            return
        block, number = Block.concat(self._blocks), new_number()
        if "group" in block.heads.columns:
            keys = keys_of(number, pl.int_range(len(block.heads), eager=True))
            frames = {"heads": block.heads.with_columns(keys), "rows": block.rows, "calls": block.calls}
        else:
            names = pl.Series([self._names[source] for source in block.heads["source_id"]], dtype=pl.String)
            frames = conversation_frames(block, number, names, self._detail)
        if self._detail is Detail.FULL:
            records = pl.DataFrame(
                list(zip(*self._records, strict=True)) or None, RECORD_SCHEMA, orient="col"
            )
            frames["records"] = records.with_columns(keys_of(number, records[KEY]))
        self._parts.append(self._sink.part(number, frames, self._weight))
        self._blocks, self._records = [], []
        self._heads = self._weight = self._batched_weight = 0
