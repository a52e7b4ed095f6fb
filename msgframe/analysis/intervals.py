"""Intervals for the difference between two ratios of sums, when conversations are what was sampled.

Each side is summed up by `summary`; `with_interval` reads those columns with `_before` and `_after` appended.
"""

from statistics import NormalDist

import polars as pl

SIDES = ("before", "after")


def summary(amount: pl.Expr, size: pl.Expr) -> dict[str, pl.Expr]:
    """Aggregate conversations into `sum(amount) / sum(size)` and its jackknife variance."""
    value, units = amount.sum() / size.sum(), pl.len().cast(pl.Float64)
    shift_without = (amount - value * size) / (size.sum() - size)
    return {
        "value": value,
        "variance": (shift_without**2).sum() * (units - 1) / units,
        "units": units,
        "size": size.sum(),
        "cluster_size": (size**2).sum() / size.sum(),
        "adding": (amount > 0).sum(),
        "rarer_outcome": pl.min_horizontal((amount > 0).sum(), (amount < size).sum()),
    }


def _both(name: str) -> tuple[pl.Expr, pl.Expr]:
    return pl.col(f"{name}_before").cast(pl.Float64), pl.col(f"{name}_after").cast(pl.Float64)


def with_interval(table: pl.DataFrame, alpha: float, is_rate: pl.Expr) -> pl.DataFrame:
    """Add `low` and `high` for after minus before. They are null with fewer than two conversations a side."""
    z = NormalDist().inv_cdf(1 - alpha / 2)
    (before, after), (n1, n2) = _both("value"), _both("units")
    steps = table.with_columns(
        margin=_welch_margin(z), **{f"spread_{side}": _spread(z, side) for side in SIDES}
    )
    (below1, above1), (below2, above2) = map(_wilson_margins, _both("value"), _both("spread"))

    def margin(first: pl.Expr, second: pl.Expr) -> pl.Expr:
        # Newcombe's rule for rates, which holds at 0% and 100%.
        chosen = pl.when(is_rate).then((first**2 + second**2).sqrt()).otherwise("margin")
        return pl.when(n1 > 1, n2 > 1).then(chosen)

    low, high = after - before - margin(below2, above1), after - before + margin(above2, below1)
    return table.with_columns(steps.select(low=low, high=high))


def _student(z: float, freedom: pl.Expr) -> pl.Expr:
    """Turn a normal quantile into Student's, by Wallace's approximation. It errs wide."""
    normal = z * (1 + 2 / (8 * freedom + 1))
    return (freedom * ((normal**2 / freedom).exp() - 1)).sqrt()


def _welch_margin(z: float) -> pl.Expr:
    """Use the pooled variance if it is larger: a small side that lacks a rare, large value looks certain."""
    (v1, v2), (n1, n2) = _both("variance"), _both("units")
    pooled = (v1 * n1 * (n1 - 1) + v2 * n2 * (n2 - 1)) / (n1 + n2 - 2) * (1 / n1 + 1 / n2)
    freedom = pl.when(v1 + v2 > 0).then((v1 + v2) ** 2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1))).otherwise(1)
    return _student(z, freedom) * pl.max_horizontal(v1 + v2, pooled).sqrt()


def _spread(z: float, side: str) -> pl.Expr:
    """Return the squared quantile over the number of independent calls that a side is worth."""
    rate, variance, units, size, cluster_size, evidence = (
        pl.col(f"{name}_{side}").cast(pl.Float64)
        for name in ("value", "variance", "units", "size", "cluster_size", "rarer_outcome")
    )
    measured = pl.when(evidence > 0).then(variance * size / (rate * (1 - rate))).otherwise(1).clip(1)
    # Few failures say little about how they bunch, so lean towards a conversation's calls failing together.
    design_effect = (evidence * measured + cluster_size) / (evidence + 1)
    return _student(z, units - 1) ** 2 * design_effect / size


def _wilson_margins(rate: pl.Expr, spread: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    shift = (0.5 - rate) * spread / (1 + spread)
    half = (spread * rate * (1 - rate) + spread**2 / 4).sqrt() / (1 + spread)
    return half - shift, half + shift
