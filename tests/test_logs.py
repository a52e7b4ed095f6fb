import polars as pl
import pytest
from chat import call, calls, exchange, result, says, system, user

import msgframe as mf

LONG = [
    system(),
    user("Find it"),
    calls(call("f", "1"), call("g", "2")),
    result("1", "TIMEOUT"),
    result("2", "Error: x"),
    says("Sorry"),
    system("Later"),
    user("Bye"),
]


@pytest.fixture(scope="module")
def logs():
    return mf.from_messages(
        [
            {"id": "long", "reward": 0, "messages": LONG},
            {"id": "short", "reward": 1, "messages": exchange("f")},
        ]
    )


def places(frame):
    return frame.select("conversation_id", "message_index").rows()


def test_filter(logs):
    assert places(logs.filter(role="tool", content="timeout")) == [("long", 3)]
    assert places(logs.filter(tool_name="g")) == [("long", 2), ("long", 4)]
    assert places(logs.filter(content=r"(?<=Find )it\Z", regex=True)) == [("long", 1)]
    assert logs.filter().equals(logs.messages)


@pytest.mark.parametrize(("start", "end"), [(0, 2), (3, None), (-3, None), (-7, 2), (1, -1), (5, 2), (0, 0)])
def test_slice_is_python_slicing(logs, start, end):
    expected = [
        (name, index) for name, size in (("long", 8), ("short", 4)) for index in range(size)[start:end]
    ]
    assert places(logs.slice(start, end)) == expected


def test_first_and_last(logs):
    assert places(logs.first()) == [("long", 0), ("short", 0)]
    assert places(logs.last()) == [("long", 7), ("short", 3)]
    assert logs.last(0).is_empty()


def test_where_takes_columns_and_envelope_fields(logs):
    failed = logs.where(pl.col("errors") > 0)
    assert (list(failed), len(failed.messages), len(failed.tool_calls)) == (["long"], 8, 2)
    assert list(logs.where(pl.col("reward") > 0.5)) == list(logs.where(reward=1)) == ["short"]
    assert failed.where(reward=1).tool_report().is_empty()


def test_stats_count_text_calls_and_framing():
    stats = mf.from_messages([[user("hello world"), calls(call("f"))]]).stats()
    assert stats == mf.MessageStats(2, {"user": 1, "assistant": 1}, 30, {"user": 10, "assistant": 20})


def test_timeline(logs):
    columns = ("turn", "system_context", "user_content", "assistant_content", "tools", "errors")
    assert logs.timeline().select(columns).rows()[:2] == [
        (0, "Be brief.\nLater", "Find it", "Sorry", ["f", "g"], 1),
        (1, None, "Bye", None, [], 0),
    ]


def test_an_unknown_id_names_some_real_ones(logs):
    assert "long" in logs
    with pytest.raises(KeyError, match="long, short"):
        logs["other"]
