"""Where do billed tokens and money go?"""

from datetime import UTC, datetime

import polars as pl

from msgframe.analysis.fields import PERIODS, By, names_of
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CONVERSATIONS, EXAMPLES, ROWS, Groups, ratio, total
from msgframe.analysis.prices import UNPRICED, Prices, check_prices, cost_of
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import BILLED

NO_MODEL = "(not logged)"

IS_BILLED = pl.col("input_tokens").is_not_null() | pl.col("output_tokens").is_not_null()
_COST, _UNPRICED_REQUESTS = pl.col("cost"), pl.col("unpriced_requests")
_SUMS = [total(pl.col(name)).alias(name) for name in BILLED]


def usage(frames: Frames, by: By = "model", prices: Prices | None = None) -> pl.DataFrame:
    """Return billed tokens and dollars for each value of `by`: periods in order, else the costliest first."""
    prices = {} if prices is None else prices
    check_prices(prices)
    groups = Groups(frames, by, "messages")
    conversations = (
        frames.scan("conversations")
        .select(KEY, "conversation_id", "started_at", usual_model="model")
        .with_row_index("place")
        .collect()
        .lazy()
    )
    requests = (
        groups.rows(IS_BILLED)
        .join(conversations.drop("conversation_id"), on=KEY)
        .select(
            *groups.keys,
            "place",
            *BILLED,
            model=pl.coalesce("model", "usual_model"),
            created_at=pl.coalesce("created_at", "started_at", pl.lit(datetime.now(UTC))),
        )
        .collect()
    )
    costs = [
        _by_conversation(rows, groups.keys, model, cost_of(model, prices))
        for (model,), rows in requests.partition_by("model", as_dict=True).items()
    ]
    cached = total(pl.col("cache_read_tokens"))
    table = (
        pl.concat(costs or [_by_conversation(requests, groups.keys, None, UNPRICED)])
        .join(conversations, on="place")
        .sort(-_COST.round(12), -pl.col("input_tokens"), "place", "model", nulls_last=True)
        .group_by(*groups.keys, whole=pl.col("place").is_not_null())
        .agg(
            pl.col("requests").sum(),
            CONVERSATIONS.alias("conversations"),
            *_SUMS,
            cache_hit_rate=ratio(cached, pl.col("input_tokens").sum()),
            cost=pl.when(_UNPRICED_REQUESTS.sum() == 0).then(_dollars(_COST)),
            known_cost=_dollars(_COST),
            unpriced_requests=_UNPRICED_REQUESTS.sum(),
            unpriced_models=pl.col("model").filter(_UNPRICED_REQUESTS > 0).unique().sort(),
            examples=EXAMPLES,
        )
        .drop("whole")
    )
    periods = [key for key, name in zip(groups.keys, names_of(by), strict=True) if name in PERIODS]
    return groups.table(table, *periods, -pl.col("known_cost"), -pl.col("input_tokens"))


def _dollars(costs: pl.Expr) -> pl.Expr:
    # Rounding hides the last bits, which depend on the order in which threads add.
    return total(costs).round(10)


def _by_conversation(
    requests: pl.DataFrame, keys: list[str], model: str | None, cost: pl.Expr
) -> pl.LazyFrame:
    return (
        requests.lazy()
        .with_columns(cost=cost)
        .group_by(*keys, "place")
        .agg(*_SUMS, requests=ROWS, cost=total(_COST), unpriced_requests=_COST.null_count().cast(pl.Int64))
        .with_columns(model=pl.lit(model or NO_MODEL))
    )
