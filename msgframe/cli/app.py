"""The subcommands, in the order that `--help` lists them."""

import argparse

from msgframe import __version__
from msgframe.cli import comparing, conversations, costs, overview, questions, reporting, storing
from msgframe.cli.options import Command, run

_LISTED: tuple[Command, ...] = (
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
)
COMMANDS = {command.__name__.replace("_", "-"): command for command in _LISTED}

_HELP = """Analyse logged LLM-agent conversations in bulk.

Example:
  msgframe tools logs/

Commands:
{commands}

Exit status: 0 done, 1 failed, 2 wrong call, 3 done but some records could not be read.
`msgframe COMMAND --help` lists a command's options."""


def app(words: list[str]) -> None:
    """Run the subcommand that the words name."""
    summaries = (
        f"  {name:16}{(command.__doc__ or '').splitlines()[0]}" for name, command in COMMANDS.items()
    )
    parser = argparse.ArgumentParser(
        "msgframe",
        usage="msgframe COMMAND PATH... [options]",
        description=_HELP.format(commands="\n".join(summaries)),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"msgframe {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    name = parser.parse_args(words[:1] or ["--help"]).command
    run(COMMANDS[name], f"msgframe {name}", words[1:])
