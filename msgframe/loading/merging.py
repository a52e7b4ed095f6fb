"""Merge the fragments of many parts, a bounded amount at a time."""

import polars as pl

from msgframe.frames import merge
from msgframe.frames.assemble import KEY
from msgframe.frames.block import Block, Detail
from msgframe.loading.parts import Part, Sink, conversation_frames, new_number

_CHUNK_BYTES = 64 * 2**20


class Merger:
    """Plans over all fragments, which needs no text, and then builds the conversations asked for."""

    def __init__(self, parts: list[Part], names: dict[int, str]) -> None:
        """`names` maps source ids to names, in path order."""
        self._parts, self._names = parts, names
        heads = pl.collect_all(part.scan("heads").select(merge.PLAN_HEAD_COLUMNS) for part in parts)
        rows = pl.collect_all(_plan_columns(part.scan("rows")) for part in parts)
        self._head_counts, self._row_counts = [len(frame) for frame in heads], [len(frame) for frame in rows]
        rank = pl.col("source_id").replace_strict(list(names), list(range(len(names))), return_dtype=pl.Int64)
        all_heads = pl.concat(heads).with_columns(source_rank=rank)
        self._first_rows = (all_heads["size"].cum_sum() - all_heads["size"]).alias("first_row")
        self.plan = merge.plan(all_heads, pl.concat(rows))

    def signatures(self) -> pl.DataFrame:
        """Return each `thread`'s `members` and a mark of the rows `kept` of each. Equal ones build alike."""
        within = self.plan.rows["row"] - self._first_rows.gather(self.plan.rows["head"])
        kept = self.plan.rows.with_columns(within=within.cast(pl.Int64) + 1).group_by("head")
        marks = kept.agg(kept=pl.col("within").sum() * 2**20 + pl.len())
        heads = self.plan.heads.join(marks, on="head", how="left", maintain_order="left")
        return heads.group_by("thread").agg(pl.col("kept").fill_null(0), members=KEY)

    def build(self, sink: Sink, detail: Detail, threads: pl.Series | None = None) -> list[Part]:
        """Build all conversations, or these ones."""
        heads, rows = self.plan.heads, self.plan.rows
        if threads is not None:
            wanted = pl.col("thread").is_in(threads.implode())
            heads, rows = heads.filter(wanted), rows.filter(wanted)
        weight = max(sum(part.weight for part in self._parts), 1)
        rows_a_chunk = max(sum(self._row_counts) * _CHUNK_BYTES // weight, 1)
        chunks = (
            heads.select(pl.col("thread").unique(maintain_order=True))
            .join(rows.group_by("thread").len(), on="thread", how="left", maintain_order="left")
            .select("thread", chunk=pl.col("len").fill_null(0).cum_sum() // rows_a_chunk)
        )
        head_chunks, row_chunks = (
            frame.join(chunks, on="thread", maintain_order="left").partition_by("chunk", as_dict=True)
            for frame in (heads, rows)
        )
        return [
            self._build(merge.Plan(some, row_chunks.get(chunk, rows.clear())), sink, detail)
            for chunk, some in head_chunks.items()
        ]

    def _build(self, plan: merge.Plan, sink: Sink, detail: Detail) -> Part:
        heads, rows = plan.heads["head"].sort(), plan.rows["row"].sort()
        blocks, first_head, first_row = [], 0, 0
        for part, head_count, row_count in zip(self._parts, self._head_counts, self._row_counts, strict=True):
            own_heads = (
                heads.filter(heads.is_between(first_head, first_head + head_count, "left")) - first_head
            )
            if not own_heads.is_empty():
                own_rows = rows.filter(rows.is_between(first_row, first_row + row_count, "left")) - first_row
                whole = Block(*pl.collect_all(part.scan(name) for name in ("heads", "rows", "calls")))
                blocks.append(merge.take(whole, own_heads, own_rows))
            first_head, first_row = first_head + head_count, first_row + row_count
        renumbered = merge.Plan(
            plan.heads.with_columns(pl.col("head").rank("ordinal") - 1),
            plan.rows.with_columns(pl.col("row").rank("ordinal") - 1),
        )
        block, number = merge.apply(renumbered, Block.concat(blocks)), new_number()
        return sink.part(number, conversation_frames(block, number, self._names, detail))


def _plan_columns(rows: pl.LazyFrame) -> pl.LazyFrame:
    present = rows.collect_schema()
    missing = {
        name: pl.lit(None, dtype) for name, dtype in merge.PLAN_ROW_COLUMNS.items() if name not in present
    }
    return rows.with_columns(**missing).select(*merge.PLAN_ROW_COLUMNS)
