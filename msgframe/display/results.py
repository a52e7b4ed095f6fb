"""What `stats`, `tool_summary` and `timeline` return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgframe.display.html_renderer import HtmlRenderer, for_notebook
from msgframe.display.presets import DETAILED
from msgframe.display.text import printable
from msgframe.display.views import by_role

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from msgframe.display.rich_renderer import RichRenderer


@dataclass
class MessageStats:
    """How many messages and estimated tokens there are, in all and by role."""

    total_messages: int = 0
    messages_by_role: dict[str, int] = field(default_factory=dict)
    total_tokens: int = 0
    tokens_by_role: dict[str, int] = field(default_factory=dict)

    @property
    def avg_tokens_per_message(self) -> float:
        """Mean tokens in a message; 0.0 without messages."""
        return self.total_tokens / self.total_messages if self.total_messages else 0.0

    @property
    def tokens_counted(self) -> bool:
        """False when the token figures are 0 only because there was no counter."""
        return bool(self.tokens_by_role or self.total_tokens or not self.total_messages)

    def __str__(self) -> str:
        lines = [
            "Message Statistics",
            f"  Total messages: {self.total_messages}",
            f"  Total tokens:   {self.total_tokens}{'' if self.tokens_counted else ' (not counted)'}",
            f"  Avg tokens/msg: {self.avg_tokens_per_message:.1f}",
        ]
        for heading, counts in (("Messages", self.messages_by_role), ("Tokens", self.tokens_by_role)):
            if counts:
                lines.append(f"  {heading} by role:")
                lines += (f"    {role}: {count}" for role, count in by_role(counts))
        return printable("\n".join(lines))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from _rich().render_stats_renderables(self, DETAILED)

    def _repr_html_(self) -> str:
        return for_notebook(HtmlRenderer().render_stats(self, DETAILED))


@dataclass
class ToolCallInfo:
    """Every call of one tool. Item `i` of each list belongs to the same call."""

    tool_name: str
    call_count: int = 0
    arguments: list[dict[str, Any]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    tool_call_ids: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Tool: {self.tool_name} (called {self.call_count} time(s))"]
        for position, call_id in enumerate(self.tool_call_ids):
            lines.append(f"  [{call_id}]")
            if position < len(self.arguments):
                lines.append(f"    args: {self.arguments[position]}")
            if position < len(self.results):
                lines.append(f"    result: {self.results[position]}")
        return printable("\n".join(lines))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from _rich().render_tools_renderables([self], DETAILED)

    def _repr_html_(self) -> str:
        return for_notebook(HtmlRenderer().render_tools([self], DETAILED))


@dataclass
class Turn:
    """One prompt, the tool calls it led to and the reply."""

    index: int = 0
    user_content: str | None = None
    assistant_content: str | None = None
    tool_interactions: list[dict[str, Any]] = field(default_factory=list)
    """One dict a call, with the keys `tool_name`, `tool_call_id`, `arguments` and `result`."""
    system_context: str | None = None

    def __str__(self) -> str:
        texts = {
            "System": self.system_context,
            "User": self.user_content,
            "Assistant": self.assistant_content,
        }
        lines = [f"Turn {self.index}:"]
        lines += (f"  {speaker}: {text}" for speaker, text in texts.items() if text is not None)
        if self.tool_interactions:
            lines.append("  Tool interactions:")
        for call in self.tool_interactions:
            lines += [
                f"    [{call.get('tool_name', 'unknown')}] id={call.get('tool_call_id', '')}",
                f"      args: {call.get('arguments', {})}",
                f"      result: {call.get('result', '')}",
            ]
        return printable("\n".join(lines))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield _rich().render_turn_renderable(self, DETAILED)

    def _repr_html_(self) -> str:
        return for_notebook(HtmlRenderer().render_timeline([self], DETAILED))


def _rich() -> RichRenderer:
    from msgframe.display.rich_renderer import RichRenderer

    return RichRenderer()
