import json

import pytest
from steps import FAILED, steps

import msgframe as mf
from msgframe.cli.app import app

QUESTIONS = [
    "tools",
    "failures",
    "loops",
    "transitions",
    "arguments",
    "declared-tools",
    "usage",
    "context-cost",
]


@pytest.fixture
def log(jsonl):
    records = [
        {
            "id": "a",
            "model": "gpt-4o",
            "timestamp": "2025-03-03T23:00:00Z",
            "reward": 0.5,
            "ok": True,
            "env": {"name": "x"},
        },
        {
            "id": "b",
            "model": "gpt-4o-mini",
            "timestamp": "2025-03-04T00:00:00Z",
            "reward": 1,
            "ok": False,
            "env": {"name": "y=1"},
        },
        {"id": "c"},
    ]
    return jsonl(
        [
            {**record, "messages": steps((record["id"], FAILED if "ok" in record else "ok"))}
            for record in records
        ]
    )


@pytest.fixture
def run(capfd):
    def invoke(*arguments):
        app([*map(str, arguments), "--format", "json"])
        return capfd.readouterr()

    return invoke


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--since 2025-03-04", "b"),
        ("--until 2025-03-04", "a"),
        ("--since 2025-03-04T00:30+02:00", "ab"),
        ("--since 7d", ""),
        ("--model gpt-4o", "a"),
        ("--model gpt-4o*", "ab"),
        ("--model gpt-4o --model *mini", "ab"),
        ("--where reward=1", "b"),
        ("--where reward<1", "a"),
        ("--where reward!=1", "ac"),
        ("--where reward=null", "c"),
        ("--where ok=true", "a"),
        ("--where env.name=y=1", "b"),
        ("--where day=2025-03-03", "a"),
        ("--where errors>0 --where reward>=0.6", "b"),
    ],
)
def test_keeps_matching_conversations(run, log, options, kept):
    assert "".join(row["tool_name"] for row in json.loads(run("tools", log, *options.split()).out)) == kept


def test_says_what_has_no_time(run, log):
    assert "1 conversations log no time" in run("tools", log, "--since", "2025-01-01").err


@pytest.mark.parametrize("command", [*QUESTIONS, "search", "stats"])
def test_no_match_is_an_empty_result(run, log, command):
    by = ["--by", "reward"] if command in QUESTIONS else []
    done = run(command, log, "--where", "reward=7", *by)
    assert json.loads(done.out) == []


@pytest.mark.parametrize(
    "options", ["--where reward", "--where nope=1", "--where reward>high", "--since soon"]
)
def test_a_bad_filter_is_a_wrong_call(run, log, options):
    with pytest.raises(mf.UsageError):
        run("tools", log, *options.split())


def test_where_on_nothing_and_on_the_wrong_type(log):
    logs = mf.read(log)
    assert len(logs.where(reward=7).where(ok="x")) == 0
    assert list(logs.where(reward=None)) == ["c"]
    with pytest.raises(mf.UsageError, match="type"):
        logs.where(reward="high")


@pytest.mark.parametrize("question", [name.replace("-", "_") for name in QUESTIONS[1:]])
def test_a_store_and_any_sharding_give_the_same_answer(examples, tmp_path, question):
    whole = getattr(mf.read(examples), question)(by="task")
    assert len(whole)
    for logs in (mf.read(examples, shard_bytes=50_000, workers=1), mf.ingest(examples, tmp_path / "store")):
        assert getattr(logs, question)(by="task").equals(whole)
