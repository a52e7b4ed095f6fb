"""Merge fragments into conversations, across shards and files, counting each thing once.

`plan` decides from columns that hold no text; `apply` then builds any chosen conversations.
"""

from dataclasses import dataclass

import polars as pl

from msgframe.frames.assemble import KEY, owners
from msgframe.frames.block import Block
from msgframe.frames.histories import follow_histories
from msgframe.frames.schemas import BILLED, TIME

PLAN_ROW_COLUMNS = pl.Schema({"key": pl.UInt64(), "said": pl.UInt64(), "created_at": TIME})
PLAN_HEAD_COLUMNS = [
    KEY,
    "size",
    "source_id",
    "offset",
    "group",
    "order",
    "is_copy",
    "side",
    "replies",
    "response_id",
    "continues",
]


@dataclass
class Plan:
    """Which fragments and rows make up each conversation, both in final order.

    `heads` holds `thread` (the conversation), `head` (the fragment's row number) and its
    `conversation_key`; `rows` holds `thread`, `head` and `row`.
    """

    heads: pl.DataFrame
    rows: pl.DataFrame


def plan(heads: pl.DataFrame, rows: pl.DataFrame) -> Plan:
    """Plan the merge. `heads` also carries `source_rank`, its file's place in path order."""
    rows = rows.hstack([owners(heads["size"]).alias("head")]).with_row_index("row")
    times = rows.group_by("head").agg(first=pl.col("created_at").min(), last=pl.col("created_at").max())
    heads = (
        heads.with_row_index("head")
        .join(times, on="head", how="left")
        # A rotated file sorts after its successor by name, so files are arranged by time first.
        .with_columns(file_start=pl.col("first").min().over("group", "source_rank"))
        .with_columns(pl.when(pl.col("file_start").has_nulls().over("group").not_()).then("file_start"))
        .sort("order", "file_start", "source_rank", "offset", "head")
        .filter(pl.col("response_id").is_null() | pl.struct("group", "response_id").is_first_distinct())
    )
    heads = _thread(heads, rows).with_columns(thread_end=pl.col("last").max().over("thread"))
    heads = heads.with_row_index("rank")

    placed = rows.join(
        heads.select("head", "rank", "thread", "is_copy", "thread_end", "replies", "size", "era", "old_rows"),
        on="head",
        maintain_order="left",
    )
    resends = pl.col("replies").is_not_null()
    is_new = pl.col("key").is_null() | pl.col("is_reply")
    own_key = pl.col("key") ^ pl.col("thread") ^ pl.col("era").hash()
    is_new |= pl.when(resends).then(own_key).otherwise("key").is_first_distinct()
    if heads["old_rows"].max():
        # Of an altered history, only what the conversation has not yet seen is new, such as a summary.
        is_new &= ~pl.col("is_old") | (pl.col("said") ^ pl.col("thread")).is_first_distinct()
    kept = (
        placed.with_columns(from_end=pl.col("row").max().over("head") - pl.col("row"))
        .with_columns(
            is_reply=resends & (pl.col("from_end") < pl.col("replies")),
            is_old=pl.col("size") - pl.col("from_end") <= pl.col("old_rows"),
        )
        # A resumed or forked session outlives the one it copies, so the one that ends first keeps the row.
        .sort("is_copy", "thread_end", "rank", "row", nulls_last=True)
        .filter(is_new)
    )
    # A conversation that was nothing but copies is no conversation.
    live = pl.col("thread").is_in(kept["thread"].unique().implode())
    place = pl.col("source_rank") * 2**44 + pl.col("offset")
    heads = (
        heads.filter(live | (pl.col("size").sum().over("thread") == 0))
        .with_columns(first_place=place.min().over("thread"))
        .sort("first_place", "thread", "rank")
    )
    final = heads.select("head").with_row_index("final")
    ordered = kept.join(final, on="head").sort("final", "row")
    return Plan(heads.select("thread", "head", KEY), ordered.select("thread", "head", "row"))


