"""One small conversation, spelled in every message format."""

import json

import pytest

import msgframe as mf

ARGUMENTS = {"city": "Oslo"}
IMAGE = "QUJD" * 100_000
SPELLINGS = {
    "anthropic": [
        {
            "role": "user",
            "content": [{"type": "text", "text": "Rain?"}, {"type": "image", "source": {"data": IMAGE}}],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Ask."},
                {"type": "tool_use", "id": "t", "name": "weather", "input": ARGUMENTS},
            ],
            "usage": {"input_tokens": 6, "cache_read_input_tokens": 4, "output_tokens": 7},
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t", "content": "down", "is_error": True}],
        },
        {"role": "assistant", "content": "Unknown."},
    ],
    "bedrock": [
        {"role": "user", "content": [{"text": "Rain?"}, {"image": {"source": {"bytes": IMAGE}}}]},
        {
            "role": "assistant",
            "content": [
                {"reasoningContent": {"reasoningText": {"text": "Ask."}}},
                {"toolUse": {"toolUseId": "t", "name": "weather", "input": ARGUMENTS}},
            ],
            "usage": {"inputTokens": 6, "cacheReadInputTokens": 4, "outputTokens": 7},
        },
        {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": "t", "content": [{"text": "down"}], "status": "error"}}],
        },
        {"role": "assistant", "content": [{"text": "Unknown."}]},
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": "Rain?"}, {"inlineData": {"data": IMAGE}}]},
        {
            "role": "model",
            "parts": [
                {"text": "Ask.", "thought": True},
                {"functionCall": {"id": "t", "name": "weather", "args": ARGUMENTS}},
            ],
            "usage": {
                "promptTokenCount": 10,
                "cachedContentTokenCount": 4,
                "candidatesTokenCount": 5,
                "thoughtsTokenCount": 2,
            },
        },
        {
            "role": "user",
            "parts": [{"function_response": {"name": "weather", "response": {"error": "down"}}}],
        },
        {"role": "model", "parts": [{"text": "Unknown.", "function_call": None}]},
    ],
    "openai_responses": [
        {
            "role": "user",
            "content": [{"type": "input_text", "text": "Rain?"}, {"type": "input_image", "image_url": IMAGE}],
        },
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Ask."}]},
        {
            "type": "function_call",
            "call_id": "t",
            "name": "weather",
            "arguments": json.dumps(ARGUMENTS),
            "usage": {"input_tokens": 10, "input_tokens_details": {"cached_tokens": 4}, "output_tokens": 7},
        },
        {"type": "function_call_output", "call_id": "t", "output": "Error: down"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Unknown."}]},
    ],
    "langchain": [
        {"type": "human", "data": {"content": "Rain?"}},
        {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", "schema", "messages", "AIMessage"],
            "kwargs": {
                "content": [{"type": "tool_use", "id": "t", "name": "weather", "input": ARGUMENTS}],
                "additional_kwargs": {"reasoning_content": "Ask."},
                "tool_calls": [{"id": "t", "name": "weather", "args": ARGUMENTS}],
                "usage_metadata": {
                    "input_tokens": 10,
                    "output_tokens": 7,
                    "input_token_details": {"cache_read": 4},
                },
            },
        },
        {"type": "tool", "content": "down", "tool_call_id": "t", "status": "error"},
        {"type": "ai", "content": "Unknown."},
    ],
    "pydantic_ai": [
        {
            "kind": "request",
            "parts": [{"part_kind": "user-prompt", "content": ["Rain?", {"kind": "binary", "data": IMAGE}]}],
        },
        {
            "kind": "response",
            "parts": [
                {"part_kind": "thinking", "content": "Ask."},
                {"part_kind": "tool-call", "tool_name": "weather", "args": ARGUMENTS, "tool_call_id": "t"},
            ],
            "usage": {"input_tokens": 10, "cache_read_tokens": 4, "output_tokens": 7},
        },
        {
            "kind": "request",
            "parts": [
                {"part_kind": "retry-prompt", "tool_name": "weather", "tool_call_id": "t", "content": "down"}
            ],
        },
        {"kind": "response", "parts": [{"part_kind": "text", "content": "Unknown."}]},
    ],
    "agno": [
        {"role": "user", "content": "Old", "from_history": True},
        {"role": "user", "content": "Rain?", "images": [{"content": IMAGE}], "from_history": False},
        {
            "role": "assistant",
            "reasoning_content": "Ask.",
            "from_history": False,
            "tool_calls": [{"id": "t", "function": {"name": "weather", "arguments": json.dumps(ARGUMENTS)}}],
            "metrics": {"input_tokens": 10, "cache_read_tokens": 4, "output_tokens": 7},
        },
        {
            "role": "tool",
            "content": "down",
            "tool_call_id": "t",
            "tool_name": "weather",
            "tool_call_error": True,
        },
        {"role": "assistant", "content": "Unknown."},
    ],
}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("way", ["file", "forced", "memory"])
def test_every_format_gives_the_same_frames(jsonl, name, way):
    if way == "memory":
        logs = mf.from_messages([SPELLINGS[name]], strict=True)
    else:
        logs = mf.read(
            jsonl([{"messages": SPELLINGS[name]}]), format=name if way == "forced" else None, strict=True
        )
    messages = logs.messages
    assert logs.conversations.select("format", "turns", "errors").rows() == [(name, 1, 1)]
    assert messages["role"].to_list() == ["user", "assistant", "tool", "assistant"]
    assert (messages["content"][0], messages["reasoning"][1], messages["content"][3]) == (
        "Rain?",
        "Ask.",
        "Unknown.",
    )
    assert messages.select("input_tokens", "cache_read_tokens", "output_tokens").row(1) == (10, 4, 7)
    assert json.loads(logs.tool_calls["arguments"].item()) == ARGUMENTS
    assert logs.tool_results.select("call_index", "tool_name").rows() == [(0, "weather")]


