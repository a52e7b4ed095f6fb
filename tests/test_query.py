import copy
import io
import re
from datetime import datetime
from unittest.mock import Mock, patch

import pytest
from chat import call, calls, exchange, result, says, system, user
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

import msgframe as mf
from msgframe import MessageQuery, TokenCounter, ToolCallInfo, Turn

ids = st.sampled_from(["a", "b", None])
tools = st.sampled_from(["f", "g"])
texts = st.sampled_from(["", "ok", "Error: no", None])
conversations = st.lists(
    st.one_of(
        st.builds(system),
        st.builds(user),
        st.builds(says, texts),
        st.builds(lambda made: calls(*made), st.lists(st.builds(call, tools, ids), min_size=1, max_size=3)),
        st.builds(result, ids, texts, name=tools | st.none()),
    ),
    max_size=12,
)


def test_it_reads_the_list_live_and_returns_the_callers_own_messages():
    messages = exchange()
    query = MessageQuery(messages)
    messages.append(user("Again"))
    assert query.stats().total_messages == 5
    assert query.filter(content="AGAIN")[0] is messages[4]
    assert query.all() == messages
    assert query.all() is not messages
    assert (query.first(), query.last(2), query.slice(1, -2)) == (messages[:1], messages[3:], messages[1:3])
    assert query.last(0) == []


def test_one_message_is_not_a_list():
    with pytest.raises(mf.UsageError, match="list of messages"):
        MessageQuery(user())


def test_filter_finds_a_result_that_carries_no_name():
    messages = exchange("lookup") + exchange("other")
    query = MessageQuery(messages)
    assert query.filter(role="tool", tool_name="lookup")[0] is messages[2]
    assert query.filter(tool_name="other") == messages[5:7]


def test_filter_takes_a_role_normalised_or_as_logged():
    messages = [{"role": "developer", "content": "a"}, system(), {"role": "User", "content": "b"}, user()]
    query = MessageQuery(messages)
    assert query.filter(role="system") == messages[:2]
    assert query.filter(role="developer") == messages[:1]
    assert query.filter(role="User") == [messages[2]]
    assert query.filter(role="SYSTEM") == []


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [("done$", "done\n", True), ("[a&b]", "a", True), (r"(?<=a)b", "ab", True), ("Done", "done", False)],
)
def test_patterns_are_pythons(pattern, text, found):
    assert bool(MessageQuery([user(text)]).filter(content=pattern, regex=True)) is found


def test_a_bad_pattern_raises_even_with_no_messages():
    with pytest.raises(re.error, match="Invalid regex pattern"):
        MessageQuery([]).filter(content="(", regex=True)


def test_reused_ids_pair_in_order():
    query = MessageQuery(exchange(outcome="first") + exchange(outcome="second"))
    assert query.tool_summary()[0].results == ["first", "second"]
    assert [turn.tool_interactions[0]["result"] for turn in query.timeline()] == ["first", "second"]


def test_each_result_stands_at_its_calls_place():
    asked = calls(call("f", "a"), call("f", "b", x=1), call("f", "c"))
    assert MessageQuery([asked, result("b")]).tool_summary() == [
        ToolCallInfo("f", 3, [{}, {"x": 1}, {}], ["", "ok"], ["a", "b", "c"])
    ]


def test_orphan_results_count_after_the_calls():
    messages = [calls(call("f", "a")), result("y", "lost", name="f"), result("z", "stray")]
    assert MessageQuery(messages).tool_summary() == [
        ToolCallInfo("f", 2, [{}], ["", "lost"], ["a", "y"]),
        ToolCallInfo("unknown", 1, [], ["stray"], ["z"]),
    ]


def test_a_later_system_message_joins_its_turn():
    messages = [system("One"), user("a"), says("b"), user("c"), system("Two"), says("d")]
    assert MessageQuery(messages).timeline() == [Turn(0, "a", "b", [], "One"), Turn(1, "c", "d", [], "Two")]


@given(conversations)
def test_a_list_is_a_logs_of_one(messages):
    query, logs = MessageQuery(messages, TokenCounter()), mf.from_messages([messages])
    assert query.stats() == logs.stats()
    for name in ("messages", "tool_calls", "tool_results"):
        assert getattr(query, name).equals(getattr(logs, name))
    said = ["turn", "system_context", "user_content", "assistant_content", "tool_calls"]
    assert logs.timeline().select(said).rows() == [
        (
            turn.index,
            turn.system_context,
            turn.user_content,
            turn.assistant_content,
            len(turn.tool_interactions),
        )
        for turn in query.timeline()
    ]
    answers = dict(logs.tool_results.select("call_index", "content").rows())
    assert [made["result"] for turn in query.timeline() for made in turn.tool_interactions] == [
        answers.get(index) or "" for index in logs.tool_calls["call_index"]
    ]
    assert query.filter(tool_name="f") == [messages[at] for at in logs.filter(tool_name="f")["message_index"]]