def _thread(heads: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Add what `follow_histories` gives. A group is one thread, unless it holds sides or resent histories."""
    nth = (
        pl.when(pl.col("side").is_not_null()).then(pl.int_range(pl.len()).over("group", "side")).otherwise(0)
    )
    none = pl.lit(0, pl.UInt64)
    heads = heads.with_columns(thread=pl.col("group") + nth.cast(pl.UInt64), era=none, old_rows=none)
    resends = pl.col("replies").is_not_null()
    resent = pl.when(pl.col("continues").is_null()).then(pl.col("size") - pl.col("replies"))
    exchanges = heads.filter(resends).sort(resent, nulls_last=True, maintain_order=True)
    if exchanges.is_empty():
        return heads
    lists = rows.group_by("head").agg("key", "said")
    followed = follow_histories(exchanges.join(lists, on="head", how="left", maintain_order="left"))
    exchanges = exchanges.with_columns(followed).sort("era", maintain_order=True)
    return pl.concat([heads.filter(~resends), exchanges])


def apply(plan: Plan, fragments: Block) -> Block:
    """Build the planned conversations. The plan's `head` and `row` are row numbers in `fragments`."""
    order = plan.rows.select("thread", "row")
    joins_parts = "part_of" in fragments.rows.columns and fragments.rows["part_of"].is_not_null().any()
    if joins_parts:
        place = pl.col("index")
        first_part = pl.when(pl.col("part_of").is_not_null()).then(place.min().over("thread", "part_of"))
        order = order.with_columns(fragments.rows["part_of"].gather(order["row"])).with_row_index()
        order = order.select("thread", "row", message=first_part.otherwise(place)).sort(
            "message", maintain_order=True
        )
    taken = take(fragments, plan.heads["head"], order["row"])
    rows = taken.rows.hstack(order.drop("row"))
    if joins_parts:
        rows = _join_parts(rows)

    members = taken.heads.hstack([plan.heads["thread"]])
    described = [name for name in ("base_id", "format", "model", "started_at") if name in members.columns]
    metadata = pl.col("^metadata$")
    heads = members.group_by("thread", maintain_order=True).agg(
        pl.col(described).first(ignore_nulls=True),
        pl.col("source_id", "offset").first(),
        metadata.sort_by(metadata == "{}", maintain_order=True).first(),
        members=KEY,
    )
    sizes = rows.group_by("thread").len("size")
    heads = heads.join(sizes, on="thread", how="left", maintain_order="left")
    return Block(heads.with_columns(pl.col("size").fill_null(0)), rows.drop("thread"), taken.calls)


def take(block: Block, heads: pl.Series, rows: pl.Series) -> Block:
    """Return these heads and these rows, with the rows' calls."""
    counts = block.rows["calls"].cast(pl.Int64)
    own = counts.gather(rows)
    shift = (counts.cum_sum() - counts).gather(rows) - (own.cum_sum() - own)
    owner = owners(own)
    calls = block.calls[pl.int_range(len(owner), eager=True) + shift.gather(owner)]
    return Block(block.heads[heads], block.rows[rows], calls)


def _join_parts(rows: pl.DataFrame) -> pl.DataFrame:
    """Make one message of the rows that share a `message`."""
    rules = {
        "calls": pl.col("calls").sum(),
        "content_tokens": pl.col("content_tokens").sum(),
        "has_content": pl.col("has_content").any(),
        "model": pl.col("model").first(ignore_nulls=True),
        **{name: pl.col(name).last(ignore_nulls=True) for name in BILLED},
        **{name: pl.col(name).drop_nulls() for name in ("content", "reasoning")},
    }
    others = [name for name in rows.columns if name != "message"]
    split = pl.col("message").is_duplicated()
    joined = (
        rows.filter(split).group_by("message").agg(rules.get(name, pl.col(name).first()) for name in others)
    )
    joined = joined.with_columns(
        pl.when(pl.col(name).list.len() > 0).then(pl.col(name).list.join("\n")).alias(name)
        for name in ("content", "reasoning")
        if name in others
    )
    return pl.concat([rows.filter(~split), joined.select(rows.columns)]).sort("message").drop("message")
