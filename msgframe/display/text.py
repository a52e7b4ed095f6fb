"""Logged text made safe to show."""

import re

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out control characters, bidi overrides and lone surrogates, as in `\x1b`.

    Tabs and line ends stay; CRLF is one line end.
    """
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """Spell out tabs and line ends too, for a name that must stay in its place."""
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def inert(text: str) -> str:
    r"""Spell out what `printable` does, but as in `\u001b`, so that JSON keeps its meaning."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))
