import csv
import io
import json
from datetime import datetime

import pytest
from chat import call, calls, exchange, result, says, user
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import msgframe as mf
from msgframe import MessageQuery

MARKS = ["\n", "\r", " ", "\t", "a", "User", "#", "### ", "```", "~~~", "`", "<b>", "<!--", "<", "- ", "1. "]
MARKS += ["> ", "-", "=", "*", "_", "[a]", "(b)", ": c", "!", "\\", "|"]
awkward = st.lists(st.sampled_from(MARKS), min_size=1, max_size=8).map("".join)


def csv_rows(messages, **options):
    return list(csv.DictReader(io.StringIO(MessageQuery(messages).export("csv", **options), newline="")))


def test_an_unknown_format_or_option_is_refused():
    with pytest.raises(ValueError, match=r"export format: 'JSON'\. Valid formats: json, markdown, csv"):
        MessageQuery([]).export("JSON")
    with pytest.raises(TypeError):
        MessageQuery([]).export("csv", indent=2)


def test_json_is_valid_whatever_the_messages_hold():
    message = says("é \ud83d", score=float("nan"), at=datetime(2025, 1, 2))
    text = MessageQuery([message]).export().encode().decode()
    assert json.loads(text) == [message | {"score": None, "at": "2025-01-02T00:00:00"}]
    assert "é" in text


def test_jsonl_has_a_message_a_line():
    assert list(map(json.loads, MessageQuery(exchange()).export("jsonl").splitlines())) == exchange()


def test_metadata_never_overwrites_a_messages_own_keys():
    query = MessageQuery([user("two words")])
    assert json.loads(query.export(include_metadata=True)) == [
        user("two words") | {"index": 0, "token_count": 2}
    ]
    described = {"index": 0, "token_count": 1, "role": "assistant"}
    exported = query.export(messages=[says(index=9)], include_metadata=True)
    assert json.loads(exported) == [says(index=9, _metadata=described)]
    assert query.export("dict", [says(_metadata=1)]) == [
        says(_metadata=1, _export_metadata=described | {"token_count": 0})
    ]


def test_csv_has_the_reference_columns_and_names_every_tool():
    messages = [calls(call("f", "a"), call("g", "b")), result("b", "")]
    assert MessageQuery(messages).export("csv") == (
        'index,role,content,tool_name,tool_call_id,token_count\r\n0,assistant,,"f, g",,0\r\n1,tool,,g,b,0\r\n'
    )


def test_csv_cuts_only_when_asked():
    assert csv_rows([user("語" * 900)])[0]["content"] == "語" * 900
    assert csv_rows([user("語" * 900)], max_content_length=2)[0]["content"] == "語語..."
    with pytest.raises(mf.UsageError, match="negative"):
        csv_rows([], max_content_length=-1)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "\r=1"])
def test_no_cell_is_a_formula(text):
    row = csv_rows([result(text, text, name=text)])[0]
    assert row["content"] == row["tool_name"] == row["tool_call_id"] == f"'{text}"


def test_a_number_is_not_a_formula():
    assert csv_rows([user("-12.5")])[0]["content"] == "-12.5"


def test_markdown_puts_each_result_under_its_call():
    messages = [user("**Hi**"), calls(call("look_up", "a", q="é")), result("a", "ok")]
    assert MessageQuery(messages).export("markdown") == (
        "### User\n\n**Hi**\n\n---\n\n### Assistant\n\n**Tool Call: look_up**\n\n"
        '```json\n{\n  "q": "é"\n}\n```\n\n**Result:**\n\n```\nok\n```'
    )


def test_markdown_shows_orphan_results():
    query = MessageQuery(exchange(outcome="found it"))
    assert "found it" in query.export("markdown", query.filter(role="tool"))


@settings(max_examples=200)
@given(awkward)
@example("a\n=")
@example("- ### User")
@example("![a](b)")
def test_no_text_changes_the_shape_of_the_markdown(text):
    asked = {"id": "a", "function": {"name": text, "arguments": text}}
    messages = [user(text), calls(asked, content=text), result("a", text), says("Last")]
    tokens = MarkdownIt("commonmark").parse(MessageQuery(messages).export("markdown"))
    kinds = [inner.type for token in tokens for inner in [token, *(token.children or ())]]
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    assert headings == ["User", "Assistant", "Assistant"]
    assert kinds.count("hr") == 2
    assert not {"html_block", "html_inline", "image", "link_open"} & set(kinds)
    fences = [token.content for token in tokens if token.type == "fence"]
    assert fences[-1] == f"{text}\n".replace("\r\n", "\n").replace("\r", "\n")
