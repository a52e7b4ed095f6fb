"""The subcommands that show or save whole conversations."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from msgframe.cli.inputs import Input, Paths
from msgframe.cli.options import Argument, Option
from msgframe.cli.outputs import use_utf8
from msgframe.errors import UsageError
from msgframe.export.kinds import CONVERSATION_FORMATS, format_for


class Preset(StrEnum):
    COMPACT = "compact"
    DETAILED = "detailed"
    VERBOSE = "verbose"


class View(StrEnum):
    RICH = "rich"
    PLAIN = "plain"
    HTML = "html"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"


def show(
    arguments: Annotated[
        list[str],
        Argument(metavar="PATH... ID", help="The logs, then the id. A log of one conversation needs no id."),
    ],
    *,
    preset: Annotated[Preset, Option(help="How much of each turn to show.")] = Preset.VERBOSE,
    limit: Annotated[int | None, Option(metavar="N", min=0, help="Show the first N turns.")] = None,
    format: Annotated[View, Option(help="markdown, json and csv hold every message whole.")] = View.RICH,
    source: Input,
) -> None:
    """Print one conversation, turn by turn.

    Examples:
      msgframe show logs/ 3f2a9c41d07e
      msgframe show run.json --format markdown
    """
    source.no_tokens = True
    logs = source.read(arguments[:-1] or arguments)
    if len(arguments) == 1 and len(logs) > 1:
        raise UsageError(
            f"{arguments[0]} holds {len(logs):,} conversations. Add an id, such as {next(iter(logs))}"
        )
    query = logs[arguments[-1] if len(arguments) > 1 else next(iter(logs))]
    if format in (View.RICH, View.PLAIN, View.HTML):
        use_utf8()
        drawn = query.print_timeline(preset=preset.value, format=format.value, limit=limit)
        if format is View.HTML:
            print(drawn)
    else:
        from msgframe.export.files import STDOUT, whole_file

        with whole_file(STDOUT) as file:
            file.write(str(query.export(format.value)).removesuffix("\n").encode() + b"\n")


def export(
    paths: Paths,
    *,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    format: Annotated[
        str | None,
        Option(
            metavar=f"[{'|'.join(CONVERSATION_FORMATS)}]", help="[default: by FILE's extension, else jsonl]"
        ),
    ] = None,
    max_content_length: Annotated[
        int | None, Option(metavar="N", min=0, help="Cut longer texts, in csv and markdown.")
    ] = None,
    source: Input,
) -> None:
    """Write conversations as JSON, JSON Lines, CSV, Markdown or Parquet.

    Examples:
      msgframe export logs/ -o messages.parquet
      msgframe export logs/ --format markdown --max-content-length 500
    """
    path = output or Path("-")
    format = format_for(path, format or (None if path.suffix else "jsonl"), CONVERSATION_FORMATS)
    source.no_tokens = source.no_tokens or format not in ("csv", "parquet")
    logs = source.read(paths)
    logs.write(path, format=format, max_content_length=max_content_length)
    if output is not None:
        print(f"Wrote {len(logs):,} conversations to {output}.", file=sys.stderr)
