"""From a Block of whole conversations to the published frames: number, pair and count."""

from functools import cached_property

import polars as pl

from msgframe.frames.block import Block
from msgframe.frames.pairing import pair
from msgframe.frames.schemas import BILLED, SCHEMAS, TIME, FrameName
from msgframe.frames.turns import number_turns
from msgframe.rows import UNKNOWN
from msgframe.tokenizer import call_tokens, message_tokens

KEY = "conversation_key"
"""Beside the published columns, every frame holds this number. Unlike the id, it is unique from the start."""

TURN_ROLES = ["system", "user", "assistant"]

_OPTIONAL: dict[str, pl.DataType | type[pl.DataType]] = {
    **dict.fromkeys(["content", "reasoning", "logged_role", "tool_name", "model", "arguments"], pl.String),
    **dict.fromkeys(["source", "format", "metadata"], pl.String),
    **dict.fromkeys(["content_tokens", "role_tokens", "argument_tokens", "name_tokens", *BILLED], pl.Int64),
    **dict.fromkeys(["created_at", "started_at"], TIME),
    "failed": pl.Boolean,
    "duration": pl.Float64,
}
_NULLS = {name: pl.lit(None, dtype).alias(name) for name, dtype in _OPTIONAL.items()}
_FLAG, _TEXT = pl.col("failed"), pl.col("reads_as_failure")
# Polars divides long and short columns differently in the last digit, which would tie results to shard size.
_ELAPSED = ((pl.col("created_at") - pl.col("called_at")).dt.total_microseconds() / 1e6).round(6)
_RESULT_COLUMNS = [
    pl.coalesce("tool_name", "name", "called", pl.lit(UNKNOWN)),
    pl.coalesce(_FLAG, _TEXT, False).alias("is_error"),
    pl.col("content_tokens").alias("result_tokens"),
    pl.coalesce("duration", pl.when(_ELAPSED >= 0).then(_ELAPSED)),
]
_ERROR_SOURCE = (
    pl.when(_FLAG)
    .then(pl.lit("flag"))
    .when(_FLAG.is_null() & _TEXT)
    .then(pl.lit("text"))
    .alias("error_source")
)
_INHERITED = ["row", "slot", "conversation_id", KEY, "message_index", "turn", "model", "created_at"]
_OUTCOME = [KEY, "tool_name", "is_error", "result_tokens", "duration"]
_PLACE = pl.int_range(pl.len(), dtype=pl.Int64)
_SIZE, _OWNER = pl.col("size"), pl.col("owner")
_OWNERS = (_SIZE > 0).arg_true().repeat_by(_SIZE.filter(_SIZE > 0)).explode()
_POSITION = _PLACE - (_PLACE * _OWNER.ne_missing(_OWNER.shift())).cum_max()
_CALL_TOKENS = call_tokens(pl.col("name_tokens"), pl.col("argument_tokens"))
_RUNNING_CALL_TOKENS = pl.lit(0, pl.Int64).append(_CALL_TOKENS.cum_sum())
_OWN_TOKENS = message_tokens(pl.col("role_tokens"), pl.col("content_tokens"))


def owners(sizes: pl.Series) -> pl.Series:
    """Return each member's owner, given how many members each owner has: [2, 0, 1] gives [0, 0, 2]."""
    return sizes.to_frame("size").select(_OWNERS).to_series()


def _position_within(owner: pl.Series) -> pl.Series:
    return owner.to_frame("owner").select(_POSITION).to_series()


