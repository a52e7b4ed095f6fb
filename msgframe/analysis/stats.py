"""How many messages and tokens, by role?"""

import polars as pl


def by_role(messages: pl.LazyFrame) -> pl.DataFrame:
    """Return `role`, `messages` and estimated `tokens`, in order of first appearance."""
    return (
        messages.group_by("role", maintain_order=True)
        .agg(messages=pl.len().cast(pl.Int64), tokens=pl.col("token_count").sum())
        .collect()
    )
