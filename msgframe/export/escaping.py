"""Logged text stays text: in a spreadsheet's cell, and under a Markdown parser."""

import polars as pl

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}])"
_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?$"

# Lists, emphasis, quotes, tables and code spans end with their paragraph, so they may stay as they are.
_ACTS_AS_MARKDOWN = r"""(?x)
    <[A-Za-z/!?] | <[^\ \t\r\n<>]*@ | \]\( | \]: | ``` | ~~~
  | (?:^|[\r\n]) [\ \t>*+\-0-9.)]*
    (?: \#{1,6} (?:[\ \t\r\n]|$) | [\-=_*] [\-=_*\ \t]* (?:[\r\n]|$) )
  | [*_]{2} (?:Tool\ Call|Tool|Result|Reasoning):
"""
_INLINE_MARKS = r"[\\`*\[\]<>&|#~$]|\b_|_\b"


def spreadsheet_cell(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run. Empty text becomes an empty cell."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then("'" + text).when(text != "").then(text)


def markdown_line(text: pl.Expr) -> pl.Expr:
    """Escape text that must stay within one line, as in a heading or a table's cell."""
    return text.str.replace_all(_INLINE_MARKS, r"\$0").str.replace_all(r"\r\n|[\r\n]", " ")


def markdown_fence(text: pl.Expr, language: str = "") -> pl.Expr:
    """Keep text exactly, in a fence longer than any that it holds."""
    longest = text.str.extract_all("`{3,}").list.sort().list.last().fill_null("``")
    return pl.concat_str(longest, pl.lit(f"`{language}\n"), text, pl.lit("\n`"), longest)


def markdown_block(text: pl.Expr) -> pl.Expr:
    """Fence text that could add HTML, a link, a heading or a rule, or reach past its own end."""
    return pl.when(text.str.contains(_ACTS_AS_MARKDOWN)).then(markdown_fence(text)).otherwise(text)
