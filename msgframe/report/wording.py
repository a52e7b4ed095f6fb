"""Numbers and logged text, shortened for a page."""

from collections.abc import Iterable
from datetime import datetime

from msgframe.display.text import printable_line

_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def count(number: int, noun: str) -> str:
    """Return "1 call" or "1,200 calls"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def compact(number: float, digits: int = 3) -> str:
    """Return "950", "12.3k" or "4.56M"."""
    if number < 1000:
        return f"{number:.0f}"
    rounded = float(f"{number:.{digits}g}")
    size, suffix = next(unit for unit in _UNITS if rounded >= unit[0])
    return f"{rounded / size:g}{suffix}"


def dollars(amount: float) -> str:
    """Return an amount in cents, unless that would read as nothing."""
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def seconds(duration: float) -> str:
    """Return a duration in hundredths, unless that would read as nothing."""
    return "<0.01" if 0 < duration < 0.005 else f"{duration:,.2f}"


def span(first: datetime, last: datetime) -> str:
    """Return "10 Mar 2025 to 16 Mar 2025", or one day."""
    return " to ".join(dict.fromkeys(f"{time.day} {time:%b %Y}" for time in (first, last)))


def shortened(text: str, most: int) -> str:
    """Put text on one line and cut its middle, since names and paths often differ only at the end."""
    text = printable_line(text if len(text) <= 2 * most else text[:most] + text[-most:])
    return text if len(text) <= most else f"{text[: most - most // 2 - 1]}…{text[-(most // 2) :]}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """Return "a, b, c and 12 more"."""
    names = list(names)
    shown = ", ".join(shortened(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
