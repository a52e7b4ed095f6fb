"""Which tool follows which?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import CLOSES_CONVERSATION, EXAMPLES, OPENS_CONVERSATION, ROWS, Groups

START, END = "(start)", "(end)"


def transitions(frames: Frames, by: By = None) -> pl.DataFrame:
    """Return a row for each step from one call to the next, commonest first."""
    groups = Groups(frames, by, "tool_calls")
    tool, count = pl.col("tool_name"), pl.col("count")
    calls = (
        groups.rows()
        .select(
            *groups.keys,
            "conversation_id",
            "is_error",
            from_tool=pl.when(OPENS_CONVERSATION).then(pl.lit(START)).otherwise(tool.shift()),
            to_tool=tool,
            is_last=CLOSES_CONVERSATION,
        )
        .collect()
        .lazy()
    )
    endings = calls.filter("is_last").with_columns(
        from_tool="to_tool", to_tool=pl.lit(END), is_error=pl.lit(None, pl.Boolean)
    )
    table = (
        pl.concat([calls, endings])
        .group_by(*groups.keys, "from_tool", "to_tool")
        .agg(count=ROWS, error_rate=pl.col("is_error").mean(), examples=EXAMPLES)
        .select(
            *groups.keys,
            "from_tool",
            "to_tool",
            count,
            (count / count.sum().over(*groups.keys, "from_tool")).alias("share"),
            "error_rate",
            "examples",
        )
    )
    return groups.table(table, -count, "from_tool", "to_tool")
