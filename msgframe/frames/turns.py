"""Number the turns of many conversations in one pass.

A user message opens a turn. So does an assistant message that follows a finished answer: one that had
text and called no tool. Everything else stays in the turn where it occurs.
"""

import polars as pl

_PLACE = pl.int_range(1, pl.len() + 1, dtype=pl.UInt32)
_USER, _ASSISTANT = pl.col("is_user"), pl.col("is_assistant")


def _latest(condition: pl.Expr) -> pl.Expr:
    """The place of the latest earlier row that meets the condition, or 0."""
    return (_PLACE * condition).cum_max().shift(fill_value=0)


_STEPS = [
    {"is_user": pl.col("role") == "user", "is_assistant": pl.col("role") == "assistant"},
    {"last_speaker": _latest(_USER | _ASSISTANT)},
    {
        "opens_anyway": _USER | (_ASSISTANT & (pl.col("last_speaker") < _PLACE - pl.col("message_index"))),
        "follows_answer": _ASSISTANT
        & (_latest(_ASSISTANT & (pl.col("calls") == 0)) == pl.col("last_speaker")),
    },
    {
        "opens": pl.col("opens_anyway")
        | pl.col("follows_answer")
        & (
            _latest(_ASSISTANT & pl.col("has_content"))
            >= _latest(pl.col("opens_anyway") | pl.col("follows_answer"))
        )
    },
    {"opened": pl.col("opens").cum_sum().cast(pl.Int64)},
]
_EARLIER = ((pl.col("opened") - pl.col("opens")) * (pl.col("message_index") == 0)).cum_max()
_TURN = (pl.col("opened") - _EARLIER - 1).clip(lower_bound=0).alias("turn")


def number_turns(rows: pl.DataFrame) -> pl.Series:
    """Return each row's turn, given `role`, `message_index`, `calls` and `has_content` in logged order."""
    plan = rows.lazy()
    for step in _STEPS:
        plan = plan.with_columns(**step)
    return plan.select(_TURN).collect(engine="in-memory").to_series()
