"""What a request cost, as an expression over its billed tokens and its time."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING

import polars as pl

from msgframe.errors import UsageError

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TimeOfDateConstraint

Prices = Mapping[str, Mapping[str, float]]
"""For each model, dollars per million `input`, `output`, `cache_read` and `cache_write` tokens."""

UNPRICED = pl.lit(None, pl.Float64)

_LISTED_AS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "reasoning": "output_reasoning_mtok",
}
_PARTS = {"input": ("cache_read", "cache_write"), "output": ("reasoning",)}
_GATEWAYS = ("litellm_proxy/", "litellm/", "models/")
_WHEN = pl.col("created_at")


def check_prices(prices: object) -> None:
    """Refuse prices that would be applied wrongly."""
    hint = (
        'Give dollars per million tokens, as in {"my-model": {"input": 3, "output": 15, "cache_read": 0.3}}.'
    )
    if not isinstance(prices, Mapping):
        raise UsageError(f"Prices must map each model to its rates. {hint}")
    for model, rates in prices.items():
        if not isinstance(rates, Mapping) or not {"input", "output"} <= rates.keys():
            raise UsageError(f"The prices of {model!r} need an input and an output rate. {hint}")
        for kind, rate in rates.items():
            if kind not in _LISTED_AS:
                raise UsageError(
                    f"Unknown rate for {model!r}: {kind!r}. Valid rates: {', '.join(_LISTED_AS)}"
                )
            if isinstance(rate, bool | str) or not hasattr(rate, "__float__") or not 0 <= rate < math.inf:
                raise UsageError(f"The {kind} rate of {model!r} is not a price: {rate!r}. {hint}")


def cost_of(model: str | None, prices: Prices) -> pl.Expr:
    """Return the dollars that each of a model's requests cost, or null if its prices are unknown."""
    if model is None:
        return UNPRICED
    if model in prices:
        return _token_cost({kind: pl.lit(float(rate)) for kind, rate in prices[model].items()})
    listed = _listing(model)
    if listed is None:
        return UNPRICED
    if not isinstance(listed.prices, list):
        return _listed_cost(listed.prices)
    cost = _listed_cost(listed.prices[0].prices)
    for period in listed.prices[1:]:
        cost = pl.when(_applies(period.constraint)).then(_listed_cost(period.prices)).otherwise(cost)
    return cost


def _listing(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    for gateway in _GATEWAYS:
        model = model.removeprefix(gateway)
    try:
        # As "litellm", a name such as `groq/llama-3.1-8b-instant` is looked up at the provider it names.
        return calc_price(Usage(), model, provider_id="litellm").model
    except LookupError:
        return None


def _applies(constraint: "StartDateConstraint | TimeOfDateConstraint | None") -> pl.Expr:
    from genai_prices.types import StartDateConstraint

    if constraint is None:
        return pl.lit(True)
    if isinstance(constraint, StartDateConstraint):
        return _WHEN.ge(datetime.combine(constraint.start_date, time(), UTC))
    start, end = _in_utc(constraint.start_time), _in_utc(constraint.end_time)
    started, unfinished = _WHEN.dt.time() >= start, _WHEN.dt.time() < end
    return started | unfinished if end < start else started & unfinished


def _in_utc(moment: time) -> time:
    return datetime.combine(date(2000, 1, 1), moment, moment.tzinfo or UTC).astimezone(UTC).time()


def _listed_cost(price: "ModelPrice") -> pl.Expr:
    rates = {kind: rate for kind, name in _LISTED_AS.items() if (rate := _rate(price, name)) is not None}
    if not rates and any(value is not None for value in vars(price).values()):
        return UNPRICED  # Billed by something that logs do not count, such as hours of audio.
    per_thousand = _rate(price, "requests_kcount")
    return _token_cost(rates) + (0 if per_thousand is None else per_thousand / 1000)


def _rate(price: "ModelPrice", name: str) -> pl.Expr | None:
    """A request whose input passes a tier's start pays that tier's rate on all of its tokens."""
    from genai_prices.types import TieredPrices

    listed = getattr(price, name)
    if not isinstance(listed, TieredPrices):
        return None if listed is None else pl.lit(float(listed))
    rate = pl.lit(float(listed.base))
    for tier in listed.tiers:
        rate = pl.when(_tokens("input") > tier.start).then(float(tier.price)).otherwise(rate)
    return rate


def _tokens(kind: str) -> pl.Expr:
    return pl.col(f"{kind}_tokens").fill_null(0)


def _token_cost(rates: dict[str, pl.Expr]) -> pl.Expr:
    """Cached and reasoning tokens are part of input and output, and pay that rate if they have none."""
    cost = pl.lit(0.0)
    for kind, rate in rates.items():
        tokens = _tokens(kind)
        for part in _PARTS.get(kind, ()):
            if part in rates:
                tokens -= _tokens(part)
        cost += pl.when(tokens >= 0).then(tokens * rate)
    return cost / 1e6
