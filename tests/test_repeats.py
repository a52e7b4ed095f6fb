"""Logs repeat themselves, and each thing counts once."""

import json
import sqlite3
from contextlib import closing

import pytest
from chat import call, calls, result, says, system, user

import msgframe as mf


def billed(logs):
    return logs.messages.select("input_tokens", "output_tokens").sum().row(0)


def claude(session, number, role, content, **message):
    line = {
        "type": role,
        "sessionId": session,
        "uuid": f"u{number}",
        "timestamp": f"2025-01-01T00:00:{number:02}Z",
    }
    return line | {"message": {"role": role, "content": content, **message}}


def claude_session(session="s", **line_fields):
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "t", "name": "Read", "input": {}},
    ]
    response = [
        claude(
            session,
            number,
            "assistant",
            [block],
            id="m",
            model="c",
            usage={"input_tokens": 3, "output_tokens": output},
        )
        | line_fields
        for number, block, output in zip((2, 3, 4), blocks, (9, 9, 159), strict=True)
    ]
    answer = claude(session, 6, "user", [{"type": "tool_result", "tool_use_id": "t", "content": "text"}])
    return [claude(session, 1, "user", "Read it"), *response, answer]


@pytest.mark.parametrize("fields", [{}, {"requestId": "r"}])
@pytest.mark.parametrize("shard_bytes", [100, 10**6])
def test_claude_code_lines_of_one_response(jsonl, fields, shard_bytes):
    logs = mf.read(jsonl(claude_session(**fields)), workers=1, shard_bytes=shard_bytes, strict=True)
    assert billed(logs) == (3, 159)
    assert logs.messages.select("role", "content", "reasoning", "turn").row(1) == (
        "assistant",
        "Looking.",
        "Hm.",
        0,
    )
    assert logs.tool_calls.select("tool_name", "model", "duration").rows() == [("Read", "c", 4.0)]


def test_claude_code_resumed_sessions_and_subagent_files(jsonl, tmp_path):
    jsonl(
        [
            {"type": "summary", "summary": "Reading", "leafUuid": "u6"},
            *claude_session("new"),
            claude("new", 30, "user", "More"),
        ],
        "a.jsonl",
    )
    jsonl(claude_session("old"), "b.jsonl")
    jsonl([claude("old", 5, "user", "Subtask") | {"isSidechain": True}], "b/subagents/agent-1.jsonl")
    logs = mf.read(tmp_path, strict=True)
    assert logs.conversations.select("conversation_id", "messages", "tool_calls").rows() == [
        ("new", 1, 0),
        ("old", 4, 1),
    ]
    assert billed(logs) == (3, 159)


def codex(kind, second=0, **payload):
    return {"timestamp": f"2025-01-01T00:00:{second:02}Z", "type": kind, "payload": payload}


def codex_count(last, total):
    info = {
        "last_token_usage": {"input_tokens": last, "output_tokens": 1},
        "total_token_usage": {"input_tokens": total},
    }
    return codex("event_msg", type="token_count", info=info)


def codex_step(name, last, total, *, count_first=False):
    made = codex("response_item", type="function_call", name=name, arguments="{}", call_id=name)
    output = codex("response_item", type="function_call_output", call_id=name, output="ok")
    count = codex_count(last, total)
    return [count, made, output] if count_first else [made, count, output, count]


@pytest.mark.parametrize("count_first", [False, True])
def test_codex_bills_each_reply_once_though_the_total_resets(jsonl, count_first):
    steps = [
        line
        for step in [("a", 10, 10), ("b", 20, 30), ("c", 5, 5)]
        for line in codex_step(*step, count_first=count_first)
    ]
    opening = [
        codex("session_meta", id="s"),
        codex("turn_context", model="m"),
        codex("response_item", type="message", **user()),
    ]
    logs = mf.read(jsonl([*opening, *steps]), shard_bytes=100, strict=True)
    assert logs.messages["input_tokens"].to_list() == [None, 10, None, 20, None, 5, None]
    assert logs.conversations.select("conversation_id", "model", "turns").rows() == [("s", "m", 1)]


@pytest.mark.parametrize("copies_meta", [False, True])
def test_a_codex_fork_does_not_bill_its_parent_again(jsonl, tmp_path, copies_meta):
    parent = [
        codex("session_meta", id="parent"),
        codex("response_item", type="message", **user()),
        *codex_step("a", 10, 10),
    ]
    jsonl(parent, "z.jsonl")
    copied = parent if copies_meta else parent[1:]
    jsonl(
        [codex("session_meta", id="fork", forked_from_id="parent"), *copied, *codex_step("b", 20, 30)],
        "a.jsonl",
    )
    logs = mf.read(tmp_path, strict=True)
    assert billed(logs) == (30, 2)
    assert logs.tool_calls.select("conversation_id", "tool_name").rows() == [("fork", "b"), ("parent", "a")]


