"""How are tools called?"""

import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import EXAMPLES, ROWS, Groups, cut_between_words
from msgframe.errors import UsageError
from msgframe.frames.columns import series
from msgframe.jsontext import canonical, parse

_COMMONEST = 5
_VALUE_LENGTH = 80
_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def arguments(frames: Frames, tool: str | None = None, by: By = None) -> pl.DataFrame:
    """Return a row for each key in the arguments of a tool, or of every tool."""
    groups = Groups(frames, by, "tool_calls", always=["tool_name"])
    keys, count = [*groups.keys, "tool_name"], pl.col("count")
    chosen = groups.rows() if tool is None else groups.rows(pl.col("tool_name") == tool)
    calls = chosen.select(*keys, "conversation_id", pl.col("arguments").fill_null("")).collect()
    if calls.is_empty():
        _refuse_unknown(frames, tool)
    texts = calls.select("arguments").unique().with_row_index("text")
    entries = (
        calls.lazy()
        .with_columns(calls=pl.len().over(keys))
        .join(texts.lazy(), on="arguments", maintain_order="left")
        .drop("arguments")
        .join(_entries(texts["arguments"].to_list()).lazy(), on="text", maintain_order="left")
        .collect()
        .lazy()
    )
    commonest = (
        entries.group_by(*keys, "key", "type", "value", maintain_order=True)
        .agg(count=ROWS)
        .sort(count, descending=True, maintain_order=True)
        .group_by(*keys, "key")
        .agg(
            distinct=ROWS,
            common_values=pl.col("value").head(_COMMONEST),
            common_counts=count.head(_COMMONEST),
        )
    )
    table = (
        entries.group_by(*keys, "key")
        .agg(
            types=pl.col("type").unique().sort(),
            count=ROWS,
            share=pl.len() / pl.col("calls").first(),
            examples=EXAMPLES,
        )
        .join(commonest, on=[*keys, "key"], nulls_equal=True)
        .with_columns(pl.col("common_values").list.eval(cut_between_words(pl.element(), _VALUE_LENGTH)))
        .select(pl.exclude("examples"), "examples")
    )
    return groups.table(table, "tool_name", -count, "key")


def _entries(texts: list[str]) -> pl.DataFrame:
    """Return a row for each key of each text. A text with no keys has one row, whose key is null."""
    numbers: list[int] = []
    keys: list[str | None] = []
    types: list[str] = []
    values: list[str] = []
    for number, text in enumerate(texts):
        try:
            given = parse(text or "{}")
        except (ValueError, RecursionError):
            given = None
        if isinstance(given, dict) and given:
            for key, value in given.items():
                numbers.append(number)
                keys.append(key)
                types.append(_TYPES[type(value)])
                values.append(value if type(value) is str else canonical(value))
        else:
            numbers.append(number)
            keys.append(None)
            types.append("no arguments" if given == {} else "not an object")
            values.append("{}" if given == {} else text)
    columns = [series("key", keys), series("type", types), series("value", values)]
    return pl.DataFrame([series("text", numbers, pl.UInt32), *columns])


def _refuse_unknown(frames: Frames, tool: str | None) -> None:
    called = frames.scan("tool_calls").select(pl.col("tool_name").unique().sort()).collect().to_series()
    if len(called):
        raise UsageError(f"No call is to the tool {tool!r}. Called tools: {', '.join(called.head(30))}")
