"""The subcommands, in the order that `--help` lists them."""

from typing import Annotated

import typer

from msgframe import __version__
from msgframe.cli import comparing, conversations, costs, overview, questions, reporting, storing
from msgframe.cli.options import expanded

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

for command in (
    overview.tools,
    overview.stats,
    questions.failures,
    questions.loops,
    questions.transitions,
    questions.arguments,
    questions.declared_tools,
    costs.usage,
    costs.context_cost,
    comparing.compare,
    overview.search,
    conversations.show,
    questions.sql,
    conversations.export,
    reporting.report,
    overview.problems,
    storing.ingest,
):
    app.command()(expanded(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"msgframe {__version__}")
        raise typer.Exit


@app.callback()
def msgframe(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Analyse logged LLM-agent conversations in bulk.

    \b
    Example:
      msgframe tools logs/

    Exit status: 0 done, 1 failed, 2 wrong call, 3 done but some records could not be read.
    """
