"""Billed tokens. Gateways pass any provider's spelling through any format, so all are read here."""

from typing import Any

from msgframe.formats.base import Record
from msgframe.formats.values import number
from msgframe.rows import Usage

_INPUT, _OUTPUT, _READ, _WRITE, _REASONING = range(5)
_FIELDS = {
    **dict.fromkeys(
        ["input_tokens", "prompt_tokens", "request_tokens", "inputTokens", "promptTokens"], _INPUT
    ),
    **dict.fromkeys(["promptTokenCount", "prompt_token_count"], _INPUT),
    **dict.fromkeys(["output_tokens", "completion_tokens", "response_tokens", "outputTokens"], _OUTPUT),
    **dict.fromkeys(["completionTokens", "candidatesTokenCount", "candidates_token_count"], _OUTPUT),
    **dict.fromkeys(["cache_read_tokens", "cached_tokens", "cached_input_tokens", "cache_read"], _READ),
    **dict.fromkeys(["cache_read_input_tokens", "cacheReadInputTokens", "prompt_cache_hit_tokens"], _READ),
    **dict.fromkeys(["cachedContentTokenCount", "cached_content_token_count"], _READ),
    **dict.fromkeys(["cache_write_tokens", "cache_creation_input_tokens", "cache_creation"], _WRITE),
    "cacheWriteInputTokens": _WRITE,
    **dict.fromkeys(["reasoning_tokens", "reasoning_output_tokens", "output_reasoning_tokens"], _REASONING),
    **dict.fromkeys(
        ["reasoning", "thinking_tokens", "thoughtsTokenCount", "thoughts_token_count"], _REASONING
    ),
}
_BREAKDOWNS = {
    *("prompt_tokens_details", "completion_tokens_details", "input_tokens_details", "output_tokens_details"),
    *("input_token_details", "output_token_details"),
}
_CACHE_APART = {
    *(
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "cacheReadInputTokens",
        "cacheWriteInputTokens",
    ),
}
_THOUGHTS_APART = {"thoughtsTokenCount", "thoughts_token_count"}
_MOST = 2**40


def usage_of(logged: object) -> Usage | None:
    """Read a usage object, so that input includes cached tokens and output includes reasoning."""
    if not isinstance(logged, dict):
        return None
    counts: list[Any] = [None] * 5
    _collect(logged, counts)
    given, made, read, written, reasoned = counts
    if given is None and made is None:
        return None
    # Anthropic and Bedrock count cached tokens apart; gateways that write `prompt_tokens` have added them.
    if "prompt_tokens" not in logged and not _CACHE_APART.isdisjoint(logged):
        given = (given or 0) + (read or 0) + (written or 0)
    if reasoned and (
        not _THOUGHTS_APART.isdisjoint(logged)
        or logged.get("total_tokens") == (given or 0) + (made or 0) + reasoned
    ):
        made = (made or 0) + reasoned
    return Usage(given, made, read, written, reasoned)


def _collect(logged: Record, counts: list[Any]) -> None:
    for name, value in logged.items():
        place = _FIELDS.get(name)
        if place is None:
            if value and name in _BREAKDOWNS and isinstance(value, dict):
                _collect(value, counts)
        elif not counts[place]:
            count = value if type(value) is int else number(value)
            if count is not None and 0 <= count < _MOST:
                counts[place] = int(count)
