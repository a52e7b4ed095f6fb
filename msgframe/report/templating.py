"""The templates, set up so that whatever is written into them stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from msgframe.display.text import printable
from msgframe.report.wording import count, seconds, shortened


def _as_shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def templates() -> Environment:
    """Return the environment that loads templates/."""
    environment = Environment(
        loader=PackageLoader("msgframe.report"),
        autoescape=True,
        finalize=_as_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(count=count, seconds=seconds, shortened=shortened)
    return environment
