"""The subcommand that compares two sets of logs."""

import sys
from typing import Annotated

from msgframe.cli import FAILED
from msgframe.cli.inputs import Input
from msgframe.cli.options import Argument, Option
from msgframe.cli.outputs import ESTIMATES, Output
from msgframe.errors import MsgframeError

_METHOD = (
    "low and high bound the difference with 95% confidence. "
    "up and down allow for the number of comparisons, so they take more evidence."
)


def compare(
    before: Annotated[str, Argument(metavar="BEFORE", help="A file, folder, quoted glob, URL or store.")],
    after: Annotated[str, Argument(metavar="AFTER", help="The same, after the change.")],
    *,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with 1 if an error rate or result size went up.")
    ] = False,
    out: Output,
    source: Input,
) -> None:
    """Compare each tool's calls, error rate and result tokens before and after a change.

    Example:
      msgframe compare main/ branch/ --fail-on-regression
    """
    old, new = source.read([before], "counts"), source.read([after], "counts")
    from msgframe import logs
    from msgframe.display.text import printable_line

    if fail_on_regression and not (len(old) and len(new)):
        raise MsgframeError("One side has no conversations, so nothing was checked. Loosen the filters.")
    table = logs.compare(old, new)
    out.show(
        table.drop("flagged", "conversations_before", "conversations_after") if out.is_for_reading else table,
        old,
        new,
        title=f"{len(old):,} conversations before, {len(new):,} after",
        caption=_METHOD if source.no_tokens else f"{_METHOD} {ESTIMATES}",
    )
    worse = table.filter("regression").select("tool_name", "metric", "before", "after")
    if fail_on_regression and len(worse):
        for tool, metric, was, now in worse.iter_rows():
            print(
                f"msgframe: {printable_line(tool)}: {metric} rose from {was:.4g} to {now:.4g}",
                file=sys.stderr,
            )
        source.name_problems()
        raise SystemExit(FAILED)
