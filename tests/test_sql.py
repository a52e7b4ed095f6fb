import json

import pytest
from steps import FAILED, steps

import msgframe as mf


@pytest.fixture
def log(jsonl):
    return jsonl(
        [
            {"id": "x", "reward": 0, "messages": steps(("a", FAILED), "b")},
            {"id": "y", "reward": 1, "messages": steps("a")},
        ]
    )


def test_joins_frames(log):
    query = """select c.tool_name, r.content from tool_calls c
        join tool_results r on c.conversation_id = r.conversation_id and c.call_index = r.call_index
        where r.is_error"""
    assert mf.read(log).sql(query).rows() == [("a", FAILED)]


def test_shows_the_published_columns_only(log):
    logs = mf.read(log)
    assert logs.sql("select * from conversations").equals(logs.conversations)


def test_fields_become_columns(log):
    query = "select reward, count(*) as calls from tool_calls group by reward order by reward"
    assert mf.read(log).sql(query, fields="reward").rows() == [(0, 2), (1, 1)]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "selec 1",
        "select * from nope",
        "select nope from messages",
        "select cast(role as int) from messages",
    ],
)
def test_an_error_is_one_line(log, query):
    with pytest.raises(mf.UsageError, match=r"\AThe query failed: .*Tables: conversations.*\Z"):
        mf.read(log).sql(query)


def test_command_takes_the_query_first_or_last(cli, log):
    query = "select count(*) as n from tool_calls"
    for arguments in ((query, log), (log, query)):
        assert json.loads(cli("sql", *arguments, "--format", "json").stdout) == [{"n": 3}]


def test_to_pandas_and_arrow(log):
    logs = mf.read(log)
    assert logs.to_arrow().column("role").to_pylist() == logs.messages["role"].to_list()
    assert logs.to_pandas("tool_calls")["tool_name"].tolist() == ["a", "b", "a"]
    with pytest.raises(mf.UsageError, match="Valid frames"):
        logs.to_arrow("calls")
