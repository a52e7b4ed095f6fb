import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from chat import call, calls, exchange, user
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

import msgframe as mf

TWO_RESULTS = {
    "role": "user",
    "content": [
        {"type": "tool_result", "tool_use_id": "a", "content": "first"},
        {"type": "tool_result", "tool_use_id": "b", "content": "second"},
    ],
}


class Letters:
    """Stands for a tiktoken Encoding."""

    name = "letters"

    def encode_ordinary(self, text):
        return list(text.encode())


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([], 3),
        ([{}], 7),
        ([user("hello world")], 10),
        ([calls(call("f"))], 20),
        ([user("hello world")] * 2, 17),
    ],
)
def test_count_messages_adds_the_framing(messages, expected):
    assert mf.TokenCounter(encoding="cl100k_base").count_messages(messages) == expected


def test_each_message_counts_as_in_the_frames():
    messages = [
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        {"role": None, "content": "cut \ud83d <|endoftext|>"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]},
        *exchange(),
    ]
    counts = [mf.TokenCounter().count_messages([message]) for message in messages]
    assert counts == mf.from_messages([messages]).messages["token_count"].to_list()


def test_a_message_of_several_rows_counts_as_their_sum():
    rows = mf.from_messages([[TWO_RESULTS]]).messages["token_count"]
    assert (len(rows), rows.sum()) == (2, mf.TokenCounter().count_messages([TWO_RESULTS]))


def test_special_token_text_is_plain_text():
    assert mf.TokenCounter().count("<|endoftext|>") == 7


def test_count_takes_only_text():
    with pytest.raises(TypeError, match="count_messages"):
        mf.TokenCounter().count([user()])


def test_margin_and_fit():
    counter = mf.TokenCounter(mf.TokenizerConfig(safety_margin=0.25), encoding=Letters())
    assert counter.count_with_margin("0123456789") == 12
    assert counter.fits_context("0123456789", 12)
    assert not counter.fits_context("0123456789", 11)
    with pytest.raises(ValidationError):
        mf.TokenizerConfig(safety_margin=0.6)


@pytest.mark.parametrize(
    ("model", "encoding"),
    [
        ("gpt-4o", "o200k_base"),
        ("openai/GPT-4.1-mini", "o200k_base"),
        ("gpt-4-turbo", "cl100k_base"),
        ("Meta-Llama-3", "cl100k_base"),
        ("text-embedding-3-small", "cl100k_base"),
        ("a-model-of-our-own", "o200k_base"),
    ],
)
def test_a_model_names_its_encoding(model, encoding):
    assert mf.TokenCounter(model=model).encoding == encoding


def test_unclear_settings_are_refused():
    with pytest.raises(ValueError, match="Valid encodings"):
        mf.TokenCounter(mf.TokenizerConfig(encoding="nope"))
    with pytest.raises(mf.UsageError, match="not both"):
        mf.TokenCounter(encoding="cl100k_base", model="gpt-4o")
    with pytest.raises(mf.UsageError, match="encoding="):
        mf.TokenCounter("cl100k_base")


def test_counting_imports_neither_polars_nor_tiktoken():
    script = (
        "import sys; from msgframe.tokens import TokenCounter;"
        "print(TokenCounter().count_messages([{}]), {'polars', 'tiktoken'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "7 set()"


@pytest.fixture(scope="module", params=["cl100k_base", "o200k_base"])
def oracle(request):
    """tiktoken's own encoding, only if it would download nothing."""
    address = f"https://openaipublic.blob.core.windows.net/encodings/{request.param}.tiktoken"
    folder = os.environ.get("TIKTOKEN_CACHE_DIR")
    if not folder or not Path(folder, hashlib.sha1(address.encode()).hexdigest()).is_file():
        pytest.skip("TIKTOKEN_CACHE_DIR does not hold the vocabulary")
    import tiktoken

    return tiktoken.get_encoding(request.param)


@given(text=st.text(st.characters(max_codepoint=0x7FF) | st.sampled_from(" \n's1語🙂")))
def test_counts_equal_tiktokens(oracle, text):
    expected = len(oracle.encode_ordinary(text))
    assert mf.TokenCounter(encoding=oracle.name).count(text) == expected
    assert mf.TokenCounter(encoding=oracle).count(text) == expected
