"""The subcommands that sum logs up."""

from typing import Annotated

from msgframe.cli.inputs import Input, Paths
from msgframe.cli.options import By, Option
from msgframe.cli.outputs import ESTIMATES, Output


def tools(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Report each tool's calls, failures, tokens and durations.

    Examples:
      msgframe tools logs/
      msgframe tools 'runs/*.json' --by reward --format csv -o tools.csv
    """
    logs = source.read(paths, "counts" if by else "calls")
    caption = "Durations are in seconds." if source.no_tokens else f"{ESTIMATES} Durations are in seconds."
    out.show(logs.tool_report(by), logs, title=f"Tools in {len(logs):,} conversations", caption=caption)


def stats(paths: Paths, *, out: Output, source: Input) -> None:
    """Count messages and estimated tokens by role.

    Example:
      msgframe stats logs/ --format json
    """
    logs = source.read(paths, "counts")
    import polars as pl

    found = logs.stats()
    rows = [
        (role, count, found.tokens_by_role.get(role))
        for role, count in sorted(found.messages_by_role.items())
    ]
    table = pl.DataFrame(rows, {"role": pl.String, "messages": pl.Int64, "tokens": pl.Int64}, orient="row")
    title = f"{found.total_messages:,} messages in {len(logs):,} conversations"
    caption = (
        f"{found.total_tokens:,} tokens in all. {ESTIMATES}"
        if found.tokens_by_role
        else "Tokens were not counted."
    )
    out.show(table, logs, title=title, caption=caption)


def search(
    paths: Paths,
    *,
    content: Annotated[
        str | None, Option("--content", "-c", metavar="TEXT", help="Text to find, in any case.")
    ] = None,
    regex: Annotated[bool, Option("--regex", help="Take TEXT as a Python regular expression.")] = False,
    role: Annotated[str | None, Option("--role", metavar="ROLE", help="Only messages of this role.")] = None,
    tool: Annotated[
        str | None,
        Option("--tool", "--tool-name", metavar="NAME", help="Only this tool's calls and results."),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", min=0, help="Show at most N. [default: 50 in a table]")
    ] = None,
    out: Output,
    source: Input,
) -> None:
    """Find messages by text, role or tool.

    Examples:
      msgframe search logs/ --content timeout --role tool
      msgframe search logs/ --regex --content 'order \\d+' --format jsonl
    """
    source.no_tokens = source.no_tokens or out.is_for_reading
    logs = source.read(paths)
    import polars as pl

    found = logs.filter(role=role, tool_name=tool, content=content, regex=regex)
    total = len(found)
    if out.is_for_reading:
        text = pl.col("content").str.replace_all(r"\s+", " ")
        short = pl.when(text.str.len_chars() > 200).then(text.str.head(200) + "…").otherwise(text)
        found = found.head(50 if limit is None else limit).select(
            "conversation_id", "message_index", "role", "tool_name", short
        )
    elif limit is not None:
        found = found.head(limit)
    caption = f"The first {len(found):,} are shown; --limit shows more." if len(found) < total else None
    out.show(found, logs, title=f"{total:,} matching messages", caption=caption)


def problems(paths: Paths, *, out: Output, source: Input) -> None:
    """List the files and records that could not be read.

    Example:
      msgframe problems logs/
    """
    source.no_tokens = True
    logs = source.read(paths, "calls", may_be_empty=True)
    out.show(
        logs.problems, logs, title=f"{len(logs.problems):,} problems; {len(logs):,} conversations were read"
    )
