"""How is each tool used?"""

import polars as pl

from msgframe.analysis.fields import By, Fields
from msgframe.analysis.frames import Frames
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import SCHEMAS

_IS_CALL = pl.col("answered").is_not_null()
_TOKENS, _DURATION = pl.col("result_tokens"), pl.col("duration")


def _count(condition: pl.Expr) -> pl.Expr:
    return condition.sum().cast(pl.Int64)


def tool_report(frames: Frames, by: By = None, *, counted: bool = True) -> pl.DataFrame:
    """Return a row for each tool and value of `by`. `counted` is False if tokens were not estimated."""
    fields = Fields(frames, by, own=SCHEMAS["tool_calls"])
    calls = frames.scan("tool_calls")
    orphans = frames.scan("tool_results").filter(pl.col("call_index").is_null())
    uses = fields.add_to(pl.concat([calls, orphans], how="diagonal"))
    measures = {
        "calls": _count(_IS_CALL),
        "conversations": pl.col(KEY).n_unique().cast(pl.Int64),
        "errors": _count(pl.col("is_error")),
        "error_rate": pl.when(_IS_CALL.any()).then(_count(pl.col("is_error") & _IS_CALL) / _count(_IS_CALL)),
        "unanswered": _count(~pl.col("answered")),
        "orphan_results": _count(~_IS_CALL),
        "invalid_arguments": _count(~pl.col("arguments_valid")),
        "argument_tokens": pl.col("argument_tokens").sum(),
        "result_tokens": _TOKENS.sum(),
        "result_tokens_p50": _TOKENS.quantile(0.5, "linear"),
        "result_tokens_p95": _TOKENS.quantile(0.95, "linear"),
        "result_tokens_max": _TOKENS.max(),
        "duration_p50": _DURATION.quantile(0.5, "linear"),
        "duration_p95": _DURATION.quantile(0.95, "linear"),
    }
    # A field may share its name with a measure, as `errors` does.
    keys = {
        f"by_{name}" if name in measures else name: pl.col(name)
        for name in fields.names
        if name != "tool_name"
    }
    report = uses.group_by("tool_name", *(key.alias(name) for name, key in keys.items())).agg(**measures)
    if not counted:
        report = report.with_columns(pl.when(False).then(pl.col("^.*_tokens$")).name.keep())
    order = ["calls", "tool_name", *keys]
    ordered = report.sort(order, descending=[name == "calls" for name in order], nulls_last=True)
    return ordered.select(*keys, "tool_name", *measures).collect()
