"""What secrets look like, in Polars' regular expressions, which take linear time.

The patterns run on raw text that may be JSON, nested to any depth. So a secret may follow an escape such as
`\\n`, and it never holds a double quote or half of an escape: masking it leaves the JSON valid.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    """One kind of secret: what comes `before` it, and the `secret` itself. Neither has capturing groups."""

    label: str
    hint: str
    """A quick test that passes every text that holds one."""
    before: str
    secret: str


_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\[nrtbf]"
_BOUNDARY = rf"^|{_ESCAPE}|%[0-9a-fA-F]{{2}}|\[[0-9;]*m|[^A-Za-z0-9]"
# Some JSON writers escape "/", "+" and "=".
_ESCAPED_SIGN = r"\\+(?:/|u00(?i:2b|2f|3d))"
_BASE64 = rf"(?:[A-Za-z0-9+/=]|{_ESCAPED_SIGN})"
_TOKEN = rf"(?:[A-Za-z0-9+/=_~-]|{_ESCAPED_SIGN})"
_DOTTED = rf"(?:\.?{_TOKEN})"
_SPACE = r"(?:[ \t]|%20|\\+[nt])"
_QUOTE = r"""(?:\\*["'])"""
_IS_QUOTED = rf"{_QUOTE}?[ \t]*(?::|=>?)\s*{_QUOTE}"
_IS_BARE = r"[ \t]*[:=][ \t]*"

_PREFIXED_KEYS = "|".join(
    [
        r"sk-[A-Za-z0-9_-]{16,}",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16,}",
        r"(?:AIza|ya29\.|GOCSPX-)[A-Za-z0-9_-]{20,}",
        r"(?:gh[pousr]|hf|gsk|npm|r8|sk)_[A-Za-z0-9]{20,}",
        r"(?:github_pat_|glpat-|lsv2_(?:pt|sk)_|pcsk_|pypi-AgE|nvapi-)[A-Za-z0-9_-]{20,}",
        r"(?:xai|pplx|tvly|tvly-dev|tvly-prod)-[A-Za-z0-9]{20,}",
        r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
        r"SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    ]
)
_JWT = r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*"
_KEY_NAME = (
    r"(?i-u:(?:api|access|secret|private|subscription|account)[_-]?key"
    r"|(?:access|auth|api|refresh|session|bearer)[_-]?token|[_-]token|secret)"
)
_PASSWORD_NAME = r"(?i-u:passw(?:or)?d)"
_PEM = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

# Latin, Greek and Cyrillic. Scripts that put no space before an address would be masked along with it.
_LETTER = r"(?:[A-Za-z\u00c0-\u04ff]|\\+u0(?i:0[c-f]|[1-4][0-9a-f])[0-9a-fA-F])"
_LOCAL = rf"(?:{_LETTER}|[0-9._%+-]|\\+u002[bB])"
_AT = r"(?:@|%40|\\+u0040)"
_DOMAIN = rf"{_AT}(?:(?:{_LETTER}|[0-9-])+\.)+{_LETTER}{{2,}}"
_NAME = rf"{_LOCAL}+(?:'{_LOCAL}+)?"

RULES = (
    Rule(
        "PRIVATE_KEY",
        "PRIVATE KEY",
        "",
        rf'-----BEGIN {_PEM}(?:-{{0,4}}(?:[^"\\-]|\\+[^"\\]))*(?:-+END {_PEM})?',
    ),
    # The lines of a key that is split over several quoted strings, or whose start was cut off.
    Rule("PRIVATE_KEY", "PRIVATE KEY(?: BLOCK)?-----", rf"^|{_ESCAPE}|[^A-Za-z0-9\\]", rf"{_BASE64}{{60,}}"),
    Rule("API_KEY", _PREFIXED_KEYS, _BOUNDARY, _PREFIXED_KEYS),
    Rule("API_KEY", _KEY_NAME, _KEY_NAME + _IS_QUOTED, rf"{_TOKEN}{_DOTTED}{{7,}}"),
    Rule("API_KEY", _KEY_NAME, _KEY_NAME + _IS_BARE, rf"{_TOKEN}{{16,}}{_DOTTED}*"),
    Rule("TOKEN", _JWT, "", _JWT),
    Rule(
        "TOKEN",
        "(?i-u:authorization)",
        rf"(?i-u:authorization)(?:{_IS_QUOTED}|{_IS_BARE})(?i-u:bearer|basic|token){_SPACE}+",
        rf"{_DOTTED}+",
    ),
    # Without the header's name, "bearer" is also a word: what follows must be long, or hold a digit.
    Rule(
        "TOKEN",
        "(?i-u:bearer)",
        rf"(?i-u:bearer){_SPACE}+",
        rf"{_DOTTED}{{16,}}|{_DOTTED}*[0-9]{_DOTTED}{{5,}}|{_DOTTED}{{5,}}[0-9]{_DOTTED}*",
    ),
    Rule(
        "PASSWORD",
        _PASSWORD_NAME,
        _PASSWORD_NAME + _IS_QUOTED,
        r"""[^\s"'\\,:\[\]}](?:[^"'\\\n]|\\+[/u])*""",
    ),
    Rule("PASSWORD", _PASSWORD_NAME, _PASSWORD_NAME + "=", r"""[^\s"'\\,;&\[)][^\s"'\\;&]*"""),
    Rule("EMAIL", "@|%40|u0040", rf"^|{_ESCAPE}|[^A-Za-z0-9\\]", _NAME + _DOMAIN),
    # After a backslash that opens no escape, as in DOMAIN\name@example.com.
    Rule("EMAIL", rf"\\{_LOCAL}+@", r"\\", rf"(?:[A-Za-z0-9&&[^nrtbfu]]|u[g-z]){_LOCAL}*{_DOMAIN}"),
)
