"""msgframe beside its peers, whole process, checking that the answers agree."""

import json
from pathlib import Path

from benchmarks.corpus import write_lines
from benchmarks.measure import MSGFRAME, arguments, contender, header, megabytes_of, peak_megabytes, row, run


def answer_of(output):
    answer = json.loads(output)
    if isinstance(answer, dict):
        return answer
    return {measure: {tool["tool_name"]: tool[measure] for tool in answer} for measure in answer[0]}


def main():
    options = arguments(
        __doc__,
        megabytes=(1000, "size of the generated log"),
        path=(None, "your own JSON Lines instead, with OpenAI messages under `messages`"),
        mamba_python=(None, "a Python that has mamba-agents and orjson"),
    )
    path = Path(options.path or write_lines(options.data / f"{options.megabytes}.jsonl", options.megabytes))
    tools = [*MSGFRAME, "tools", path, "--format", "json"]
    races = [
        ("`tools`", tools, "orjson_toktok_loop"),
        ("`tools --no-tokens`", [*tools, "--no-tokens"], "orjson_loop"),
        ("`tools --no-tokens`", [*tools, "--no-tokens"], "orjson_counts"),
        ("`tools --no-tokens`", [*tools, "--no-tokens"], "duckdb_sql"),
        ("read + stats + tool_report", contender("msgframe_library", path), "mamba_agents"),
    ]
    print(f"{megabytes_of(path):,.0f} MB")
    header("work", "seconds", "peak MB", "peer", "its seconds", "its peak MB", "ratio", "round by round")
    for work, ours, peer in races:
        is_slow = peer == "mamba_agents"
        if is_slow and not options.mamba_python:
            row(work, run(ours)[0], peak_megabytes(ours), "(give --mamba-python)", "-", "-", "-")
            continue
        other = contender(peer, path, options.mamba_python) if is_slow else contender(peer, path)
        # Taking turns gives both the same share of a noisy machine.
        rounds = [(run(ours, 3 if is_slow else 1), run(other, 1)) for _ in range(3 if is_slow else 9)]
        (seconds, output), (their_seconds, their_output) = map(min, zip(*rounds, strict=True))
        their_peak = "-" if is_slow else peak_megabytes(other)
        mine, theirs = answer_of(output), answer_of(their_output)
        if differing := [measure for measure in theirs if mine[measure] != theirs[measure]]:
            raise SystemExit(f"msgframe and {peer} disagree on {differing}")
        ratios = sorted(theirs / mine for (mine, _), (theirs, _) in rounds)
        spread = f"{ratios[0]:.3g} to {ratios[-1]:.3g}"
        row(
            work,
            seconds,
            peak_megabytes(ours),
            peer,
            their_seconds,
            their_peak,
            their_seconds / seconds,
            spread,
        )


if __name__ == "__main__":
    main()
