"""The subcommands that ask how agents use their tools."""

from typing import Annotated

from msgframe.cli.inputs import Input, Paths
from msgframe.cli.options import Argument, By, Option
from msgframe.cli.outputs import ESTIMATES, Output


def failures(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Group failed tool results by their message.

    Example:
      msgframe failures logs/ --by model
    """
    logs = source.read(paths)
    table = logs.failures(by)
    caption = "Retried: the tool was called again afterwards. Recovered: that call succeeded."
    out.show(
        table.drop("example") if out.is_for_reading else table,
        logs,
        title=f"{table['count'].sum():,} failures in {len(logs):,} conversations",
        caption=caption if source.no_tokens else f"{caption} {ESTIMATES}",
    )


def loops(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Find repeated calls, runs of failures and A-B-A-B cycles.

    Example:
      msgframe loops logs/ --by conversation_id
    """
    logs = source.read(paths)
    caption = "A call can be in loops of several kinds." + ("" if source.no_tokens else f" {ESTIMATES}")
    out.show(logs.loops(by), logs, title=f"Loops in {len(logs):,} conversations", caption=caption)


def transitions(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Count which tool follows which.

    Example:
      msgframe transitions logs/ --where reward=0
    """
    source.no_tokens = True
    logs = source.read(paths, "counts")
    caption = "The share is of all steps from from_tool. The error rate is that of the call to to_tool."
    out.show(logs.transitions(by), logs, title=f"Steps in {len(logs):,} conversations", caption=caption)


def arguments(
    paths: Paths,
    *,
    tool: Annotated[str | None, Option("--tool", metavar="NAME", help="Only this tool.")] = None,
    by: By = None,
    out: Output,
    source: Input,
) -> None:
    """Describe the keys and values that tools are called with.

    Example:
      msgframe arguments logs/ --tool issue_refund
    """
    source.no_tokens = True
    logs = source.read(paths)
    caption = "The share is of the tool's calls."
    out.show(
        logs.arguments(tool, by), logs, title=f"Arguments in {len(logs):,} conversations", caption=caption
    )


def declared_tools(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Find tools that are declared but never called, or called but not declared.

    Example:
      msgframe declared-tools logs/
    """
    source.no_tokens = True
    logs = source.read(paths, "counts")
    caption = "Only conversations whose log declares its tools are counted."
    out.show(logs.declared_tools(by), logs, title="Declared tools", caption=caption)


def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="A query in Polars' SQL.")],
    paths: Paths,
    *,
    field: Annotated[
        list[str] | None, Option(metavar="KEY", help="Add an envelope field or a period as a column.")
    ] = None,
    out: Output,
    source: Input,
) -> None:
    """Query conversations, messages, tool_calls, tool_results and problems.

    Example:
      msgframe sql 'select role, count(*) from messages group by role' logs/
    """
    if _reads_as_sql(paths[-1]) and not _reads_as_sql(query):
        query, paths = paths[-1], [query, *paths[:-1]]
    logs = source.read(paths)
    out.show(logs.sql(query, fields=field), logs)


def _reads_as_sql(text: str) -> bool:
    words = text.lower().split()
    return len(words) > 1 and words[0] in ("select", "with", "show")
