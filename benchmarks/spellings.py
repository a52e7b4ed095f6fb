"""The corpus's conversations, respelled in each log format. Each function gives a conversation's records."""

import json
import random
from base64 import b64encode

from benchmarks.corpus import conversation

USAGE = {"input_tokens": 1200, "output_tokens": 60}
CLAUDE_USAGE = USAGE | {
    "cache_creation_input_tokens": 310,
    "cache_read_input_tokens": 24_000,
    "cache_creation": {"ephemeral_5m_input_tokens": 310, "ephemeral_1h_input_tokens": 0},
    "service_tier": "standard",
}
CODEX_USAGE = USAGE | {"cached_input_tokens": 1024, "reasoning_output_tokens": 32, "total_tokens": 1260}
CODEX_LIMITS = {
    f"{window}_{measure}": 300
    for window in ("primary", "secondary")
    for measure in ("used_percent", "window_minutes")
}
CHAT_USAGE = {"prompt_tokens": 1200, "completion_tokens": 60}


def _respelled(number, text, call, result):
    """Spell messages with `text(role, content)`, `call(id, name, arguments)` and `result(id, name, text)`."""
    spelled = []
    for message in conversation(number)["messages"]:
        if "tool_calls" in message:
            (made,) = message["tool_calls"]
            spelled.append(
                call(made["id"], made["function"]["name"], json.loads(made["function"]["arguments"]))
            )
        elif message["role"] == "tool":
            spelled.append(result(message["tool_call_id"], message["name"], message["content"]))
        else:
            spelled.append(text(message["role"], message["content"]))
    return spelled


def _time(number, place):
    return f"2025-03-{number % 28 + 1:02}T{number % 24:02}:{place // 60:02}:{place % 60:02}.000Z"


def openai_chat(number):
    return [conversation(number)]


def openai_chat_with_usage(number):
    record = conversation(number)
    for place, message in enumerate(record["messages"]):
        message["timestamp"] = _time(number, place)
        if message["role"] == "assistant":
            message |= {"model": ["gpt-4o", "gpt-4o-mini"][number % 2], "usage": CHAT_USAGE}
    return [record]


def openai_chat_blocks(number):
    record = conversation(number)
    for message in record["messages"]:
        message["content"] = message["content"] and [{"type": "text", "text": message["content"]}]
    return [record]


def message_lines(number):
    return [message | {"conversation_id": number} for message in conversation(number)["messages"]]


def message_lines_with_fields(number):
    """As a database's table of messages is exported."""
    return [
        line | {"id": f"{number}-{place}", "message_index": place, "user_id": number % 100}
        for place, line in enumerate(message_lines(number))
    ]


def _anthropic(number):
    return _respelled(
        number,
        lambda role, text: {"role": role, "content": [{"type": "text", "text": text}]},
        lambda id, name, given: {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": name, "input": given}],
        },
        lambda id, _, output: {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": id, "content": output}],
        },
    )


def anthropic(number):
    system, *messages = _anthropic(number)
    return [{"model": "claude-sonnet-4-5", "system": system["content"], "messages": messages}]


def claude_code(number):
    """With the fields that real transcripts have, among them a second copy of each result."""
    session = f"{number:08x}-57a5-4f26-b12d-d022ee4e51b7"
    shared = {
        "isSidechain": False,
        "userType": "external",
        "cwd": "/home/agent/project",
        "sessionId": session,
    }
    lines = []
    for place, message in enumerate(_anthropic(number)):
        line = {"parentUuid": f"{session}-{place - 1}", **shared, "version": "2.0.0", "gitBranch": "main"}
        if message["role"] == "assistant":
            line["requestId"] = f"req_{number:012}{place:012}"
            message |= {"id": f"msg_{number:012}{place:012}", "type": "message", "model": "claude-sonnet-4-5"}
            message |= {"stop_reason": None, "stop_sequence": None, "usage": CLAUDE_USAGE}
        elif output := message["content"][0].get("content"):
            line["toolUseResult"] = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        else:
            message["role"] = "user"
        stamp = {"uuid": f"{session}-{place}", "timestamp": _time(number, place)}
        lines.append(line | {"type": message["role"], "message": message} | stamp)
    return lines


def _items(number):
    return _respelled(
        number,
        lambda role, text: {
            "type": "message",
            "role": role,
            "content": [{"type": "input_text", "text": text}],
        },
        lambda id, name, given: {
            "type": "function_call",
            "call_id": id,
            "name": name,
            "arguments": json.dumps(given),
        },
        lambda id, _, output: {"type": "function_call_output", "call_id": id, "output": output},
    )


def openai_responses(number):
    return [{"model": "gpt-5", "input": _items(number)}]