def _complete(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    present = frame.columns
    missing = [_NULLS[name] for name in names if name not in present]
    return frame.with_columns(missing) if missing else frame


def _present(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    present = frame.columns
    return frame[[name for name in names if name in present]]


def _spread(length: int, places: pl.Series, values: pl.Series) -> pl.Series:
    return pl.Series([None], dtype=values.dtype).new_from_index(0, length).scatter(places, values)


class Assembly:
    """The frames of a Block, each worked out when first asked for.

    The Block's heads carry `conversation_id` and `conversation_key`. Without `placed`, rows are not told
    their conversation's id, their place, turn or model, and only `outcomes` can be asked for.
    """

    def __init__(self, block: Block, *, placed: bool = True) -> None:
        self._block = block
        self._placed = placed

    def outcomes(self) -> dict[str, pl.DataFrame]:
        """Return just what the ungrouped tool report reads: each call's outcome, and the orphan results."""
        results = self._tool_results[[*_OUTCOME, "call_index"]]
        return {
            "tool_calls": self._tool_calls[[*_OUTCOME, "answered", "arguments_valid", "argument_tokens"]],
            "tool_results": results.filter(results["call_index"].is_null()),
        }

    def frame(self, name: FrameName) -> pl.DataFrame:
        """Return one frame: its published columns, then its private ones."""
        frame: pl.DataFrame = getattr(self, f"_{name}")
        if name == "conversations":
            private = [column for column in self._block.heads.columns if column not in SCHEMAS[name]]
            return frame[[*SCHEMAS[name], *private]].drop("size")
        return frame[[*SCHEMAS[name], KEY]]

    @cached_property
    def token_counts(self) -> pl.Series:
        """Each message's estimate, as `TokenCounter.count_messages([message])` gives it."""
        rows = _complete(self._block.rows, "role_tokens", "content_tokens")
        calls = _complete(self._block.calls, "name_tokens", "argument_tokens")
        running = pl.lit(calls.select(_RUNNING_CALL_TOKENS).to_series())
        through = running.gather(pl.col("calls").cum_sum())
        return rows.select(token_count=_OWN_TOKENS + through - through.shift(fill_value=0)).to_series()

    @cached_property
    def _heads(self) -> pl.DataFrame:
        return _complete(self._block.heads, "source", "format", "model", "started_at", "metadata")

    @cached_property
    def _rows(self) -> pl.DataFrame:
        heads = self._block.heads
        slot = owners(heads["size"]).alias("slot")
        rows = self._block.rows.hstack([slot, heads[KEY].gather(slot)]).with_row_index("row")
        if not self._placed:
            return rows
        rows = _complete(rows, "content", "model", "created_at").hstack(
            [_position_within(slot).alias("message_index"), heads["conversation_id"].gather(slot)]
        )
        if self._heads["model"].null_count() < len(self._heads):
            stated = pl.when(pl.col("role") == "assistant").then(self._heads["model"].gather(slot))
            rows = rows.with_columns(pl.coalesce("model", stated))
        return rows.hstack([number_turns(rows)])

    @cached_property
    def _bare_calls(self) -> pl.DataFrame:
        context = _present(self._rows, *_INHERITED)[owners(self._rows["calls"])]
        index = _position_within(context["slot"]) if self._placed else context["row"]
        calls = self._block.calls.hstack([*context.get_columns(), index.alias("call_index")])
        return _complete(calls, "argument_tokens", "created_at", *(["arguments"] if self._placed else []))

    @cached_property
    def _bare_results(self) -> pl.DataFrame:
        results = self._rows.filter(self._rows["role"] == "tool")
        return _complete(results, "tool_name", "created_at", "content_tokens", "failed", "duration")

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        return pair(
            self._bare_calls.select("slot", "row", id="tool_call_id", name="tool_name"),
            self._bare_results.select(
                "slot", "row", id="tool_call_id", name=pl.coalesce("tool_name", "name")
            ),
        )

    @cached_property
    def _tool_results(self) -> pl.DataFrame:
        results, pairs = self._bare_results, self._pairs
        call = _present(self._bare_calls, "call_index", "tool_name", "created_at", "model").select(
            pl.all().gather(_spread(len(results), pairs["result"], pairs["call"]))
        )
        call = call.rename({"tool_name": "called", "created_at": "called_at"})
        results = results.drop("model", strict=False).hstack(call)
        return results.with_columns(*_RESULT_COLUMNS, *([_ERROR_SOURCE] if self._placed else []))

    @cached_property
    def _tool_calls(self) -> pl.DataFrame:
        calls, pairs = self._bare_calls, self._pairs
        result = _spread(len(calls), pairs["call"], pairs["result"])
        outcome = self._tool_results.select(
            pl.col("is_error").gather(result).fill_null(False),
            pl.col("result_tokens", "duration").gather(result),
        )
        return calls.hstack([*outcome.get_columns(), result.is_not_null().alias("answered")])

    @cached_property
    def _messages(self) -> pl.DataFrame:
        rows, results = _complete(self._rows, "logged_role", "reasoning", *BILLED), self._tool_results
        result = _spread(len(rows), results["row"], pl.int_range(len(results), dtype=pl.UInt32, eager=True))
        return rows.with_columns(
            self.token_counts, results["tool_name"].gather(result), pl.coalesce("logged_role", "role")
        )

    @cached_property
    def _conversations(self) -> pl.DataFrame:
        summary = self._rows.group_by("slot").agg(
            turns=(pl.col("turn") + pl.col("role").is_in(TURN_ROLES)).max(),
            tool_calls=pl.col("calls").sum().cast(pl.Int64),
            first_model=pl.col("model").filter(pl.col("role") == "assistant").first(ignore_nulls=True),
            first_time=pl.col("created_at").min(),
        )
        errors = self._tool_results.group_by("slot").agg(errors=pl.col("is_error").sum().cast(pl.Int64))
        return (
            self._heads.with_row_index("slot")
            .join(summary, on="slot", how="left", maintain_order="left")
            .join(errors, on="slot", how="left", maintain_order="left")
            .with_columns(
                pl.col("turns", "tool_calls", "errors").fill_null(0),
                messages=pl.col("size").cast(pl.Int64),
                model=pl.coalesce("first_model", "model"),
                started_at=pl.min_horizontal("first_time", "started_at"),
            )
        )
