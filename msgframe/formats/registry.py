"""The formats that msgframe knows."""

from typing import TypeVar

from msgframe.errors import UsageError
from msgframe.formats.agno import Agno
from msgframe.formats.anthropic import Anthropic
from msgframe.formats.base import Format
from msgframe.formats.bedrock import Bedrock
from msgframe.formats.claude_code import ClaudeCode
from msgframe.formats.codex import Codex
from msgframe.formats.gemini import Gemini
from msgframe.formats.langchain import LangChain
from msgframe.formats.openai_batch import OpenAIBatch
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.openai_responses import OpenAIResponses
from msgframe.formats.pydantic_ai import PydanticAI
from msgframe.formats.request_response import RequestResponse
from msgframe.formats.sharegpt import ShareGPT

# The first to claim a record or message list reads it, so the most particular come first.
BUILT_IN: tuple[type[Format], ...] = (
    ClaudeCode,
    Codex,
    Agno,
    OpenAIBatch,
    RequestResponse,
    LangChain,
    PydanticAI,
    Gemini,
    ShareGPT,
    OpenAIResponses,
    Bedrock,
    Anthropic,
    OpenAIChat,
)

_registered: dict[str, type[Format]] = {}
_AnyFormat = TypeVar("_AnyFormat", bound=type[Format])


def register_format(format: _AnyFormat) -> _AnyFormat:
    """Add a format, ahead of the built-in ones. It works as a decorator; a name used again is replaced."""
    if not (isinstance(format, type) and issubclass(format, Format) and getattr(format, "name", None)):
        raise UsageError("register_format takes a subclass of msgframe.Format that has a name.")
    _registered[format.name] = format
    return format


def formats_for(name: str | None = None) -> tuple[type[Format], ...]:
    """Return the format of this name alone, or all of them."""
    known = (*_registered.values(), *BUILT_IN)
    if name is None:
        return known
    for format in known:
        if format.name == name.lower().replace("-", "_") or format.name == name:
            return (format,)
    raise UsageError(
        f"Unknown log format: {name!r}. Valid formats: {', '.join(sorted(one.name for one in known))}"
    )
