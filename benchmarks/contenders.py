"""The programs that are timed. `python contenders.py NAME PATH` prints each tool's figures as JSON.

Logs are JSON Lines with OpenAI messages under `messages`. The peers use the knowledge that a result
follows its call and that failures start with "Error"; msgframe is told nothing.
"""

import json
import sys
from collections import Counter, defaultdict
from statistics import median


def msgframe_library(path):
    import msgframe as mf

    logs = mf.read(path, encoding="cl100k_base")
    return {
        "calls": dict(logs.tool_report().select("tool_name", "calls").rows()),
        "tokens": logs.stats().total_tokens,
    }


def mamba_agents(path):
    import orjson
    from mamba_agents import MessageQuery
    from mamba_agents.tokens import TokenCounter

    counter, calls, tokens = TokenCounter(), Counter(), 0
    with open(path, "rb") as lines:
        for line in lines:
            query = MessageQuery(orjson.loads(line)["messages"], counter)
            tokens += query.stats().total_tokens
            for tool in query.tool_summary():
                calls[tool.tool_name] += tool.call_count
    return {"calls": calls, "tokens": tokens}


def orjson_counts(path):
    """Less than the report: only calls and errors."""
    import orjson

    calls, errors = Counter(), Counter()
    with open(path, "rb", buffering=2**20) as lines:
        for line in lines:
            names = {}
            for message in orjson.loads(line)["messages"]:
                if message["role"] == "tool":
                    if message["content"].startswith("Error"):
                        errors[names[message["tool_call_id"]]] += 1
                else:
                    for call in message.get("tool_calls") or ():
                        name = names[call["id"]] = call["function"]["name"]
                        calls[name] += 1
    return {"calls": calls, "errors": {name: errors[name] for name in calls}}


def orjson_loop(path, count=None):
    """The report's columns, written by hand for this one shape of log."""
    import orjson

    measures = ["calls", "conversations", "errors", "unanswered", "orphan_results", "invalid_arguments"]
    calls, conversations, errors, unanswered, orphans, invalid = counters = [
        defaultdict(int) for _ in measures
    ]
    arguments, results = defaultdict(list), defaultdict(list)
    argument_tokens, result_tokens = defaultdict(int), defaultdict(list)

    def count_waiting():
        for name, texts in arguments.items():
            argument_tokens[name] += sum(count(texts))
        for name, texts in results.items():
            result_tokens[name] += count(texts)
        arguments.clear()
        results.clear()

    with open(path, "rb", buffering=2**20) as lines:
        for number, line in enumerate(lines):
            waiting, used = {}, set()
            for message in orjson.loads(line)["messages"]:
                if message["role"] == "tool":
                    if (name := waiting.pop(message["tool_call_id"], None)) is None:
                        name = message.get("name", "unknown")
                        orphans[name] += 1
                    if message["content"].startswith("Error"):
                        errors[name] += 1
                    if count:
                        results[name].append(message["content"])
                    continue
                for call in message.get("tool_calls") or ():
                    name = waiting[call["id"]] = call["function"]["name"]
                    calls[name] += 1
                    used.add(name)
                    try:
                        orjson.loads(text := call["function"]["arguments"])
                    except ValueError:
                        invalid[name] += 1
                    if count:
                        arguments[name].append(text)
            for name in used:
                conversations[name] += 1
            for name in waiting.values():
                unanswered[name] += 1
            if count and number % 200 == 0:
                count_waiting()
    answer = {
        measure: {name: found[name] for name in calls}
        for measure, found in zip(measures, counters, strict=True)
    }
    if count:
        count_waiting()
        answer["argument_tokens"] = argument_tokens
        for measure, summary in [
            ("result_tokens", sum),
            ("result_tokens_max", max),
            ("result_tokens_p50", median),
        ]:
            answer[measure] = {name: summary(result_tokens[name]) for name in calls}
    return answer


def orjson_toktok_loop(path):
    import toktok

    return orjson_loop(path, lambda texts: toktok.batch_count(texts, "o200k_base"))


def duckdb_sql(path):
    """It pairs nothing: it reads the tool's name off each result, which many logs do not allow."""
    import duckdb

    rows = duckdb.execute(
        """
        with message as (
            select unnest(messages) as m from read_ndjson(?, columns = {messages:
                'struct(role varchar, name varchar, content varchar,
                        tool_calls struct(function struct(name varchar))[])[]'})
        ), event as (
            select unnest(case when m.role = 'tool' then [m.name]
                               else list_transform(m.tool_calls, lambda c: c.function.name) end) as tool,
                   m.role = 'tool' as is_result, starts_with(m.content, 'Error') as failed
            from message where m.role = 'tool' or m.tool_calls is not null
        )
        select tool, count_if(not is_result), count_if(is_result and failed) from event group by tool
        """,
        [path],
    ).fetchall()
    return {
        "calls": {name: calls for name, calls, _ in rows},
        "errors": {name: errors for name, _, errors in rows},
    }


def parse_only(path):
    """Decode a file or folder with orjson and keep nothing: the least that a hand-written loop pays."""
    import gzip
    from pathlib import Path

    import orjson

    for file in Path(path).rglob("*.json*") if Path(path).is_dir() else [Path(path)]:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as stream:
            for record in [stream.read()] if file.suffix == ".json" else stream:
                orjson.loads(record)
    return {}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2])))
