"""Reduce an error to what it has in common with others of its kind."""

import polars as pl

from msgframe.analysis.groups import cut_between_words

_LONGEST = 200
_JSON_MESSAGES = ("error.message", "error", "message", "stderr", "output", "content[0].text")
_WRAPPING = r"\x1b\[[0-9;]*[A-Za-z]|</?(?:tool_use_error|output)>"
_SHELL_HEADER = r"""(?x) ^ (?: \s*
    (?: (?:Chunk\ ID|Wall\ time|Command|Original\ token\ count|Total\ output\ lines|Output):
      | Exit\ code | Process\ exited\ with\ code | <returncode> ) [^\n]* \n )+"""
_LAST_EXCEPTION = r"(?s)^.*Traceback \(most recent call last\):\r?\n(?:[ \t][^\n]*\n|\r?\n)*(\S[^\n]*)"
# A line that ends in a colon, or only says "Error", announces the next one.
_FIRST_LINE = r"^\s*((?:(?:[^\n]*:|(?i:error))[ \t\r]*\n\s*)?[^\n]*)"
_MASKS = {
    r"\[[A-Z_]+-[0-9a-f]{12}\]": "<redacted>",
    r"""\b[a-z][a-z0-9+]*://[^\s"'<>]*[^\s"'<>.,:;)]""": "<url>",
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "<email>",
    r"\b(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{4})(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?": "<date>",
    r"\b\d\d?:\d\d:\d\d(?:\.\d+)?\b": "<time>",
    r"""(?x) (^|[\s"'`(\[=:]) (?: (?:~|\.\.?|[A-Za-z]:)?[/\\]+[\w.] (?:[^\s"'`:,]*[\w/])?
                                | [\w.-]+/[^\s"'`:,]*(?:/[\w-]+|\.\w+) )""": "${1}<path>",
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b": "<id>",
    r"#?\b(?:[\w-]*[A-Za-z_][\w-]*\d|\d+[A-Za-z]{4})\w*(?:-\w+)*": "<id>",
    r"(?:\B-)?\d+(?:[.,]\d+)*": "<n>",
    r"(<\w+>)(?:, ?<\w+>)+": "${1}",
    r"\s+": " ",
}


def signatures(errors: pl.Series) -> pl.DataFrame:
    """Return each distinct `content` with its `signature`: its telling line, the particulars masked."""
    content, text = pl.col("content"), pl.col("text")
    as_json = pl.when(content.str.contains(r"^\s*\{")).then(content)
    messages = (as_json.str.json_path_match(f"$.{path}").replace("", None) for path in _JSON_MESSAGES)
    line = pl.coalesce(text.str.extract(_LAST_EXCEPTION), text.str.extract(_FIRST_LINE)).str.head(
        5 * _LONGEST
    )
    for pattern, placeholder in _MASKS.items():
        line = line.str.replace_all(pattern, placeholder)
    return (
        errors.unique()
        .to_frame("content")
        .lazy()
        .with_columns(text=pl.coalesce(*messages, content, pl.lit("")))
        .with_columns(text.str.replace_all(_WRAPPING, "").str.strip_chars().str.replace(_SHELL_HEADER, ""))
        .with_columns(text=line.str.strip_chars())
        .select(content, signature=cut_between_words(text, _LONGEST).replace("", "(no text)"))
        .collect()
    )
