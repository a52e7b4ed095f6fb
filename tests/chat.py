"""Short ways to write OpenAI chat messages."""

import json


def system(content="Be brief."):
    return {"role": "system", "content": content}


def user(content="Hello"):
    return {"role": "user", "content": content}


def says(content="Done.", **fields):
    return {"role": "assistant", "content": content, **fields}


def call(name, call_id=None, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def calls(*made, content=None, **fields):
    return {"role": "assistant", "content": content, "tool_calls": list(made), **fields}


def result(call_id, content="ok", **fields):
    return {"role": "tool", "tool_call_id": call_id, "content": content, **fields}


def exchange(name="lookup", outcome="ok", question="Hello"):
    """A whole conversation with one call."""
    return [user(question), calls(call(name, "c1")), result("c1", outcome), says()]


def frames(logs, *ignored):
    """Every frame but problems, as plain rows, for comparing two readings."""
    names = ("conversations", "messages", "tool_calls", "tool_results")
    return {name: getattr(logs, name).drop("source", *ignored, strict=False).rows() for name in names}
