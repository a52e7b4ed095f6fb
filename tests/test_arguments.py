import pytest
from chat import user
from steps import steps

import msgframe as mf


def test_describes_each_key():
    logs = mf.from_messages(
        {
            "x": steps(("get", "ok", {"id": 1, "all": True}), ("get", "ok", {"id": "1"}), "other"),
            "y": steps(("get", "ok", {"id": "1"}), "get"),
        }
    )
    assert logs.arguments("get").rows() == [
        ("get", "id", ["integer", "string"], 3, 0.75, 2, ["1", "1"], [2, 1], ["x", "y"]),
        ("get", "all", ["boolean"], 1, 0.25, 1, ["true"], [1], ["x"]),
        ("get", None, ["no arguments"], 1, 0.25, 1, ["{}"], [1], ["y"]),
    ]
    assert logs.arguments()["tool_name"].unique().sort().to_list() == ["get", "other"]


def test_equal_objects_are_one_value():
    chat = steps(("get", "ok", {"q": {"a": 1, "b": None}}), ("get", "ok", {"q": {"b": None, "a": 1}}))
    assert mf.from_messages([chat]).arguments()["common_values"].to_list() == [['{"a":1,"b":null}']]


def test_odd_arguments_are_counted():
    made = [
        {"id": "1", "function": {"name": "run", "arguments": text}} for text in ("{bad", r'{"s": "\ud800"}')
    ]
    table = mf.from_messages([[user(), {"role": "assistant", "tool_calls": made}]]).arguments("run")
    assert table.select("key", "types").rows() == [("s", ["string"]), (None, ["not an object"])]


def test_an_unknown_tool_lists_the_known_ones():
    with pytest.raises(mf.UsageError, match="Called tools: get"):
        mf.from_messages([steps("get")]).arguments("got")
