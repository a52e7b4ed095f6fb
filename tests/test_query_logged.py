import json

import polars as pl
from chat import call, calls, exchange, result, user

import msgframe as mf

PICTURE = user([{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": "a.png"}}])


def test_a_conversation_is_its_original_messages(jsonl):
    messages = [PICTURE | {"mood": "calm"}, *exchange()]
    logs = mf.read(jsonl([{"id": "a", "messages": exchange()}, {"id": "b", "messages": messages}]))
    assert logs["b"].all() == messages
    assert logs["b"].stats() == logs.where(conversation_id="b").stats()
    assert logs["b"].tool_calls["conversation_id"].to_list() == ["b"]


def test_counting_is_on_whatever_was_read(jsonl):
    path = jsonl([{"id": "a", "messages": exchange()}])
    query, counted = mf.read(path, tokens=False)["a"], mf.read(path)
    assert query.stats() == counted.stats()
    assert query.tool_calls.equals(counted.tool_calls)


def test_a_changed_source_is_rebuilt_from_the_frames(jsonl):
    messages = [
        user(),
        calls(
            call("f", "a"),
            reasoning_content="Hmm",
            model="m",
            created_at="2025-01-02T03:04:05+00:00",
            usage={"input_tokens": 5, "output_tokens": 2},
        ),
        result("a", "denied", name="f", is_error=True, duration=1.5),
    ]
    path = jsonl([{"id": "a", "messages": messages}])
    logs = mf.read(path)
    path.write_text("")
    assert logs["a"].all() == messages


def test_merged_lines_are_rebuilt(jsonl):
    logs = mf.read(jsonl([message | {"session_id": "s"} for message in exchange()]))
    assert logs["s"].timeline() == mf.MessageQuery(exchange()).timeline()


def test_a_store_does_not_mistake_another_list_for_the_one_ingested(jsonl, tmp_path):
    record = {"id": "a", "messages": [user("draft")], "run": {"history": [user("final")]}}
    logs = mf.ingest(jsonl([record]), tmp_path / "store", messages_key="run.history")
    assert logs["a"].all() == [user("final")]


def test_the_users_own_verdicts_show():
    logs = mf.from_messages({"a": exchange(outcome="DENIED")}).with_errors(pl.col("content") == "DENIED")
    assert logs["a"].tool_results["error_source"].to_list() == ["custom"]
    assert 'class="mf-error"' in logs["a"]._repr_html_()


def test_show_prints_one_conversation(cli, jsonl):
    path = jsonl([{"id": name, "messages": exchange(question=f"About {name}\x1b[2J")} for name in "ab"])
    shown = cli("show", path, "b")
    assert shown.returncode == 0
    assert "About b\\x1b[2J" in shown.stdout
    assert "About a" not in shown.stdout
    assert json.loads(cli("show", path, "a", "--format", "json").stdout)[3]["content"] == "Done."


def test_show_needs_an_id_only_among_several(cli, jsonl):
    assert "[User] Hello" in cli("show", jsonl([exchange()]), "--format", "plain").stdout
    refused = cli("show", jsonl([{"id": name, "messages": exchange()} for name in "ab"]))
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Add an id, such as a" in refused.stderr
