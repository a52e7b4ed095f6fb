"""One row a message, with its calls and its verdict: what Parquet holds, and CSV is cut from."""

from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.formats.openai_chat import start_row
from msgframe.frames.assemble import KEY
from msgframe.frames.schemas import BILLED, SCHEMAS

PLACE = [KEY, "message_index"]

# A call whose input is text by design is marked as OpenAI marks it, or it would read back as broken JSON.
_IS_FREEFORM = pl.col("arguments_valid") & ~pl.col("arguments").str.contains(r"^$|^\s*\{")
_CALL = pl.struct(
    id="tool_call_id",
    name="tool_name",
    arguments="arguments",
    custom=pl.when(_IS_FREEFORM).then(pl.struct(name="tool_name", input="arguments")),
)
_OUTCOME = ["is_error", "error_source", "duration"]


def message_table(frames: Frames) -> pl.DataFrame:
    """Return the messages, each with `tool_calls`, and a result with its verdict and duration."""
    calls = frames.scan("tool_calls").group_by(PLACE).agg(tool_calls=_CALL)
    outcomes = frames.scan("tool_results").select(*PLACE, *_OUTCOME)
    table = (
        frames.scan("messages")
        .select(*SCHEMAS["messages"], KEY)
        .join(calls, on=PLACE, how="left", maintain_order="left")
        .join(outcomes, on=PLACE, how="left", maintain_order="left")
        .collect()
    )
    # A spelling such as ShareGPT's "gpt" means nothing outside its own format.
    spellings = table.select("role", "logged_role").unique().iter_rows()
    portable = [logged for role, logged in spellings if start_row(logged).role == role]
    return table.with_columns(
        logged_role=pl.when(pl.col("logged_role").is_in(portable)).then("logged_role").otherwise("role")
    )


def write_parquet(chunks: Iterator[Frames], file: IO[bytes]) -> None:
    """Write the table of each chunk. A conversation's first row has its `metadata`, and may have no more."""
    from pyarrow.parquet import ParquetWriter

    tables = (_with_metadata(chunk).to_arrow() for chunk in chunks)
    table = next(tables)
    with ParquetWriter(file, table.schema, compression="zstd") as writer:
        while table is not None:
            writer.write_table(table)
            table = next(tables, None)


def _with_metadata(frames: Frames) -> pl.DataFrame:
    heads = frames.scan("conversations").select(KEY, "conversation_id", "metadata").collect()
    table = heads.join(
        message_table(frames).drop("conversation_id"), on=KEY, how="left", maintain_order="left_right"
    )
    is_first = pl.col("message_index").fill_null(0) == 0
    return table.select(pl.exclude(KEY, "metadata"), pl.when(is_first).then("metadata"))


def chat_messages(frames: Frames) -> list[dict[str, Any]]:
    """Rebuild messages in the shape of OpenAI's, with whatever else the frames know of them."""
    return [_chat_message(row) for row in message_table(frames).iter_rows(named=True)]


def _chat_message(row: dict[str, Any]) -> dict[str, Any]:
    usage = {name: row[name] for name in BILLED if row[name] is not None}
    fields = {
        "tool_calls": row["tool_calls"] and [_chat_call(call) for call in row["tool_calls"]],
        "tool_call_id": row["tool_call_id"],
        "name": row["tool_name"] or row["name"],
        # Text that reads as a failure needs no flag.
        "is_error": None if row["error_source"] == "text" else row["is_error"],
        "duration": row["duration"],
        "reasoning_content": row["reasoning"],
        "model": row["model"],
        "created_at": row["created_at"] and row["created_at"].isoformat(),
        "usage": usage or None,
    }
    known = {name: value for name, value in fields.items() if value is not None}
    return {"role": row["logged_role"], "content": row["content"], **known}


def _chat_call(call: dict[str, Any]) -> dict[str, Any]:
    if call["custom"]:
        return {"id": call["id"], "type": "custom", "custom": call["custom"]}
    function = {"name": call["name"], "arguments": call["arguments"]}
    return {"id": call["id"], "type": "function", "function": function}
