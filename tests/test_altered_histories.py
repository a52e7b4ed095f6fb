"""Agents trim, summarise and edit the history that they resend, and each call still counts once."""

import random

import pytest
from chat import call, calls, frames, result, says, system, user

import msgframe as mf


def session(name, steps=9):
    messages = [system(), user(f"Help {name}")]
    for step in range(steps):
        call_id = f"{name}-{step}"
        messages += [
            calls(call("look", call_id, page=step % 2)),
            result(call_id, "Error: busy" * (step == 4)),
        ]
        if step % 3 == 2:
            messages += [says(f"{name} is at step {step}."), user("Go on")]
    return [*messages, says("Done.")]


def window(history):
    kept = history[1:][-5:]
    return [history[0], *(kept[1:] if kept[0]["role"] == "tool" else kept)]


def without_middle(history):
    return history if len(history) <= 10 else history[:4] + window(history)[1:]


def old_results_shortened(history):
    return [
        one | {"content": "[cut]"} if one["role"] == "tool" and place < len(history) - 4 else one
        for place, one in enumerate(history)
    ]


def summarised(history):
    return history if len(history) <= 16 else [history[0], user("Summary so far"), *history[12:]]


def exchanges(messages, alter):
    return [
        {
            "request": {"model": "m", "messages": alter(messages[:place])},
            "response": {
                "choices": [{"message": one}],
                "usage": {"prompt_tokens": 10, "completion_tokens": 1},
            },
        }
        for place, one in enumerate(messages)
        if one["role"] == "assistant"
    ]


def said(logs):
    rows = logs.messages.group_by("conversation_id").agg("content")["content"].to_list()
    return sorted(rows, key=str)


@pytest.mark.parametrize("alter", [window, without_middle, old_results_shortened])
@pytest.mark.parametrize("shuffled", [False, True])
def test_an_altered_history_gives_the_conversation_as_it_happened(jsonl, alter, shuffled):
    sessions = [session("north"), session("south")]
    records = [record for messages in sessions for record in exchanges(messages, alter)]
    if shuffled:
        random.Random(1).shuffle(records)

    logs, whole = mf.read(jsonl(records), shard_bytes=2000, workers=1), mf.from_messages(sessions)

    assert said(logs) == said(whole)
    assert logs.tool_report().equals(whole.tool_report())
    assert logs.messages["input_tokens"].sum() == 10 * len(records)


def test_a_summary_is_kept_once_where_it_was_first_sent(jsonl):
    messages = session("north")

    logs = mf.read(jsonl(exchanges(messages, summarised)))

    texts = [one["content"] for one in messages]
    assert logs.messages["content"].to_list() == [*texts[:17], "Summary so far", *texts[17:]]


def test_a_system_prompt_that_changes_does_not_start_a_conversation(jsonl):
    records = exchanges(session("north"), lambda history: [system(f"At {len(history)}"), *history[1:]])

    logs = mf.read(jsonl(records))

    assert (len(logs), len(logs.tool_calls), logs.tool_calls["answered"].all()) == (1, 9, True)
    assert logs.stats().messages_by_role["system"] == len(records)


def test_requests_that_quote_an_exchange_as_an_example_are_not_all_joined(jsonl):
    example = [user("2 + 2?"), says("4")]
    asked = [[system("Follow the example"), *example, user(f"{n} + 1?"), says(str(n + 1))] for n in range(10)]
    records = [exchanges(messages, list)[-1] for messages in [example, *asked]]

    assert len(mf.read(jsonl(records))) == 10


def test_exchanges_that_seem_to_follow_each_other_are_all_read(jsonl):
    one, other = [user("a"), says("b")], [user("c"), says("d")]
    records = [exchanges(messages, list)[-1] for messages in (one + other, other + one)]

    assert mf.read(jsonl(records)).messages["input_tokens"].sum() == 20


def test_a_store_follows_a_trimmed_history_from_night_to_night(jsonl, tmp_path):
    records = exchanges(session("north"), window)
    for night in range(0, len(records), 4):
        jsonl(records[night : night + 4], f"logs/{night:02}.jsonl")
        stored = mf.ingest(tmp_path / "logs", tmp_path / "store")

    assert frames(stored) == frames(mf.read(tmp_path / "logs"))
    assert (len(stored), len(stored.tool_calls)) == (1, 9)


def test_conversations_that_differ_only_in_their_call_ids_stay_apart(jsonl):
    sessions = [[user(), calls(call("look", name)), result(name), says()] for name in "abc"]
    firsts, seconds = zip(*(exchanges(messages, list) for messages in sessions), strict=True)

    logs = mf.read(jsonl([*firsts, *reversed(seconds)]))

    assert logs.tool_report().equals(mf.from_messages(sessions).tool_report())
