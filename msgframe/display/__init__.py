"""Results for people to read: in a terminal, as plain text or as HTML."""

from typing import TYPE_CHECKING, Any

from msgframe.display.functions import print_stats, print_timeline, print_tools
from msgframe.display.html_renderer import HtmlRenderer
from msgframe.display.plain_renderer import PlainTextRenderer
from msgframe.display.presets import COMPACT, DETAILED, VERBOSE, DisplayPreset, get_preset
from msgframe.display.renderer import MessageRenderer
from msgframe.display.results import MessageStats, ToolCallInfo, Turn

if TYPE_CHECKING:
    from msgframe.display.rich_renderer import RichRenderer

__all__ = [
    "COMPACT",
    "DETAILED",
    "VERBOSE",
    "DisplayPreset",
    "HtmlRenderer",
    "MessageRenderer",
    "MessageStats",
    "PlainTextRenderer",
    "RichRenderer",
    "ToolCallInfo",
    "Turn",
    "get_preset",
    "print_stats",
    "print_timeline",
    "print_tools",
]


def __getattr__(name: str) -> Any:
    # Rich is slow to import, and most users of this package only want the result classes.
    if name == "RichRenderer":
        from msgframe.display.rich_renderer import RichRenderer

        return RichRenderer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
