"""What happened in each turn?"""

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import ROWS, total
from msgframe.frames.assemble import KEY, TURN_ROLES


def _said_by(role: str) -> pl.Expr:
    return pl.col("content").filter(pl.col("role") == role).drop_nulls()


def _joined(column: str) -> pl.Expr:
    return pl.when(pl.col(column).list.len() > 0).then(pl.col(column).list.join("\n")).alias(column)


def timeline(frames: Frames) -> pl.LazyFrame:
    """Return a row for each turn."""
    texts = {"system_context": "system", "user_content": "user", "assistant_content": "assistant"}
    turns = (
        frames.scan("messages")
        .group_by(KEY, "turn", maintain_order=True)
        .agg(
            pl.col("conversation_id").first(),
            **{column: _said_by(role) for column, role in texts.items()},
            started_at=pl.col("created_at").min(),
            messages=ROWS,
            token_count=total(pl.col("token_count")),
            is_turn=pl.col("role").is_in(TURN_ROLES).any(),
        )
        .filter("is_turn")
    )
    calls = (
        frames.scan("tool_calls")
        .group_by(KEY, "turn")
        .agg(tools="tool_name", errors=pl.col("is_error").sum())
    )
    return turns.join(calls, on=[KEY, "turn"], how="left", maintain_order="left").select(
        "conversation_id",
        "turn",
        *map(_joined, texts),
        pl.col("tools").fill_null([]),
        pl.col("tools").list.len().fill_null(0).cast(pl.Int64).alias("tool_calls"),
        pl.col("errors").fill_null(0).cast(pl.Int64),
        "messages",
        "token_count",
        "started_at",
    )
