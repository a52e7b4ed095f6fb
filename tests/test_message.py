import copy
import json
import logging
import zlib
from base64 import b64encode
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

import msgframe as mf

AGNO_LOGS = Path(__file__).parents[2] / "shared" / "logs" / "agno"
BYTES = b"\x89\xff\x00raw"
EVERY_FIELD = {
    "id": "m1",
    "role": "assistant",
    "content": [{"type": "text", "text": "half a pair: \ud83d"}],
    "compressed_content": "short",
    "name": "pilot",
    "tool_calls": [{"id": "c1", "function": {"name": "tide", "arguments": "{}"}}],
    "tool_call_id": "c0",
    "tool_name": "tide",
    "tool_args": {"port": None},
    "tool_call_error": False,
    "reasoning_content": "\udc00",
    "redacted_reasoning_content": "xx",
    "provider_data": {"id": 1},
    "created_at": 0,
    "checkpoint_status": "saved",
    "checkpoint_created_at": 7,
    "stop_after_tool_call": True,
    "add_to_agent_memory": False,
    "from_history": True,
    "temporary": True,
    "images": (mf.Image(content=BYTES), mf.Image(filepath=Path("chart.png")), mf.Image(url="u", id=None)),
    "audio": [mf.Audio(content=b"", sample_rate=None)],
    "videos": [mf.Video(content=zlib.compress(BYTES), id=None)],
    "files": [mf.File(content=BYTES), mf.File(content="abcd")],
    "image_output": mf.Image(content=BYTES, seed=4),
    "audio_output": mf.Audio(transcript="ahoy"),
    "video_output": mf.Video(url="u", fps=24),
    "file_output": mf.File(filepath="a.pdf"),
    "metrics": mf.MessageMetrics(input_tokens=3, cost=0.0, provider_metrics={}),
    "references": mf.MessageReferences(query="q", references=["a", {"b": 1}]),
    "citations": mf.Citations(raw={"a": 1}, urls=[{"url": "u"}], documents=[{"cited_text": "t"}]),
}


def through_json(message):
    return mf.Message.from_dict(json.loads(json.dumps(message.to_dict())))


def test_every_field_survives_json():
    assert set(EVERY_FIELD) == set(mf.Message.model_fields)
    message = mf.Message(**EVERY_FIELD, label="mine", blank=None)
    assert through_json(message) == message
    assert through_json(message).label == "mine"


def test_empty_values_survive():
    message = mf.Message(
        role="", content=[], tool_calls=[], images=[], tool_args={}, citations=mf.Citations()
    )
    assert through_json(message) == message


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.binary() | st.text() | st.binary().map(lambda data: b64encode(data).decode()),
    st.sampled_from([None, "text/plain", "application/pdf"]),
)
def test_file_content_keeps_its_type(content, mime_type):
    message = mf.Message(role="user", files=[mf.File(content=content, mime_type=mime_type)])
    assert through_json(message).files[0].content == content


def test_defaults():
    message = mf.Message(role="user")
    assert message.id != mf.Message(role="user").id
    assert set(message.to_dict()) == {"id", "role", "from_history", "stop_after_tool_call", "created_at"}


@pytest.mark.parametrize("fields", [{}, {"role": "u", "content": {"a": 1}}, {"role": "u", "created_at": 1.5}])
def test_invalid_fields(fields):
    with pytest.raises(ValidationError):
        mf.Message(**fields)


def test_values_that_json_lacks_are_written_in_json_form():
    message = mf.Message(role="tool", tool_args={date(2031, 5, 6): [date(2031, 5, 7), b"abc"]})
    assert through_json(message).tool_args == {"2031-05-06": ["2031-05-07", "YWJj"]}


def test_dicts_are_neither_changed_nor_shared():
    message = mf.Message(**copy.deepcopy(EVERY_FIELD))
    data = message.to_dict()
    before = copy.deepcopy(data)
    mf.Message.from_dict(data).tool_calls[0]["function"].clear()
    assert data == before
    data["tool_calls"][0]["function"].clear()
    assert message.to_dict() == before


def test_reads_agno_1_spellings():
    message = mf.Message.from_dict(
        {
            "role": "assistant",
            "thinking": "hmm",
            "metrics": {"cached_tokens": 8, "time": 0.5},
            "images": [{"content": b64encode(zlib.compress(BYTES)).decode()}],
        }
    )
    assert message.reasoning_content == "hmm"
    assert message.metrics == mf.MessageMetrics(cache_read_tokens=8, duration=0.5)
    assert message.images[0].content == BYTES


def test_agno_and_msgframe_read_each_other():
    from agno.media import File, Image
    from agno.models.message import Message

    text = "naïve".encode()
    theirs = Message(
        role="user",
        images=[Image(content=BYTES)],
        files=[File(content=BYTES), File(content=text, mime_type="text/plain")],
    )
    ours = mf.Message.from_dict(theirs.to_dict())
    assert [media.content for media in ours.images + ours.files] == [BYTES, BYTES, text]
    assert Message.from_dict(ours.to_dict()) == theirs
    assert mf.Message(role="user", images=theirs.images, metrics=theirs.metrics).images == ours.images


def messages_in(value):
    if isinstance(value, dict) and {"role", "created_at"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from messages_in(item)


@pytest.mark.skipif(not AGNO_LOGS.exists(), reason="needs the shared logs")
@pytest.mark.parametrize("version", ["1.8.4", "2.9.0", "3.1.10"])
def test_reads_real_agno_logs(version):
    paths = (AGNO_LOGS / f"written-agno-{version}").rglob("*.json")
    messages = [
        mf.Message.from_dict(data) for path in paths for data in messages_in(json.loads(path.read_bytes()))
    ]
    assert all(through_json(message) == message for message in messages)
    assert {image.content[:4] for message in messages for image in message.images or ()} == {b"\x89PNG"}
    assert any(message.metrics.cache_read_tokens and message.metrics.duration for message in messages)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (None, ""),
        ([], ""),
        ("ahoy", "ahoy"),
        ([{"text": "a"}, {"type": "image"}, {"text": "b"}], "a\nb"),
        (["é", {"n": 1}], '["é", {"n": 1}]'),
    ],
)
def test_content_string(content, text):
    assert mf.Message(role="user", content=content).get_content_string() == text


def test_log_is_silent_until_debug_logging_is_on(capsys, caplog):
    message = mf.Message(role="user", content="100%s")
    message.log()
    assert capsys.readouterr() == ("", "")
    with caplog.at_level(logging.DEBUG, "msgframe"):
        message.log()
    assert caplog.text.count("100%s") == 1


def test_log_prints_text_as_text(capsys):
    message = mf.Message(**EVERY_FIELD | {"content": "[/red] list[int] \x1b[2J"})
    message.log(level="info")
    out = capsys.readouterr().out
    for part in ("assistant", r"[/red] list[int] \x1b[2J", "tide({}) id=c1", "Images: 3", "input_tokens=3"):
        assert part in out
    message.log(metrics=False, level="error", use_compressed_content=True)
    out = capsys.readouterr().out
    assert "Content: short" in out
    assert "input_tokens" not in out


def test_log_rejects_an_unknown_level():
    with pytest.raises(mf.UsageError, match="Valid levels"):
        mf.Message(role="user").log(level="loud")


def test_html_is_escaped_and_loads_nothing():
    page = mf.Message(role="<i>", content="<i>", name="<i>", images=[mf.Image(url="a.png")])._repr_html_()
    assert page.count("&lt;i&gt;") == 3
    assert "a.png" not in page
