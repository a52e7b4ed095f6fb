"""Show results in a named preset and format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgframe.display.html_renderer import HtmlRenderer
from msgframe.display.plain_renderer import PlainTextRenderer
from msgframe.display.presets import get_preset
from msgframe.errors import UsageError

if TYPE_CHECKING:
    from rich.console import Console

    from msgframe.display.renderer import MessageRenderer
    from msgframe.display.results import MessageStats, ToolCallInfo, Turn


def print_stats(
    stats: MessageStats,
    *,
    preset: str = "detailed",
    format: str = "rich",
    console: Console | None = None,
    **options: Any,
) -> str:
    """Show messages and tokens by role, and return the text.

    `preset` is compact, detailed or verbose, and `options` change its fields. The rich format prints to
    `console`, plain prints to standard output, and html only returns.
    """
    settings = get_preset(preset, **options)
    renderer, target = _renderer_for(format, console)
    return renderer.render_stats(stats, settings, **target)


def print_timeline(
    turns: Sequence[Turn],
    *,
    preset: str = "detailed",
    format: str = "rich",
    console: Console | None = None,
    **options: Any,
) -> str:
    """Show a conversation turn by turn, and return the text. Options are those of `print_stats`."""
    settings = get_preset(preset, **options)
    renderer, target = _renderer_for(format, console)
    return renderer.render_timeline(turns, settings, **target)


def print_tools(
    tools: Sequence[ToolCallInfo],
    *,
    preset: str = "detailed",
    format: str = "rich",
    console: Console | None = None,
    **options: Any,
) -> str:
    """Show the calls of each tool, and return the text. Options are those of `print_stats`."""
    settings = get_preset(preset, **options)
    renderer, target = _renderer_for(format, console)
    return renderer.render_tools(tools, settings, **target)


def _renderer_for(format: str, console: Console | None) -> tuple[MessageRenderer, dict[str, Any]]:
    """Return the format's renderer, and the arguments that tell it where to print."""
    if format == "rich":
        from msgframe.display.rich_renderer import RichRenderer

        return RichRenderer(), {"console": console}
    if format == "plain":
        return PlainTextRenderer(), {}
    if format == "html":
        return HtmlRenderer(), {}
    raise UsageError(f"Unknown format: {format!r}. Valid formats: html, plain, rich")
