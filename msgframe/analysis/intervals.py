"""Intervals for the difference between two ratios of sums, when conversations are what was sampled.

Each side is summed up by `summary`; the intervals read those columns with `_before` and `_after` appended.
"""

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


def _student(z: float, freedom: pl.Expr) -> pl.Expr:
    """Turn a normal quantile into Student's, by Wallace's approximation. It errs wide."""
    normal = z * (8 * freedom + 3) / (8 * freedom + 1)
    return (freedom * ((normal**2 / freedom).exp() - 1)).sqrt()


def mean_interval(z: float) -> tuple[pl.Expr, pl.Expr]:
    """Welch's interval, widened to the pooled variance if that is larger.

    A small side that happens to hold none of a rare, large value would otherwise look certain.
    """
    (before, after), (v1, v2), (n1, n2) = _both("value"), _both("variance"), _both("units")
    pooled = (v1 * n1 * (n1 - 1) + v2 * n2 * (n2 - 1)) / (n1 + n2 - 2) * (1 / n1 + 1 / n2)
    freedom = ((v1 + v2) ** 2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1))).fill_nan(1)
    margin = _student(z, freedom) * pl.max_horizontal(v1 + v2, pooled).sqrt()
    return after - before - margin, after - before + margin


def rate_interval(z: float) -> tuple[pl.Expr, pl.Expr]:
    """Newcombe's interval, which holds at 0% and 100%, on the number of independent calls a side is worth."""
    before, after = _both("value")
    (below1, above1), (below2, above2) = (_wilson_margins(z, side) for side in SIDES)
    return after - before - (below2**2 + above1**2).sqrt(), after - before + (above2**2 + below1**2).sqrt()


def _wilson_margins(z: float, side: str) -> tuple[pl.Expr, pl.Expr]:
    rate, variance, units, size, cluster_size, evidence = (
        pl.col(f"{name}_{side}").cast(pl.Float64)
        for name in ("value", "variance", "units", "size", "cluster_size", "rarer_outcome")
    )
    measured = pl.when(evidence > 0).then(variance * size / (rate * (1 - rate))).otherwise(1).clip(1)
    # Few failures say little about how they bunch, so lean towards a conversation's calls failing together.
    design_effect = (evidence * measured + cluster_size) / (evidence + 1)
    spread = _student(z, units - 1) ** 2 * design_effect / size
    centre = (rate + spread / 2) / (1 + spread)
    half = (spread * rate * (1 - rate) + spread**2 / 4).sqrt() / (1 + spread)
    return rate - centre + half, centre + half - rate
