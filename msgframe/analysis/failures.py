"""Why do tools fail?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CONVERSATIONS, EXAMPLES, ROWS, Groups, cut_between_words, ratio, total
from msgframe.analysis.signatures import signatures
from msgframe.frames.assemble import KEY

_EXAMPLE_LENGTH = 500
_READ = ("conversation_id", "call_index", "message_index", "tool_name", "content", "result_tokens")


def failures(frames: Frames, by: By = None) -> pl.DataFrame:
    """Return a row for each tool and kind of error, commonest first."""
    groups = Groups(frames, by, "tool_results", always=["tool_name"])
    failed = groups.rows(pl.col("is_error")).select(*groups.keys, KEY, *_READ).collect()
    signed = failed.join(signatures(failed["content"]), on="content", nulls_equal=True, maintain_order="left")
    recovered = pl.col("recovered")
    table = (
        _with_next_outcome(signed.lazy(), frames.scan("tool_calls"))
        .group_by(*groups.keys, "tool_name", "signature")
        .agg(
            count=ROWS,
            conversations=CONVERSATIONS,
            retried=recovered.count().cast(pl.Int64),
            recovered=recovered.sum().cast(pl.Int64),
            recovery_rate=ratio(recovered.sum(), recovered.count()),
            tokens=total(pl.col("result_tokens") + pl.col("argument_tokens").fill_null(0)),
            example=pl.col("content").first(),
            examples=EXAMPLES,
        )
        .with_columns(example=cut_between_words(pl.col("example"), _EXAMPLE_LENGTH))
    )
    return groups.table(table, -pl.col("count"), "tool_name", "signature")


def _with_next_outcome(failed: pl.LazyFrame, calls: pl.LazyFrame) -> pl.LazyFrame:
    """Add `argument_tokens` and `recovered`. A call made in parallel with the failed one is no retry."""
    own = calls.filter("is_error").select(KEY, "call_index", "argument_tokens", called_in="message_index")
    later = calls.filter("answered").select(
        KEY, "tool_name", at="message_index", recovered=~pl.col("is_error")
    )
    return (
        failed.with_row_index("place")
        .join(own, on=[KEY, "call_index"], how="left")
        .with_columns(at=pl.max_horizontal("message_index", "called_in") + 1)
        .sort("at")
        .join_asof(later, on="at", by=[KEY, "tool_name"], strategy="forward", check_sortedness=False)
        .sort("place")
    )
