"""Every public method and subcommand, on 1 conversation, 200 and 60,000. Questions are put to a store."""

import shutil

import polars as pl

import msgframe as mf
from benchmarks.corpus import conversation, write_lines
from benchmarks.measure import MSGFRAME, arguments, best, header, row, run
from benchmarks.spellings import openai_chat_with_usage

SIZES = {"1": 0.001, "200": 3.5, "60,000": 1060}
QUESTIONS = ["stats", "failures", "loops", "transitions", "usage", "context_cost", "declared_tools"]
PLAIN_METHODS = [*QUESTIONS, "timeline", "to_arrow", "to_pandas"]
PLAIN_COMMANDS = ["tools", *(name.replace("_", "-") for name in QUESTIONS), "arguments", "problems"]
SQL = "select tool_name, count(*) from tool_calls group by 1"


def methods(out):
    """Each is given a freshly opened store."""
    yield from {
        "tool_report()": lambda logs: logs.tool_report(),
        'tool_report(by="reward")': lambda logs: logs.tool_report(by="reward"),
        "messages": lambda logs: logs.messages,
        "filter(content=...)": lambda logs: logs.filter(content="is full"),
        "filter(regex=True)": lambda logs: logs.filter(content=r"HX\d+ is", regex=True),
        "last()": lambda logs: logs.last(),
        "where(...).tool_report()": lambda logs: logs.where(pl.col("errors") > 0).tool_report(),
        "logs[id].timeline()": lambda logs: logs[next(iter(logs))].timeline(),
        "compare(a, b)": lambda logs: mf.compare(logs, logs),
        "arguments(tool)": lambda logs: logs.arguments("get_booking"),
        "sql(...)": lambda logs: logs.sql(SQL),
        "redact().messages": lambda logs: logs.redact().messages,
        "plot.tools()": lambda logs: logs.plot.tools(),
        "report(path)": lambda logs: logs.report(out / "report.html"),
    }.items()
    for name in PLAIN_METHODS:
        yield f"{name}()", getattr(mf.Logs, name)
    for kind in ("jsonl", "parquet", "csv", "md"):
        yield f"write(.{kind})", lambda logs, kind=kind: logs.write(out / f"export.{kind}")


def commands(logs, first_id, out):
    for name in PLAIN_COMMANDS:
        yield name, [name, logs]
    yield "search", ["search", logs, "--content", "is full"]
    yield "show", ["show", logs, first_id]
    yield "sql", ["sql", SQL, logs]
    yield "compare", ["compare", logs, logs]
    yield "export", ["export", logs, "-o", out / "export.jsonl"]
    yield "report", ["report", logs, "-o", out / "report.html"]


def main():
    options = arguments(__doc__, only=("", "time only names that hold this"))
    out = options.data / "methods"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    files = [
        write_lines(options.data / f"usage-{size}.jsonl", size, openai_chat_with_usage)
        for size in SIZES.values()
    ]
    stores = [out / f"store-{place}" for place in range(len(SIZES))]

    header("Python, ms", *SIZES)
    row("`read`", *(1000 * best(lambda file=file: mf.read(file), 2) for file in files))
    row(
        "`ingest`",
        *(1000 * best(lambda pair=pair: mf.ingest(*pair), 1) for pair in zip(files, stores, strict=True)),
    )
    lists = [conversation(number)["messages"] for number in range(60_000)]
    row(
        "`from_messages`",
        *(1000 * best(lambda count=count: mf.from_messages(lists[:count]), 2) for count in (1, 200, 60_000)),
    )
    lists.clear()
    for name, method in methods(out):
        if options.only in name:
            row(f"`{name}`", *(1000 * best(lambda m=method, s=store: m(mf.read(s)), 2) for store in stores))

    header("command line, s", *SIZES, "60,000 in a store")
    row("`--help`", run([*MSGFRAME, "--help"], 10)[0], "", "", "")
    inputs = zip(
        [*files, stores[-1]], [next(iter(mf.read(store))) for store in [*stores, stores[-1]]], strict=True
    )
    for same in zip(*(commands(logs, first_id, out) for logs, first_id in inputs), strict=True):
        if options.only in same[0][0]:
            row(f"`{same[0][0]}`", *(run([*MSGFRAME, *command], 1)[0] for _, command in same))


if __name__ == "__main__":
    main()
