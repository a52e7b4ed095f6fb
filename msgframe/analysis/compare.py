"""Did a change make it worse?"""

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import ROWS
from msgframe.analysis.intervals import SIDES, summary, with_interval
from msgframe.frames.assemble import KEY

ALL_TOOLS = "(all tools)"
CALLS, ERROR_RATE, RESULT_TOKENS = "calls_per_conversation", "error_rate", "result_tokens"

_ALPHA = 0.05
_FEWEST_TO_FLAG = 5
_FEWEST_FAILING = 3
_METRIC, _TOOL = pl.col("metric"), pl.col("tool_name")


def compare(before: Frames, after: Frames) -> pl.DataFrame:
    """Return a row for each tool and metric: both sides, their difference and whether it beats chance."""
    sizes = [frames.scan("conversations").select(pl.len()).collect().item() for frames in (before, after)]
    uses = [_uses(frames) if all(sizes) else _uses(frames).clear() for frames in (before, after)]
    tools = pl.concat(side.select(_TOOL.unique()) for side in uses).unique()
    old, new = (
        _measures(used, tools, size, side) for side, used, size in zip(SIDES, uses, sizes, strict=True)
    )
    table = old.join(new, on=["tool_name", "metric"], how="full", coalesce=True).collect()
    table = table.filter((_TOOL != ALL_TOOLS) | (_METRIC != RESULT_TOKENS))

    table = with_interval(table, _ALPHA, _METRIC == ERROR_RATE).with_columns(_flags(table))
    difference, flagged = pl.col("value_after") - pl.col("value_before"), pl.col("flagged")
    used_before, used_after = (pl.col(f"conversations_{side}").fill_null(0) for side in SIDES)
    change = (
        pl.when((_METRIC == CALLS) & (used_before == 0))
        .then(pl.lit("new"))
        .when((_METRIC == CALLS) & (used_after == 0))
        .then(pl.lit("gone"))
        .when(flagged)
        .then(pl.when(difference > 0).then(pl.lit("up")).otherwise(pl.lit("down")))
    )
    return table.select(
        "tool_name",
        "metric",
        before="value_before",
        after="value_after",
        difference=difference,
        low="low",
        high="high",
        change=change,
        flagged=flagged,
        regression=flagged & (difference > 0) & (_METRIC != CALLS),
        conversations_before=used_before,
        conversations_after=used_after,
        examples=pl.coalesce("examples_after", "examples_before").fill_null([]),
    ).sort(~pl.col("regression"), pl.col("change").is_null(), "tool_name", "metric")


def _flags(table: pl.DataFrame) -> pl.Series:
    """Test the rows that have enough conversations, sharing the 5% among them (Bonferroni)."""
    units = pl.min_horizontal(pl.col(f"units_{side}").fill_null(0) for side in SIDES)
    failing = pl.col("adding_before") + pl.col("adding_after")
    testable = (units >= _FEWEST_TO_FLAG) & ((_METRIC != ERROR_RATE) | (failing >= _FEWEST_FAILING))
    strict = with_interval(table, _ALPHA / max(len(table.filter(testable)), 1), _METRIC == ERROR_RATE)
    beyond_rounding = (pl.col("low") > 1e-9) | (pl.col("high") < -1e-9)
    return strict.select(flagged=(testable & beyond_rounding).fill_null(False)).to_series()


def _uses(frames: Frames) -> pl.DataFrame:
    """Sum up each conversation's use of each tool, and of all tools together."""
    calls = frames.scan("tool_calls")
    tokens = pl.col("result_tokens")
    sums = (
        calls.group_by(KEY, "tool_name", maintain_order=True)
        .agg(
            pl.col("conversation_id").first(),
            calls=pl.len(),
            errors=pl.col("is_error").sum(),
            results=tokens.count(),
            tokens=tokens.sum(),
        )
        .with_columns(pl.col("calls", "errors", "results", "tokens").cast(pl.Float64))
        .collect()
    )
    together = sums.group_by(KEY, maintain_order=True).agg(
        pl.lit(ALL_TOOLS).alias("tool_name"),
        pl.col("conversation_id").first(),
        pl.col("calls", "errors", "results", "tokens").sum(),
    )
    return pl.concat([sums, together])


def _measures(uses: pl.DataFrame, tools: pl.DataFrame, conversations: int, side: str) -> pl.LazyFrame:
    """Return a side's summary of each tool and metric."""
    used = uses.lazy()
    metrics = [
        _calls_per_conversation(used, tools, conversations),
        _ratio(used, ERROR_RATE, pl.col("errors"), pl.col("calls")),
        _ratio(used, RESULT_TOKENS, pl.col("tokens"), pl.col("results")),
    ]
    measures = pl.concat(metrics, how="diagonal")
    return measures.select("tool_name", "metric", pl.exclude("tool_name", "metric").name.suffix(f"_{side}"))


def _examples(amount: pl.Expr) -> pl.Expr:
    """Name the conversations that add the most."""
    adding = pl.when(amount > 0).then("conversation_id")
    return adding.sort_by(amount, descending=True, maintain_order=True).head(3).drop_nulls()


def _ratio(uses: pl.LazyFrame, metric: str, amount: pl.Expr, size: pl.Expr) -> pl.LazyFrame:
    return (
        uses.filter(size > 0)
        .group_by("tool_name")
        .agg(
            metric=pl.lit(metric),
            **summary(amount, size),
            conversations=ROWS,
            examples=_examples(amount),
        )
    )


def _calls_per_conversation(uses: pl.LazyFrame, tools: pl.DataFrame, conversations: int) -> pl.LazyFrame:
    """Conversations that never call a tool count as zeros, without a row each."""
    calls = pl.col("calls")
    sums = uses.group_by("tool_name").agg(
        calls.sum(), squares=(calls**2).sum(), conversations=ROWS, examples=_examples(calls)
    )
    mean = calls.fill_null(0) / conversations
    spread = (pl.col("squares").fill_null(0) / conversations - mean**2).clip(0)
    return (
        tools.lazy()
        .join(sums, on="tool_name", how="left")
        .select(
            "tool_name",
            "conversations",
            "examples",
            metric=pl.lit(CALLS),
            value=mean,
            variance=spread / (conversations - 1),
            units=pl.lit(float(conversations)),
        )
    )
