"""How is each tool used?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CONVERSATIONS, Groups, ratio

_IS_CALL = pl.col("answered").is_not_null()
_TOKENS, _DURATION = pl.col("result_tokens"), pl.col("duration")


def _count(condition: pl.Expr) -> pl.Expr:
    return condition.sum().cast(pl.Int64)


def tool_report(frames: Frames, by: By = None, *, counted: bool = True) -> pl.DataFrame:
    """Return a row for each tool and value of `by`. `counted` is False if tokens were not estimated."""
    groups = Groups(frames, by, "tool_calls", always=["tool_name"])
    calls = frames.scan("tool_calls")
    orphans = frames.scan("tool_results").filter(pl.col("call_index").is_null())
    uses = groups.keyed(pl.concat([calls, orphans], how="diagonal"))
    measures = {
        "calls": _count(_IS_CALL),
        "conversations": CONVERSATIONS,
        "errors": _count(pl.col("is_error")),
        "error_rate": ratio(_count(pl.col("is_error") & _IS_CALL), _count(_IS_CALL)),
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
    report = uses.group_by(*groups.keys, "tool_name").agg(**measures)
    if not counted:
        estimates = [name for name in measures if name.endswith("_tokens")]
        report = report.with_columns(pl.when(False).then(pl.col(estimates)).name.keep())
    return groups.table(report, -pl.col("calls"), "tool_name")
