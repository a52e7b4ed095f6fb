"""The columns of every frame, declared once."""

from typing import Literal, get_args

import polars as pl

FrameName = Literal["conversations", "messages", "tool_calls", "tool_results", "problems"]
FRAME_NAMES: tuple[FrameName, ...] = get_args(FrameName)

TIME = pl.Datetime("us", "UTC")
BILLED = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens")

_Columns = dict[str, tuple[pl.DataType | type[pl.DataType], str]]
_CONVERSATION: _Columns = {"conversation_id": (pl.String, "The conversation.")}
_PLACE: _Columns = {
    "message_index": (pl.Int64, "Position of the message in its conversation, from 0."),
    "turn": (pl.Int64, "Position of the turn in its conversation, from 0."),
}

COLUMNS: dict[FrameName, _Columns] = {
    "conversations": {
        "conversation_id": (pl.String, "Unique: the log's own id, else a hash. Repeats get `#2`, `#3`."),
        "source": (pl.String, "The file that holds its first record."),
        "format": (pl.String, "The format it was read as."),
        "model": (pl.String, "The first model that answered, else the one its envelope names."),
        "started_at": (TIME, "Its earliest logged time."),
        "messages": (pl.Int64, "Number of messages."),
        "turns": (pl.Int64, "Number of turns."),
        "tool_calls": (pl.Int64, "Number of tool calls."),
        "errors": (pl.Int64, "Number of failed tool results."),
        "metadata": (pl.String, "The envelope's other fields, as a JSON object."),
    },
    "messages": {
        **_CONVERSATION,
        **_PLACE,
        "role": (pl.String, "system, user, assistant or tool; any other is kept, in lower case."),
        "logged_role": (pl.String, "The role as logged, such as `developer`."),
        "content": (pl.String, "The text. Media is left out."),
        "reasoning": (pl.String, "The model's thinking, where logged."),
        "name": (pl.String, "The `name` field, as logged."),
        "tool_name": (pl.String, "For a result: its tool."),
        "tool_call_id": (pl.String, "For a result: the id it answers, as logged."),
        "model": (pl.String, "The model that wrote it."),
        "created_at": (TIME, "When it was logged."),
        "token_count": (pl.Int64, "Estimate: its role, text and calls, plus framing."),
        "input_tokens": (pl.Int64, "Billed: the request's input, cached tokens included."),
        "output_tokens": (pl.Int64, "Billed: the output, reasoning included."),
        "cache_read_tokens": (pl.Int64, "Billed: input read from the cache."),
        "cache_write_tokens": (pl.Int64, "Billed: input written to the cache."),
        "reasoning_tokens": (pl.Int64, "Billed: output spent on reasoning."),
    },
    "tool_calls": {
        **_CONVERSATION,
        "call_index": (pl.Int64, "Position of the call in its conversation, from 0. The join key."),
        **_PLACE,
        "tool_call_id": (pl.String, "The id as logged. Logs reuse ids, so do not join on it."),
        "tool_name": (pl.String, "The tool."),
        "arguments": (pl.String, "The text as logged; an object is written as compact JSON."),
        "arguments_valid": (pl.Boolean, "Whether the arguments are a JSON object, or empty."),
        "argument_tokens": (pl.Int64, "Estimate: the arguments."),
        "model": (pl.String, "The model that made the call."),
        "created_at": (TIME, "When the call was logged."),
        "answered": (pl.Boolean, "Whether it has a result."),
        "is_error": (pl.Boolean, "Whether its result is a failure; false if unanswered."),
        "result_tokens": (pl.Int64, "Estimate: its result."),
        "duration": (pl.Float64, "Its result's duration."),
    },
    "tool_results": {
        **_CONVERSATION,
        "call_index": (pl.Int64, "The call it answers; null for an orphan."),
        **_PLACE,
        "tool_call_id": (pl.String, "The id as logged."),
        "tool_name": (pl.String, "Its own name, else its call's, else `unknown`."),
        "content": (pl.String, "The text."),
        "is_error": (pl.Boolean, "Whether it is a failure."),
        "error_source": (pl.String, "What marked the failure: `flag`, `text` or `custom`."),
        "result_tokens": (pl.Int64, "Estimate: the text."),
        "duration": (pl.Float64, "Seconds: as logged, else from the call's time to the result's."),
        "model": (pl.String, "The model that made its call."),
        "created_at": (TIME, "When the result was logged."),
    },
    "problems": {
        "source": (pl.String, "The file."),
        "line": (pl.Int64, "The line or table row where the record starts, from 1; null for a whole file."),
        "kind": (pl.String, "What went wrong."),
        "detail": (pl.String, "The cause, in words."),
    },
}

SCHEMAS: dict[FrameName, pl.Schema] = {
    frame: pl.Schema({name: dtype for name, (dtype, _) in columns.items()})
    for frame, columns in COLUMNS.items()
}
