"""Match each tool result with the call it answers."""

import polars as pl

_ID = pl.col("id")
_HAS_ID = _ID.is_not_null()
_ANY = pl.lit(True)
_SLOT = pl.col("slot").cast(pl.UInt64)
_BY_ID = _ID.hash() ^ _SLOT
_BY_NAME = pl.col("name").hash() ^ _SLOT

# (calls that take part, results that take part, what both must share). Two different ids never pair.
_WITHOUT_IDS = [
    (_ANY, ~_HAS_ID & pl.col("name").is_not_null(), _BY_NAME),
    (~_HAS_ID, pl.col("name").is_not_null(), _BY_NAME),
    (_ANY, ~_HAS_ID, _SLOT),
    (~_HAS_ID, _ANY, _SLOT),
]

_ROW = pl.col("row").cast(pl.UInt64) * 2**32
# A message's calls go on the stack last first, so that its first call is answered first.
_AS_PUSH = [(_ROW + (2**32 - 1 - pl.col("call"))).alias("place"), pl.col("call").alias("item")]
_AS_POP = [_ROW.alias("place"), pl.col("result").alias("item")]
_STEP = pl.col("step")
_DEPTH = _STEP.cum_sum() + (_STEP < 0)
_SAME_STACK = pl.all_horizontal(pl.col("bucket", "depth") == pl.col("bucket", "depth").shift())
_CLOSES = (_STEP < 0) & (_STEP.shift() > 0) & _SAME_STACK
_PAIRS = [
    pl.col("item").shift().filter(_CLOSES).alias("call"),
    pl.col("item").filter(_CLOSES).alias("result"),
]
_CALLED, _NEXT_CALLED, _ANSWERED = pl.col("row"), pl.col("row").shift(-1), pl.col("answer")
_ANSWERED_AT_ONCE = ((_CALLED < _ANSWERED) & ((_NEXT_CALLED == _CALLED) | (_NEXT_CALLED > _ANSWERED))).all()


def pair(calls: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Return the (call, result) pairs, as row numbers of the two frames.

    Both frames hold `slot` (the conversation), `row` (the message), `id` and `name`.
    """
    calls, results = calls.with_row_index("call"), results.with_row_index("result")
    if _in_step(calls, results):
        return pl.DataFrame([calls["call"], results["result"]])
    found = [_unstack(calls.filter(_HAS_ID), results.filter(_HAS_ID), _BY_ID)]
    if len(found[0]) in (len(calls), len(results)):
        return found[0]

    open_calls, open_results = _without(found[0], calls, results)
    found.append(_logged_early(calls, open_calls, open_results))
    for call_rule, result_rule, shared in _WITHOUT_IDS:
        open_calls, open_results = _without(found[-1], open_calls, open_results)
        if open_calls.is_empty() or open_results.is_empty():
            break
        found.append(_unstack(open_calls.filter(call_rule), open_results.filter(result_rule), shared))
    return pl.concat(found)


def _in_step(calls: pl.DataFrame, results: pl.DataFrame) -> bool:
    """Say whether each message's calls are answered in order before any more are made, as is usual."""
    if not (calls["id"].equals(results["id"], null_equal=False) and calls["slot"].equals(results["slot"])):
        return False
    return bool(calls.hstack([results["row"].alias("answer")]).select(_ANSWERED_AT_ONCE).item())


def _unstack(calls: pl.DataFrame, results: pl.DataFrame, shared: pl.Expr) -> pl.DataFrame:
    """Pair like brackets: a call opens, and the next result at the same depth closes it."""
    pushes = calls.lazy().select(*_AS_PUSH, bucket=shared).with_columns(step=1)
    pops = results.lazy().select(*_AS_POP, bucket=shared).with_columns(step=-1)
    events = pl.concat([pushes, pops], parallel=False).sort("place").sort("bucket", maintain_order=True)
    by_depth = events.with_columns(depth=_DEPTH).sort("depth", maintain_order=True)
    return by_depth.select(_PAIRS).collect(engine="in-memory")


def _logged_early(calls: pl.DataFrame, open_calls: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Pair results that were logged before the only call with their id."""
    only_calls = calls.filter(_HAS_ID & _BY_ID.is_unique() & _among("call", open_calls))
    first_results = results.filter(_HAS_ID & _BY_ID.is_first_distinct())
    return only_calls.join(first_results, on=["slot", "id"]).select("call", "result")


def _without(
    pairs: pl.DataFrame, calls: pl.DataFrame, results: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if pairs.is_empty():
        return calls, results
    return calls.filter(~_among("call", pairs)), results.filter(~_among("result", pairs))


def _among(column: str, frame: pl.DataFrame) -> pl.Expr:
    return pl.col(column).is_in(frame[column].implode())