@pytest.mark.parametrize(
    "middle",
    [
        [
            {
                "from": "function_call",
                "value": '[{"name": "a", "arguments": {}}, {"name": "b", "arguments": {}}]',
            },
            {"from": "observation", "value": '["one", "two"]'},
        ],
        [
            {
                "from": "gpt",
                "value": '<tool_call>\n{"name": "a"}\n</tool_call><tool_call>{"name": "b"}</tool_call>',
            },
            {
                "from": "tool",
                "value": '<tool_response>{"name": "a", "content": "one"}</tool_response>'
                "<tool_response>two</tool_response>",
            },
        ],
    ],
)
def test_sharegpt(jsonl, middle):
    logs = mf.read(
        jsonl([{"system": "Help.", "conversations": [{"from": "human", "value": "Go"}, *middle]}]),
        strict=True,
    )
    assert logs.messages["role"].to_list() == ["system", "user", "assistant", "tool", "tool"]
    assert logs.tool_results.select("tool_name", "content").rows() == [("a", "one"), ("b", "two")]


def test_server_tools_are_calls_with_results():
    anthropic = [
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
        {
            "type": "web_search_tool_result",
            "tool_use_id": "s",
            "content": {"type": "web_search_tool_result_error"},
        },
    ]
    responses = [{"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "rain"}}]
    logs = mf.from_messages([[{"role": "assistant", "content": anthropic}], responses])
    assert logs.tool_calls.select("tool_name", "answered", "is_error").rows() == [
        ("web_search", True, True),
        ("web_search", True, False),
    ]


def test_a_format_of_your_own(jsonl, monkeypatch):
    monkeypatch.setattr("msgframe.formats.registry._registered", {})

    @mf.register_format
    class Events(mf.Format):
        name = "events"

        def owns(self, record):
            return "said" in record

        def read(self, record):
            message = {"role": record["who"], "content": record["said"]}
            yield mf.Fragment(
                [message], id=record["chat"], group=record["chat"], keys=[record["n"]], order=record["n"]
            )

    events = [
        {"chat": 5, "n": n, "who": who, "said": str(n)}
        for n, who in [(2, "assistant"), (1, "user"), (2, "assistant")]
    ]
    logs = mf.read(jsonl([*events, {"said": "no more"}]), workers=2, shard_bytes=60)
    assert logs.messages.select("conversation_id", "content").rows() == [("5", "1"), ("5", "2")]
    assert logs.conversations["format"].to_list() == ["events"]
    assert logs.problems.select("line", "kind").rows() == [(4, "bad_record")]


@pytest.mark.parametrize("id_key", ["conversation_id", "sessionId", None])
def test_a_message_line_reads_alike_wherever_it_stands(tmp_path, id_key):
    call = {"id": "a", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    lines = [
        {"role": "user", "content": "Hello", "timestamp": "2025-03-01T10:00:00Z"},
        {"role": "assistant", "content": None, "tool_calls": [call], "usage": {"prompt_tokens": 5}},
        {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "Error: no"}]},
        {"role": "assistant", "content": "Sorry", "model": "m", "annotations": None},
        {"role": "developer", "content": "", "team": "blue"},
        {"role": "user", "content": "Later", "timestamp": "01/02/2025"},
    ]
    path = tmp_path / "lines.jsonl"
    named = [line | ({id_key: number} if id_key else {}) for number in (7, "b") for line in lines]
    path.write_text("".join(json.dumps(line) + "\n" for line in named))

    together, alone = mf.read(path), mf.read(path, shard_bytes=1, workers=1)

    assert together.conversations["messages"].to_list() == ([6, 6] if id_key else [12])
    for frame in ("conversations", "messages", "tool_calls", "tool_results", "problems"):
        assert getattr(together, frame).equals(getattr(alone, frame))