@pytest.mark.parametrize(
    "message",
    [
        user([{"type": "text", "text": "some words"}, {"type": "image_url", "image_url": {"url": "x"}}]),
        says("some words", tool_calls=None),
        calls({"id": "a", "function": {"name": "f", "arguments": {"some": "words"}}}),
        user("<|endoftext|>"),
        user("cut \ud83d"),
        says("some words", created_at=datetime(2025, 1, 2)),
        {"role": None, "content": "some words"},
    ],
)
def test_odd_messages_crash_nothing_count_and_stay_unchanged(message):
    messages = [message]
    before = copy.deepcopy(messages)
    query = MessageQuery(messages, TokenCounter())
    assert query.stats().total_tokens > 8
    assert query.filter(content="absent") == []
    for format in ("json", "jsonl", "csv", "markdown"):
        assert query.export(format).encode()
    for show in (query.print_stats, query.print_timeline, query.print_tools):
        assert show(preset="verbose", console=Console(file=io.StringIO())).encode()
    assert query._repr_html_().encode()
    assert messages == before


def test_what_cannot_be_read_is_listed():
    assert MessageQuery([calls({"id": "a"}), 7]).problems["kind"].to_list() == ["bad_call", "bad_message"]


def test_a_message_that_carries_several_results_is_returned_once():
    uses = [{"type": "tool_use", "id": name, "name": "f", "input": {}} for name in "ab"]
    answers = [{"type": "tool_result", "tool_use_id": name, "content": name} for name in "ba"]
    messages = [says(uses), user(answers)]
    query = MessageQuery(messages)
    assert query.filter(role="tool") == messages[1:]
    assert query.tool_summary()[0].results == ["a", "b"]


def test_the_items_of_one_reply_are_returned_and_counted_together():
    messages = [
        user(),
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm"}]},
        {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "ok"},
    ]
    query = MessageQuery(messages, Mock(count_messages=lambda _: 1))
    assert query.filter(role="assistant", tool_name="f") == messages[1:3]
    assert query.stats().tokens_by_role == {"user": 1, "assistant": 2, "tool": 1}


def message_objects(kind):
    if kind == "openai":
        reply = pytest.importorskip("openai.types.chat").ChatCompletionMessage
        return [reply(**message) if message["role"] == "assistant" else message for message in exchange()]
    make = mf.Message if kind == "msgframe" else pytest.importorskip("agno.models.message").Message
    return [make(**message) for message in exchange()]


@pytest.mark.parametrize("kind", ["msgframe", "agno", "openai"])
def test_it_takes_objects(kind):
    objects = message_objects(kind)
    query, plain = MessageQuery(objects, TokenCounter()), MessageQuery(exchange(), TokenCounter())
    assert (query.stats(), query.timeline()) == (plain.stats(), plain.timeline())
    assert query.filter(role="assistant")[0] is objects[1]
    assert query.export("dict")[3]["content"] == "Done."
    assert '"lookup"' in query.export("json")


def test_without_a_counter_tokens_are_zero_and_said_to_be_uncounted():
    query = MessageQuery(exchange())
    assert (query.stats().total_tokens, query.stats().tokens_by_role) == (0, {})
    assert "not counted" in query.print_stats(format="html")


def test_any_counter_is_asked_once_a_message_and_may_fail():
    counter = Mock(count_messages=Mock(side_effect=[5, RuntimeError, 7, 1]))
    assert MessageQuery(exchange(), counter).stats().tokens_by_role == {"user": 5, "assistant": 1, "tool": 7}
    assert [asked.args for asked in counter.count_messages.call_args_list] == [([one],) for one in exchange()]


def test_an_overridden_or_patched_counter_is_obeyed():
    class Flat(TokenCounter):
        def count(self, text):
            return 100

    assert MessageQuery([user()], Flat()).stats().total_tokens == 207
    with patch.object(TokenCounter, "count_messages", return_value=9):
        assert MessageQuery(exchange(), TokenCounter()).messages["token_count"].to_list() == [9] * 4


def test_the_transcript_sets_calls_beside_results_and_marks_failures():
    messages = [*exchange(outcome="Error: <b>gone</b>"), calls(call("<i>", "z")), result("y", "stray")]
    html = MessageQuery(messages)._repr_html_()
    assert re.search(r'"mf-call"><div><strong>lookup<.*"mf-error">.*Error: &lt;b&gt;gone', html)
    assert html.count('class="mf-error"') == 1
    assert "no result" in html
    assert "no call" in html
    assert not re.search("<[bi]>", html)