def logged(history, reply, name):
    response = {
        "id": name,
        "choices": [{"message": reply}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 1},
    }
    return {"request": {"model": "m", "messages": history}, "response": response}


def test_a_request_that_extends_another_continues_it(jsonl, tmp_path):
    asked = calls(call("f", "c", a=1, b=2), content="Looking.")
    echoed = calls(call("f", "c", b=2, a=1), content=[{"type": "text", "text": "Looking."}])
    history = [user(), echoed, result("c")]
    refused = {"request": {"messages": history}, "response": {"error": {"code": 429}}}
    jsonl([refused, logged(history, says(), "2")], "a.jsonl")
    jsonl([logged([user()], asked, "1")] * 2, "b.jsonl")
    logs = mf.read(tmp_path, strict=True)
    assert (len(logs), len(logs.tool_calls), billed(logs)) == (1, 1, (20, 2))
    assert logs.messages["role"].to_list() == ["user", "assistant", "tool", "assistant"]


def test_conversations_that_open_alike_stay_apart(jsonl):
    opening = [user("Hi"), says("Hello")]
    records = [logged(opening[:1], opening[1], name) for name in "ab"]
    records += [logged([*opening, user(name)], says(), name) for name in "cd"]
    logs = mf.read(jsonl(records))
    assert (logs.conversations["messages"].to_list(), billed(logs)) == ([4, 4], (40, 4))


def test_responses_chained_by_id(jsonl):
    made = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    answer = {"type": "function_call_output", "call_id": "c", "output": "ok"}
    records = [
        {
            "request": {"model": "m", "input": "Hi"},
            "response": {"id": "1", "object": "response", "output": [made]},
        },
        {
            "request": {"input": [answer], "previous_response_id": "1"},
            "response": {"id": "2", "object": "response", "output": []},
        },
    ]
    logs = mf.read(jsonl(records), strict=True)
    assert (len(logs), logs.tool_calls["answered"].to_list()) == (1, [True])


def test_batches_that_reuse_custom_ids_stay_apart(jsonl, tmp_path):
    for batch in "12":
        jsonl([{"custom_id": "r", "body": {"messages": [user(batch)]}}], f"requests/{batch}.jsonl")
        jsonl(
            [{"custom_id": "r", "response": {"body": {"choices": [{"message": says(batch)}]}}}],
            f"answers/{batch}.jsonl",
        )
    found = mf.read(tmp_path, strict=True).messages.select("conversation_id", "role", "content").rows()
    assert found == [
        ("r", "user", "1"),
        ("r", "assistant", "1"),
        ("r#2", "user", "2"),
        ("r#2", "assistant", "2"),
    ]


def agno_run(name, *messages, **fields):
    own = [{"from_history": False} | message for message in messages]
    return {"run_id": name, "session_id": "s", "content_type": "str", "model": "m", "messages": own, **fields}


def test_agno_history_members_and_migrated_databases(tmp_path):
    reply = calls(call("f", "c"), metrics={"input_tokens": 5, "cache_read_tokens": 2, "output_tokens": 1})
    timed = [{"tool_call_id": "c", "metrics": {"duration": 0.5}}]
    member = agno_run(
        "member",
        reply,
        result("c"),
        parent_run_id="lead",
        tools=timed,
        model="small",
        model_provider="Anthropic",
    )
    runs = [member, agno_run("lead", system(), user("One"), member_responses=[member])]
    runs.append(agno_run("next", system(), reply | {"from_history": True}, user("Two")))
    path = tmp_path / "agno #1.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create table agno_sessions (session_id, session_type, runs)")
        database.execute("create table agno_runs (session_id, run_index, run_data)")
        database.execute("insert into agno_sessions values ('s', 'team', ?)", [json.dumps(json.dumps(runs))])
        database.executemany("insert into agno_runs values ('s', ?, ?)", enumerate(map(json.dumps, runs)))
    before = path.read_bytes()
    logs = mf.read(path, strict=True)
    assert logs.messages["role"].to_list() == ["system", "user", "assistant", "tool", "user"]
    assert (billed(logs), logs.tool_results["duration"].to_list()) == ((7, 1), [0.5])
    assert logs.tool_calls["model"].to_list() == ["small"]
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
