"""The text of a Block's rows, its token counts, and the verdicts of the failure rules."""

from collections.abc import Callable, Sequence

import polars as pl

from msgframe.frames.block import Detail
from msgframe.frames.columns import column, joined, series
from msgframe.frames.failures import reads_as_failure
from msgframe.rows import Row
from msgframe.tokenizer import Encoding, count_each

_JUDGED_AT_ONCE = 4 * 2**20
_IS_RESULT = pl.col("role") == "tool"
_RESULT_PLACE = _IS_RESULT.cum_sum() - 1
_SAID_PLACE = (~_IS_RESULT & (pl.col("role") != "system")).cum_sum() - 1


class Texts:
    """Holds results, system prompts and all else apart, so that each is handled only as far as it needs."""

    def __init__(self, encoding: Encoding | None, detail: Detail) -> None:
        self._encoding, self._detail = encoding, detail
        self._new_results: list[str | None] = []
        self._new_said: list[str | None] = []
        self._has_content: list[bool] = []
        self._said: list[pl.Series] = []
        self._said_tokens: list[int] = []
        self._results: list[pl.Series] = []
        self._result_tokens: list[int] = []
        self._unjudged: list[pl.Series] = []
        self._verdicts: list[pl.Series] = []
        # Logs repeat their system prompt, so each is held and counted once.
        self._prompts: dict[str | None, int] = {}
        self._prompt_numbers: list[int] = []
        self._last_prompt: str | None = None

    def add(self, rows: list[Row]) -> None:
        """Take in the text of some rows."""
        self._new_results += [row.content for row in rows if row.role == "tool"]
        if self._detail is Detail.COUNTS:
            self._has_content += [row.content is not None for row in rows]
        if not self._needs_all:
            return
        self._new_said += [row.content for row in rows if row.role != "tool" and row.role != "system"]
        for prompt in [row.content for row in rows if row.role == "system"]:
            # Comparing a prompt with the last is far quicker than hashing it.
            if self._prompt_numbers and prompt == self._last_prompt:
                self._prompt_numbers.append(self._prompt_numbers[-1])
            else:
                self._last_prompt = prompt
                self._prompt_numbers.append(self._prompts.setdefault(prompt, len(self._prompts)))

    def settle(self, count: Callable[[Sequence[str | None], Encoding], list[int]]) -> None:
        """Count the texts taken in since the last time, and hand to Polars those that are needed."""
        self._unjudged.append(series("content", self._new_results))
        if self._detail is Detail.FULL:
            self._said.append(series("content", self._new_said))
        if self._encoding is not None:
            self._result_tokens += count(self._new_results, self._encoding)
            self._said_tokens += count(self._new_said, self._encoding)
        self._new_results, self._new_said = [], []
        if sum(texts.estimated_size() for texts in self._unjudged) > _JUDGED_AT_ONCE:
            self._judge()

    @property
    def _needs_all(self) -> bool:
        return self._detail is Detail.FULL or (self._detail is Detail.COUNTS and self._encoding is not None)

    def _judge(self) -> None:
        if self._unjudged:
            texts, self._unjudged = joined(self._unjudged), []
            self._verdicts.append(reads_as_failure(texts))
            if self._detail is Detail.FULL:
                self._results.append(texts)

    def build(self, roles: pl.Series) -> dict[str, pl.Series]:
        """Return the columns, given every row's role."""
        self._judge()
        is_result = roles == "tool"
        results = is_result.arg_true()
        columns = {"reads_as_failure": is_result.clone().scatter(results, joined(self._verdicts))}
        if self._detail is Detail.COUNTS:
            columns["has_content"] = column("has_content", self._has_content)
        if self._encoding is None and self._detail is not Detail.FULL:
            return columns
        places, prompts = self._places(roles, len(results)), list(self._prompts)
        if self._encoding is not None:
            counts = self._result_tokens + count_each(prompts, self._encoding) + self._said_tokens
            columns["content_tokens"] = column("content_tokens", counts).gather(places)
        if self._detail is Detail.FULL:
            columns["content"] = joined([*self._results, series("", prompts), *self._said]).gather(places)
            columns["has_content"] = columns["content"].is_not_null()
        return columns

    def _places(self, roles: pl.Series, results: int) -> pl.Series:
        """Return where each row's text is among the results, then the distinct prompts, then all else."""
        if not self._needs_all:
            return roles.to_frame("role").select(pl.when(_IS_RESULT).then(_RESULT_PLACE)).to_series()
        place = (
            pl.when(_IS_RESULT).then(_RESULT_PLACE).otherwise(_SAID_PLACE + (results + len(self._prompts)))
        )
        places = roles.to_frame("role").select(place).to_series()
        numbers = series("", [results + number for number in self._prompt_numbers], pl.UInt32)
        return places.scatter((roles == "system").arg_true(), numbers) if self._prompts else places
