"""Let users decide what a failure is."""

from collections.abc import Callable

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.errors import UsageError
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import FrameName


def judged_by(frames: Frames, is_error: pl.Expr) -> Callable[[FrameName, pl.LazyFrame], pl.LazyFrame]:
    """Return a step that puts this verdict in every frame that holds one."""
    verdict = is_error.fill_null(False)
    results = frames.scan("tool_results")
    if results.select(verdict).collect_schema().dtypes() != [pl.Boolean]:
        raise UsageError(
            "is_error must be true or false for each result, as pl.col('content').str.contains(...) is."
        )
    failed = (
        results.filter(verdict)
        .select(KEY, "message_index", "call_index", failed=pl.lit(True))
        .collect()
        .lazy()
    )
    source = pl.when("failed").then(pl.coalesce("error_source", pl.lit("custom")))

    def step(name: FrameName, frame: pl.LazyFrame) -> pl.LazyFrame:
        if name == "conversations":
            counts = failed.group_by(KEY).agg(failed=pl.len().cast(pl.Int64))
            frame = frame.join(counts, on=KEY, how="left", maintain_order="left")
            return frame.with_columns(errors=pl.col("failed").fill_null(0)).drop("failed")
        if name not in ("tool_calls", "tool_results"):
            return frame
        on = [KEY, "call_index" if name == "tool_calls" else "message_index"]
        frame = frame.join(failed.select(*on, "failed"), on=on, how="left", maintain_order="left")
        if name == "tool_results":
            frame = frame.with_columns(error_source=source)
        return frame.with_columns(is_error=pl.col("failed").is_not_null()).drop("failed")

    return step
