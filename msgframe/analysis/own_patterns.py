"""Where users' own patterns match, found so that masking those places leaves JSON valid."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgframe.errors import UsageError
from msgframe.jsontext import parse

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

LABEL = "REDACTED"
NUMBER = "NUMBER"
"""The label of a JSON number, which cannot give way to bare text."""

_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*+:)?|-?\d[\d.eE+-]*+')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_OPENS_AS_JSON = re.compile(r'\s*+[{\["]')
_LOOKS_AROUND = re.compile(r"(?<!\[)\^|\$|\\[AZz]|\(\?[=!<]")


class Span(NamedTuple):
    """A stretch of text to mask."""

    start: int
    end: int
    label: str


class OwnPatterns:
    """Python patterns. In JSON they see each string decoded, each number, and each `"key": value` pair."""

    def __init__(self, patterns: Patterns) -> None:
        listed = [patterns] if isinstance(patterns, str | re.Pattern) else patterns
        self._patterns = [_compiled(pattern) for pattern in listed]
        self._looks_around = any(_LOOKS_AROUND.search(pattern.pattern) for pattern in self._patterns)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def may_match(self, text: str) -> bool:
        """Rule a text out without taking its JSON apart."""
        if self._looks_around or "\\" in text:
            return True
        compact = text.replace('": ', '":')
        spacings = {text, compact, compact.replace('":', '": ')}
        return any(pattern.search(form) for pattern in self._patterns for form in spacings)

    def spans(self, text: str) -> Iterator[Span]:
        """Yield the places to mask, which may overlap."""
        return self._in_json(text) if _is_json(text) else self._in_text(text)

    def _in_text(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from (Span(*match.span(), LABEL) for match in pattern.finditer(text) if match[0])

    def _in_json(self, text: str) -> Iterator[Span]:
        key = None
        for token in _SCALAR.finditer(text):
            start, end = token.start(), token.start(1) if token[1] else token.end()
            literal = text[start:end]
            is_value = key is not None and not text[key.end() : start].strip()
            whole = key is not None and is_value and self._joins(key[0], literal)
            key = token if token[1] else None
            if literal[0] != '"':
                if whole or any(self._in_text(literal)):
                    yield Span(start, end, NUMBER)
            elif whole:
                yield Span(start + 1, end - 1, LABEL)
            else:
                yield from self._in_string(literal, start + 1)

    def _joins(self, key: str, value: str) -> bool:
        """Whether a match runs from a key into its value, in either of the usual spacings."""
        return any(
            span.start < len(key) and span.end > len(key) + len(gap) + value.startswith('"')
            for gap in ("", " ")
            for span in self._in_text(key + gap + value)
        )

    def _in_string(self, literal: str, offset: int) -> Iterator[Span]:
        found = list(self.spans(parse(literal) if "\\" in literal else literal[1:-1]))
        places, surplus = [], [0]
        for escape in _ESCAPE.finditer(literal) if found else ():
            places.append(escape.start() - 1 - surplus[-1])
            surplus.append(surplus[-1] + len(escape[0]) - 1)
        for span in found:
            start, end = (offset + place + surplus[bisect_left(places, place)] for place in span[:2])
            yield Span(start, end, span.label)


def _compiled(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError) as error:
        raise UsageError(f"Invalid pattern {pattern!r}: {error}. Patterns follow Python's re.") from None


def _is_json(text: str) -> bool:
    if not _OPENS_AS_JSON.match(text):
        return False
    try:
        parse(text)
    except (ValueError, RecursionError):
        return False
    return True
