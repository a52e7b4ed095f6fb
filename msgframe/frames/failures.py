"""Which tool results are failures."""

import polars as pl

# "Error handling in Go" opens a document; "Error reading file" and "Error: ..." open a failure.
_LEADING = r"""(?x) ^\s* (?:OBSERVATION:\s*)? (?:\x1b\[[\d;]*m)* (?:
    (?:Error|ERROR) (?: \s*(?:[:!,.(\[\n]|-\s|$)
                      | \s+(?:\d|in\b|on\b|at\b|from\b|with\b|while\b|when\b|during\b|occurred|code:?\s*-?\d
                              |[a-z]+ing\b) )
  | error(?:\[\w+\])?:\s | \[(?:ERROR|Error)\] | <tool_use_error> | MCP\ error\ -?\d
  | Traceback\ \(most\ recent\ call\ last\)
  | (?:[A-Za-z_][\w.]*Error|[\w.]*Exception)(?::\s|\(['"])
  | An\ (?:unexpected\ )?error\ occurred
  | \{'error':\ '[^']
  | (?:(?:Chunk\ ID|Wall\ time|Command):[^\n]*\n)* (?:Exit\ code:?|Process\ exited\ with\ code)\ -?[1-9]
  | failed\ in\ sandbox\b | <returncode>-?[1-9]
)"""
_TITLE = r"^\s*(?:Error|ERROR)\s+(?:handling|logging|reporting|tracking|monitoring)\b[^:\n]*(?:\n|$)"
# The ends of the field names below: a pattern that opens with a quote would stop at every key.
_JSON_FIELD = r'(?:rror|_code|ncode)"\s*:\s*[^nf0\s]'
_TEXT = pl.col("content")
_NOTHING = ["", "false", "null", "0", "{}", "[]", "None", "none"]


def _field(path: str) -> pl.Expr:
    return _TEXT.str.json_path_match(f"$.{path}")


_SUSPICIONS = [
    _TEXT.str.contains(_LEADING).fill_null(False).alias("opens"),
    _TEXT.str.contains(_JSON_FIELD).alias("names"),
]
_IS_JSON_FAILURE = pl.coalesce(
    pl.coalesce(_field("isError"), _field("is_error")) == "true",
    pl.coalesce(_field("metadata.exit_code"), _field("exit_code"), _field("returncode")).str.contains(
        r"^-?[1-9]\d*$"
    )
    | ~_field("error").fill_null("").is_in(_NOTHING),
    False,
)


def reads_as_failure(texts: pl.Series) -> pl.Series:
    """Apply the text rules. They look only at how a result opens and at its top-level JSON fields."""
    frame = texts.to_frame("content")
    found = frame.select(_SUSPICIONS)
    verdicts = found["opens"]
    # Each pass over all the texts is slow, and parsing slower, so the other tests see only the suspects.
    if verdicts.any():
        suspects = verdicts.arg_true()
        verdicts = verdicts.scatter(suspects, ~texts.gather(suspects).str.contains(_TITLE))
    if found["names"].any():
        suspects = found["names"].arg_true()
        verdicts = verdicts.scatter(
            suspects.filter(frame[suspects].select(_IS_JSON_FAILURE).to_series()), True
        )
    return verdicts
