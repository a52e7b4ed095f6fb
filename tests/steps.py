"""A short way to write a conversation of tool calls."""

from chat import call, calls, result, says, user

FAILED = "Error: no"


def steps(*made):
    """Each step is a tool's name, or a tuple of its name, its result and its arguments."""
    messages = [user()]
    for number, step in enumerate(made):
        name, outcome, arguments = (*step, {})[:3] if isinstance(step, tuple) else (step, "ok", {})
        messages += [calls(call(name, f"c{number}", **arguments)), result(f"c{number}", outcome)]
    return [*messages, says()]