def codex(number):
    """With the lines that real rollouts have around each reply: its context, reasoning and token count."""
    events = [("session_meta", {"id": f"session-{number}"})]
    for place, item in enumerate(_items(number)):
        if item["type"] == "function_call" or item.get("role") == "assistant":
            info = {
                "total_token_usage": CODEX_USAGE | {"input_tokens": 1200 * place},
                "last_token_usage": CODEX_USAGE,
            }
            sealed = b64encode(random.Random(number * 1000 + place).randbytes(1000)).decode()
            events += [
                (
                    "turn_context",
                    {"cwd": "/home/agent/project", "approval_policy": "never", "model": "gpt-5"},
                ),
                ("event_msg", {"type": "token_count", "info": info, "rate_limits": CODEX_LIMITS}),
                ("response_item", {"type": "reasoning", "summary": [], "encrypted_content": sealed}),
            ]
        events.append(("response_item", item))
    return [
        {"timestamp": _time(number, place), "type": kind, "payload": payload}
        for place, (kind, payload) in enumerate(events)
    ]


def _completion(name, message):
    return {
        "id": name,
        "object": "chat.completion",
        "model": "gpt-4o",
        "choices": [{"message": message}],
        "usage": CHAT_USAGE,
    }


def openai_batch(number):
    *history, reply = conversation(number)["messages"]
    return [
        {
            "custom_id": f"request-{number}",
            "method": "POST",
            "body": {"model": "gpt-4o", "messages": history},
        },
        {
            "custom_id": f"request-{number}",
            "response": {"status_code": 200, "body": _completion(str(number), reply)},
        },
    ]


def request_response(number):
    messages = conversation(number)["messages"]
    return [
        {
            "request": {"model": "gpt-4o", "messages": messages[:place]},
            "response": _completion(f"{number}-{place}", message),
        }
        for place, message in enumerate(messages)
        if message["role"] == "assistant"
    ]


def agno(number):
    messages = conversation(number)["messages"]
    for place, message in enumerate(messages):
        message |= {
            "id": f"{number}-{place}",
            "from_history": False,
            "stop_after_tool_call": False,
            "created_at": 1740000000 + place,
        }
        if message["role"] == "assistant":
            message["metrics"] = USAGE
        elif message["role"] == "tool":
            message |= {"tool_name": message.pop("name"), "tool_call_error": False}
    return [
        {
            "run_id": str(number),
            "session_id": f"s{number}",
            "content_type": "str",
            "model": "gpt-4o",
            "messages": messages,
        }
    ]


def gemini(number):
    system, *contents = _respelled(
        number,
        lambda role, text: {"role": "model" if role == "assistant" else role, "parts": [{"text": text}]},
        lambda _, name, given: {"role": "model", "parts": [{"functionCall": {"name": name, "args": given}}]},
        lambda _, name, output: {
            "role": "user",
            "parts": [{"functionResponse": {"name": name, "response": {"result": output}}}],
        },
    )
    return [{"systemInstruction": system, "contents": contents}]


def bedrock(number):
    system, *messages = _respelled(
        number,
        lambda role, text: {"role": role, "content": [{"text": text}]},
        lambda id, name, given: {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": id, "name": name, "input": given}}],
        },
        lambda id, _, output: {
            "role": "user",
            "content": [{"toolResult": {"toolUseId": id, "content": [{"text": output}]}}],
        },
    )
    return [{"system": system["content"], "messages": messages}]


def langchain(number):
    def message(kind, content, **fields):
        return {
            "type": kind,
            "data": {
                "content": content,
                "additional_kwargs": {},
                "response_metadata": {},
                "type": kind,
                **fields,
            },
        }

    kinds = {"system": "system", "user": "human", "assistant": "ai"}
    return [
        _respelled(
            number,
            lambda role, text: message(kinds[role], text),
            lambda id, name, given: message(
                "ai", "", tool_calls=[{"id": id, "name": name, "args": given}], usage_metadata=USAGE
            ),
            lambda id, name, output: message("tool", output, tool_call_id=id, name=name, status="success"),
        )
    ]


def pydantic_ai(number):
    def message(part_kind, **part):
        replies = part_kind in ("text", "tool-call")
        fields = (
            {"kind": "response", "usage": USAGE, "model_name": "gpt-4o"} if replies else {"kind": "request"}
        )
        return {"parts": [{"part_kind": part_kind, **part}], "timestamp": _time(number, 0), **fields}

    kinds = {"system": "system-prompt", "user": "user-prompt", "assistant": "text"}
    return [
        _respelled(
            number,
            lambda role, text: message(kinds[role], content=text),
            lambda id, name, given: message("tool-call", tool_call_id=id, tool_name=name, args=given),
            lambda id, name, output: message("tool-return", tool_call_id=id, tool_name=name, content=output),
        )
    ]


def sharegpt(number):
    speakers = {"system": "system", "user": "human", "assistant": "gpt"}
    turns = _respelled(
        number,
        lambda role, text: {"from": speakers[role], "value": text},
        lambda _, name, given: {
            "from": "function_call",
            "value": json.dumps({"name": name, "arguments": given}),
        },
        lambda _, __, output: {"from": "observation", "value": output},
    )
    return [{"conversations": turns}]


FORMATS = [
    *(openai_chat, openai_chat_with_usage, openai_chat_blocks, message_lines, message_lines_with_fields),
    *(agno, anthropic, claude_code, openai_responses, codex, openai_batch, request_response),
    *(gemini, bedrock, langchain, pydantic_ai, sharegpt),
]
