"""Whose results are worth trimming?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CLOSES_CONVERSATION, EXAMPLES, ROWS, Groups, ratio, total
from msgframe.frames.assemble import KEY


def context_cost(frames: Frames, by: By = None) -> pl.DataFrame:
    """Return a row for each tool: its results' tokens, times the later model calls that read them."""
    groups = Groups(frames, by, "tool_results", always=["tool_name"])
    replies = (pl.col("role") == "assistant").cast(pl.Int64).cum_sum()
    later = (
        frames.scan("messages")
        .select(
            KEY,
            "message_index",
            is_result=pl.col("role") == "tool",
            reads=pl.when(CLOSES_CONVERSATION).then(replies).backward_fill() - replies,
        )
        .filter("is_result")
    )
    tokens, context = pl.col("result_tokens"), pl.col("context_tokens")
    table = (
        groups.rows()
        .join(later, on=[KEY, "message_index"], maintain_order="left")
        .with_columns(context_tokens=tokens * pl.col("reads"))
        .sort(context, descending=True, maintain_order=True)
        .group_by(*groups.keys, "tool_name")
        .agg(
            results=ROWS,
            result_tokens=total(tokens),
            reads=pl.col("reads").sum(),
            context_tokens=total(context),
            examples=EXAMPLES,
        )
        .select(
            pl.exclude("examples"),
            ratio(context, context.sum().over(groups.keys) if groups.keys else context.sum()).alias("share"),
            "examples",
        )
    )
    return groups.table(table, -context, -pl.col("reads"), "tool_name")
