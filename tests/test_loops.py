from chat import result, user
from steps import FAILED, steps

import msgframe as mf


def found(*conversations):
    table = mf.from_messages(conversations).loops()
    return table.select("kind", "tools", "count", "calls", "longest").rows()


def test_a_repeat_ignores_key_order_at_any_depth():
    one, same, other = {"a": 1, "b": {"x": 1, "y": 2}}, {"b": {"y": 2, "x": 1}, "a": 1}, {"a": "1"}
    chat = steps(("get", "ok", one), ("get", "ok", same), ("get", "ok", other))
    assert found(chat) == [("repeat", ["get"], 1, 2, 2)]


def test_tells_unbroken_repeats_from_scattered_ones():
    logs = mf.from_messages({"apart": steps("a", "b", "a"), "together": steps("a", "a", "a")})
    assert logs.loops().select("count", "unbroken", "examples").rows() == [(2, 1, ["together", "apart"])]


def test_arguments_that_are_not_json_are_compared_as_text():
    def chat(*texts):
        made = [{"id": text, "function": {"name": "run", "arguments": text}} for text in texts]
        return [user(), {"role": "assistant", "tool_calls": made}, result(texts[0])]

    assert found(chat("{bad", "{worse"), chat("{bad", "{bad")) == [("repeat", ["run"], 1, 2, 2)]


def test_a_run_of_failures_ends_at_a_success():
    chat = steps(("b", FAILED), ("a", FAILED), ("c", FAILED), "d", ("e", FAILED))
    assert found(chat) == [("failure_run", ["a", "b", "c"], 1, 3, 3)]


def test_cycles():
    def cycles(names):
        return [row[1:] for row in found(steps(*names)) if row[0] == "cycle"]

    assert cycles("aba") == cycles("aaaa") == []
    assert cycles("xababa") == [(["a", "b"], 1, 5, 5)]
    assert cycles("ababcbc") == [(["a", "b"], 1, 4, 4), (["b", "c"], 1, 4, 4)]


def test_alternating_tools_with_new_arguments_are_progress():
    assert found(steps(*[(name, "ok", {"n": n}) for n, name in enumerate("ababab")])) == []


def test_nothing_spans_two_conversations():
    assert found(steps(("a", FAILED), ("b", FAILED))[:3], steps(("a", FAILED), "b"), steps("a", "b")) == []


def test_tokens_are_the_calls_and_their_results():
    chat = steps(("a", "one two three"), ("a", "four"), "b")
    logs = mf.from_messages([chat])
    looped = logs.tool_calls.filter(tool_name="a")
    assert logs.loops()["tokens"].to_list() == [looped["argument_tokens"].sum() + 4]
    assert mf.from_messages([chat], tokens=False).loops()["tokens"].to_list() == [None]


def test_by_conversation():
    logs = mf.from_messages({"x": steps("a", "a"), "y": steps("a", "a", "a")})
    assert logs.loops(by="conversation_id").select("conversation_id", "calls").rows() == [("y", 3), ("x", 2)]
