"""How much a display shows."""

from dataclasses import dataclass, replace
from typing import Any

from msgframe.errors import UsageError


@dataclass(frozen=True)
class DisplayPreset:
    """The settings that every renderer follows."""

    show_tokens: bool = True
    max_content_length: int | None = 300
    """Characters kept of each text in a turn; None keeps all."""
    expand: bool = False
    """Show the texts of a turn whole, whatever `max_content_length` says."""
    show_tool_details: bool = False
    max_tool_arg_length: int = 200
    """Characters kept of each call's arguments and of its result."""
    limit: int | None = None
    """Turns shown in a timeline; None shows all."""

    def __post_init__(self) -> None:
        for name in ("max_content_length", "max_tool_arg_length", "limit"):
            value = getattr(self, name)
            if value is not None and value < 0:
                raise UsageError(f"{name} cannot be negative: {value}. Use 0 or more")


COMPACT = DisplayPreset(show_tokens=False, max_content_length=100, max_tool_arg_length=50)
DETAILED = DisplayPreset()
VERBOSE = DisplayPreset(max_content_length=None, expand=True, show_tool_details=True, max_tool_arg_length=500)

_PRESETS = {"compact": COMPACT, "detailed": DETAILED, "verbose": VERBOSE}


def get_preset(name: str = "detailed", **overrides: Any) -> DisplayPreset:
    """Return a named preset, or a copy of it with some fields changed.

    >>> get_preset("compact", limit=5).limit
    5
    """
    if name not in _PRESETS:
        raise UsageError(f"Unknown preset name: {name!r}. Valid presets: {', '.join(_PRESETS)}")
    return replace(_PRESETS[name], **overrides) if overrides else _PRESETS[name]
