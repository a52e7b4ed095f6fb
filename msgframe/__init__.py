"""Analyse logged LLM-agent conversations in bulk, as Polars frames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msgframe.display import (
        COMPACT,
        DETAILED,
        VERBOSE,
        DisplayPreset,
        HtmlRenderer,
        MessageRenderer,
        MessageStats,
        PlainTextRenderer,
        RichRenderer,
        ToolCallInfo,
        Turn,
        get_preset,
        print_stats,
        print_timeline,
        print_tools,
    )
    from msgframe.errors import (
        MsgframeError,
        RecordError,
        SourceError,
        StoreError,
        UnknownConversationError,
        UsageError,
    )
    from msgframe.formats import Conversation, Format, Fragment, register_format
    from msgframe.logs import Logs, compare
    from msgframe.message import (
        Audio,
        Citations,
        File,
        Image,
        Message,
        MessageMetrics,
        MessageReferences,
        Video,
    )
    from msgframe.query import MessageQuery
    from msgframe.reading import from_messages, ingest, read
    from msgframe.tokens import TokenCounter, TokenizerConfig

__version__ = "0.1.0"
__all__ = [
    "COMPACT",
    "DETAILED",
    "VERBOSE",
    "Audio",
    "Citations",
    "Conversation",
    "DisplayPreset",
    "File",
    "Format",
    "Fragment",
    "HtmlRenderer",
    "Image",
    "Logs",
    "Message",
    "MessageMetrics",
    "MessageQuery",
    "MessageReferences",
    "MessageRenderer",
    "MessageStats",
    "MsgframeError",
    "PlainTextRenderer",
    "RecordError",
    "RichRenderer",
    "SourceError",
    "StoreError",
    "TokenCounter",
    "TokenizerConfig",
    "ToolCallInfo",
    "Turn",
    "UnknownConversationError",
    "UsageError",
    "Video",
    "compare",
    "from_messages",
    "get_preset",
    "ingest",
    "print_stats",
    "print_timeline",
    "print_tools",
    "read",
    "register_format",
]

# Cheapest first. Workers and `msgframe --help` import this package and need none of them.
_PUBLIC_MODULES = ("errors", "formats", "display", "reading", "logs", "query", "tokens", "message")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _PUBLIC_MODULES:
            if found := getattr(import_module(f"msgframe.{module}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module 'msgframe' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
