"""MessageQuery on one list, beside mamba-agents."""

import json
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from timeit import repeat

from benchmarks.corpus import conversation

CALLS = [
    *('filter(role="tool")', 'filter(tool_name="get_booking")', 'filter(content="refund")', "last(5)"),
    *(
        "stats()",
        "tool_summary()",
        "timeline()",
        *(f'export("{kind}")' for kind in ("json", "csv", "markdown", "dict")),
    ),
    *("print_stats()", "print_tools()", "print_timeline()", 'print_timeline(format="plain")'),
]
OURS_ONLY = ["messages", "tool_calls", "_repr_html_()"]


def time_calls(query_of, calls):
    """Return the best milliseconds of each call, by its name and the list's length."""
    pool = [message for number in range(500) for message in conversation(number)["messages"][number > 0 :]]
    times = {}
    for size, chosen in [(30, calls), (1000, ["stats()"]), (10_000, ["stats()"])]:
        scope = {"query": query_of(pool[:size])}
        for call in chosen:
            with redirect_stdout(StringIO()):
                times[f"`{call}` | {size:,}"] = 1000 * min(
                    repeat(f"query.{call}", number=1, repeat=200 if size == 30 else 10, globals=scope)
                )
    return times | {"tokens": scope["query"].stats().total_tokens}


def time_mamba():
    from mamba_agents import MessageQuery
    from mamba_agents.tokens import TokenCounter

    print(json.dumps(time_calls(lambda messages: MessageQuery(messages, TokenCounter()), CALLS)))


def main():
    import msgframe as mf
    from benchmarks.measure import arguments, header, row

    options = arguments(__doc__, mamba_python=(None, "a Python that has mamba-agents and orjson"))
    counter = mf.TokenCounter(encoding="cl100k_base")
    ours, theirs = time_calls(lambda messages: mf.MessageQuery(messages, counter), CALLS + OURS_ONLY), {}
    if options.mamba_python:
        command = [options.mamba_python, "-m", "benchmarks.message_query", "mamba"]
        theirs = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent.parent))
    if (tokens := ours.pop("tokens")) != theirs.get("tokens", tokens):
        raise SystemExit("msgframe and mamba-agents disagree on tokens")
    header("call", "messages", "ms", "mamba-agents, ms", "ratio")
    for name, took in ours.items():
        row(name, took, *((theirs[name], theirs[name] / took) if name in theirs else "--"))


if __name__ == "__main__":
    time_mamba() if sys.argv[1:] == ["mamba"] else main()
