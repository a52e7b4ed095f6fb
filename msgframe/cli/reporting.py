"""The subcommand that writes the HTML report."""

import sys
from pathlib import Path
from typing import Annotated

from msgframe.cli.inputs import Input, Paths
from msgframe.cli.options import Option


def report(
    paths: Paths,
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    baseline: Annotated[
        list[str] | None, Option(metavar="PATH", help="Earlier logs to compare with. May be repeated.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    no_examples: Annotated[
        bool, Option("--no-examples", help="Leave out all conversation text, error messages included.")
    ] = False,
    no_redact: Annotated[bool, Option("--no-redact", help="Do not mask keys and e-mail addresses.")] = False,
    source: Input,
) -> None:
    """Write one self-contained HTML page about the logs.

    Examples:
      msgframe report logs/ -o report.html
      msgframe report today/ --baseline yesterday/ --no-examples -o report.html
    """
    logs = source.read(paths)
    # A baseline comes from another time, so the time filters would empty it.
    source.since = source.until = None
    before = source.read(baseline, "counts") if baseline else None
    logs.report(output, baseline=before, examples=not no_examples, redact=not no_redact, title=title)
    print(f"Wrote {output}.", file=sys.stderr)
