import json

import pytest
from steps import steps

import msgframe as mf

NAMED = [{"name": "a"}, {"name": "b"}]


@pytest.mark.parametrize(
    "envelope",
    [
        {"tools": [{"type": "function", "function": tool} for tool in NAMED]},
        {"tools": NAMED, "score": float("nan")},
        {"tools": ["a", "b", "a"]},
        {"tools": json.dumps(NAMED)},
        {"tools": [{"functionDeclarations": NAMED}], "toolConfig": {"functionCallingConfig": {}}},
        {"functions": NAMED},
        {"toolConfig": {"tools": [{"toolSpec": tool} for tool in NAMED]}},
        {"kwargs": {"tools": NAMED}},
    ],
)
def test_sets_declarations_against_calls(jsonl, envelope):
    records = [{"id": "x", "messages": steps("a", "a", "c"), **envelope}, {"id": "y", "messages": steps("b")}]
    assert mf.read(jsonl(records)).declared_tools().rows() == [
        ("c", "undeclared", 0, 1, 1, 1, ["x"]),
        ("b", "never_called", 1, 0, 0, 0, ["x"]),
        ("a", "used", 1, 1, 2, 0, ["x"]),
    ]


def test_each_conversation_has_its_own_declarations(jsonl):
    records = [
        {"id": "x", "tools": ["a"], "messages": steps("a")},
        {"id": "y", "tools": [], "messages": steps("a")},
    ]
    assert mf.read(jsonl(records)).declared_tools().rows() == [("a", "undeclared", 1, 2, 2, 1, ["y", "x"])]


def test_other_uses_of_the_word_declare_nothing(jsonl):
    records = [{"tools": tools, "messages": steps("a")} for tools in (None, 3, "many", {"bash": True})]
    assert mf.read(jsonl(records)).declared_tools().is_empty()
