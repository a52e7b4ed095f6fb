"""What every renderer offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from msgframe.display.presets import DisplayPreset
    from msgframe.display.results import MessageStats, ToolCallInfo, Turn


class MessageRenderer(ABC):
    """Draws statistics, timelines and tool summaries in one output format."""

    @abstractmethod
    def render_stats(self, stats: MessageStats, preset: DisplayPreset) -> str:
        """Draw messages and tokens by role."""

    @abstractmethod
    def render_timeline(self, turns: Sequence[Turn], preset: DisplayPreset) -> str:
        """Draw a conversation turn by turn."""

    @abstractmethod
    def render_tools(self, tools: Sequence[ToolCallInfo], preset: DisplayPreset) -> str:
        """Draw the calls of each tool."""
