"""Token estimates for texts and messages, with no network."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from msgframe.analysis.listing import Listing
from msgframe.errors import UsageError
from msgframe.tokenizer import (
    DEFAULT_ENCODING,
    TOKENS_PER_REQUEST,
    Encoding,
    check_encoding,
    count_tokens,
    encoding_name,
)

# The first name found in a model's name decides, so "gpt-4o" stands before "gpt-4".
_FAMILIES = {
    **dict.fromkeys(["gpt-5", "gpt-4o", "gpt-4.1", "gpt-4.5"], "o200k_base"),
    **dict.fromkeys(["llama", "mistral", "gpt-4", "gpt-3.5"], "cl100k_base"),
}


class TokenizerConfig(BaseModel):
    """The settings of a TokenCounter."""

    encoding: str = DEFAULT_ENCODING
    cache_tokenizer: bool = True
    """Accepted for configurations that set it; a vocabulary is always loaded once."""
    safety_margin: float = Field(default=0.05, ge=0, le=0.5)
    """The share that `count_with_margin` adds."""
    model_mapping: dict[str, str] = Field(default_factory=_FAMILIES.copy)
    """Part of a model's name, and its encoding."""


class TokenCounter:
    """Estimates tokens. Name an `encoding`, or give a tiktoken Encoding, or a `model` to look one up for.

    >>> TokenCounter(model="gpt-4o").count("hello world")
    2
    """

    def __init__(
        self,
        config: TokenizerConfig | None = None,
        *,
        encoding: Encoding | None = None,
        model: str | None = None,
    ) -> None:
        if not isinstance(config, TokenizerConfig | None):
            raise UsageError("config must be a TokenizerConfig. Name a tokenizer with encoding= or model=.")
        if encoding is not None and model is not None:
            raise UsageError("A model decides its encoding. Give encoding or model, not both.")
        self.config = config or TokenizerConfig()
        if encoding is None:
            encoding = self.config.encoding if model is None else self.get_encoding_for_model(model)
        check_encoding(encoding)
        self.encoding: Encoding = encoding

    def __repr__(self) -> str:
        return f"TokenCounter(encoding={encoding_name(self.encoding)!r})"

    def count(self, text: str) -> int:
        """Count a text's tokens. Special-token text such as `<|endoftext|>` is plain text."""
        if not isinstance(text, str):
            raise TypeError(f"count takes text, not {type(text).__name__}. For messages, use count_messages.")
        return count_tokens([text], self.encoding)[0]

    def count_messages(self, messages: Sequence[Any]) -> int:
        """Estimate a request that holds these messages: their roles, texts and calls, plus framing.

        For one message, this is its `token_count` in the frames.
        """
        listing = Listing(messages)
        # Each row's estimate holds a request's framing, which messages sent together pay once.
        shared = TOKENS_PER_REQUEST * (len(set(listing.origins)) - 1)
        return sum(listing.estimates(self._count_each)) - shared

    def count_with_margin(self, text: str) -> int:
        """Count a text's tokens and add the safety margin, rounded down."""
        tokens = self.count(text)
        return tokens + int(tokens * self.config.safety_margin)

    def fits_context(self, text: str, max_tokens: int) -> bool:
        """Say whether a text, with the safety margin, takes at most `max_tokens`."""
        return self.count_with_margin(text) <= max_tokens

    def get_encoding_for_model(self, model: str) -> str:
        """Return a model's encoding: from `model_mapping`, else tiktoken's table, else the configured one."""
        for family, encoding in self.config.model_mapping.items():
            if family.lower() in model.lower():
                return encoding
        from tiktoken import encoding_name_for_model

        try:
            return encoding_name_for_model(model.lower().rpartition("/")[2])
        except KeyError:
            return self.config.encoding

    def _count_each(self, texts: Sequence[str | None]) -> list[int]:
        if _is_ours(self.count, _COUNT):
            return count_tokens(texts, self.encoding)
        return [self.count(text) if text else 0 for text in texts]


_COUNT, _COUNT_MESSAGES = TokenCounter.count, TokenCounter.count_messages


def batch_encoding(counter: Any) -> Encoding | None:
    """Return a counter's encoding if counting many texts at once gives just what its own methods would."""
    is_stock = (
        isinstance(counter, TokenCounter)
        and _is_ours(counter.count, _COUNT)
        and _is_ours(counter.count_messages, _COUNT_MESSAGES)
    )
    return counter.encoding if is_stock else None


def _is_ours(method: object, function: object) -> bool:
    return getattr(method, "__func__", None) is function
