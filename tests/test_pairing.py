"""Pairing and turns, against plain-Python models of the documented rules."""

from chat import call, calls, result, says, system, user
from hypothesis import given, settings
from hypothesis import strategies as st

import msgframe as mf

ids = st.sampled_from(["a", "b", "c", None])
names = st.sampled_from(["f", "g"])
texts = st.sampled_from([None, "", "text"])
messages = st.one_of(
    st.just(user()),
    st.just(system()),
    st.just({"role": "critic", "content": "hm"}),
    st.builds(says, texts),
    st.builds(
        lambda made, text: calls(*made, content=text),
        st.lists(st.builds(call, names, ids), min_size=1, max_size=3),
        texts,
    ),
    st.builds(lambda call_id, name: result(call_id, name=name), ids, st.none() | names),
    st.builds(result, ids),
)
corpora = st.lists(st.lists(messages, max_size=14), min_size=1, max_size=8)


def model_pairs(conversation):
    """Return each result's call index, or None."""
    made = [
        (place, one["id"], one["function"]["name"])
        for place, message in enumerate(conversation)
        for one in message.get("tool_calls", [])
    ]
    results = [
        (place, m["tool_call_id"], m.get("name"))
        for place, m in enumerate(conversation)
        if m["role"] == "tool"
    ]
    answers = {}

    def match(fits, *, earlier=True):
        for number, (place, result_id, result_name) in enumerate(results):
            waiting = [
                index
                for index, (call_place, call_id, name) in enumerate(made)
                if index not in answers.values()
                and (call_place < place) == earlier
                and fits(call_id, name, result_id, result_name)
            ]
            if waiting and number not in answers:
                answers[number] = min(waiting, key=lambda index: (-made[index][0], index))

    all_ids = [call_id for _, call_id, _ in made]
    match(lambda call_id, _, result_id, __: call_id is not None and call_id == result_id)
    match(
        lambda call_id, _, result_id, __: call_id and call_id == result_id and all_ids.count(call_id) == 1,
        earlier=False,
    )
    match(lambda _, name, result_id, result_name: result_id is None and name == result_name)
    match(lambda call_id, name, _, result_name: call_id is None and name == result_name)
    match(lambda _, __, result_id, ___: result_id is None)
    match(lambda call_id, *_: call_id is None)
    return [answers.get(number) for number in range(len(results))]


def model_turns(conversation):
    turn, answered, in_loop, turns = -1, False, False, []
    for message in conversation:
        if message["role"] == "user":
            turn, answered, in_loop = turn + 1, False, False
        elif message["role"] == "assistant":
            if turn < 0 or (answered and not in_loop):
                turn, answered = turn + 1, False
            answered = answered or message["content"] is not None
            in_loop = "tool_calls" in message
        turns.append(max(turn, 0))
    return turns


@settings(max_examples=200)
@given(corpora)
def test_pairing_follows_the_model(corpus):
    logs = mf.from_messages(dict(enumerate(corpus)), tokens=False)
    expected = [index for conversation in corpus for index in model_pairs(conversation)]
    assert logs.tool_results["call_index"].to_list() == expected
    assert logs.tool_calls["answered"].sum() == sum(index is not None for index in expected)


@given(corpora)
def test_turns_follow_the_model(corpus):
    logs = mf.from_messages(dict(enumerate(corpus)), tokens=False)
    assert logs.messages["turn"].to_list() == [turn for one in corpus for turn in model_turns(one)]
    assert logs.conversations["turns"].sum() == len(logs.timeline())


def pairs(*conversation):
    return (
        mf.from_messages([list(conversation)])
        .tool_results.select("content", "call_index", "tool_name")
        .rows()
    )


def test_a_reused_id_answers_the_latest_open_call():
    found = pairs(
        calls(call("f", "x")), calls(call("g", "x")), result("x", "1"), result("x", "2"), result("x", "3")
    )
    assert found == [("1", 1, "g"), ("2", 0, "f"), ("3", None, "unknown")]


def test_parallel_calls_with_one_id_are_answered_in_order():
    assert pairs(calls(call("f", "x"), call("g", "x")), result("x", "1"), result("x", "2")) == [
        ("1", 0, "f"),
        ("2", 1, "g"),
    ]


def test_without_ids_the_name_decides_before_the_order():
    found = pairs(calls(call("f"), call("g")), result(None, "1", name="g"), result(None, "2"))
    assert found == [("1", 1, "g"), ("2", 0, "f")]


def test_a_result_logged_before_its_only_call_pairs():
    assert pairs(result("x", "early"), calls(call("f", "x"))) == [("early", 0, "f")]


def test_different_ids_never_pair():
    assert pairs(calls(call("f", "x")), result("y", "stray", name="f")) == [("stray", None, "f")]
