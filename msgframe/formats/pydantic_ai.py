"""pydantic-ai message histories."""

from msgframe.formats.base import Format, Record, Shape
from msgframe.formats.blocks import add_call, add_reasoning, add_text, read_block, result, text_of
from msgframe.formats.usage import usage_of
from msgframe.formats.values import label, objects, seconds
from msgframe.rows import Row

_PROMPTS = {"system-prompt": "system", "user-prompt": "user", "retry-prompt": "user"}


class PydanticAI(Format):
    """A request holds prompts and results; a response holds text, thinking and calls."""

    name = "pydantic_ai"

    def is_message(self, item: Record) -> bool:
        return item.get("kind") in ("request", "response") and "parts" in item

    def speaks(self, shape: Shape) -> bool:
        return "kind" in shape.fields and "parts" in shape.fields

    def add(self, message: Record, rows: list[Row]) -> None:
        sent_at = seconds(message.get("timestamp"))
        reply = Row("assistant", model=label(message.get("model_name")), created_at=sent_at)
        if message.get("kind") == "response":
            reply.usage = usage_of(message.get("usage"))
            rows.append(reply)
        elif not rows and (instructions := text_of(message.get("instructions"))):
            rows.append(Row("system", instructions, created_at=sent_at))
        for part in objects(message.get("parts")):
            kind, content = str(part.get("part_kind")), part.get("content")
            if kind == "text":
                add_text(reply, text_of(content))
            elif kind == "thinking":
                add_reasoning(reply, text_of(content))
            elif kind.endswith("tool-call"):
                add_call(reply, part.get("tool_call_id"), part.get("tool_name"), part.get("args"))
            else:
                if kind.endswith("tool-return") or (kind == "retry-prompt" and part.get("tool_name")):
                    row = result(
                        part.get("tool_call_id"), part.get("tool_name"), content, _failed(kind, part)
                    )
                elif kind in _PROMPTS:
                    row = Row(_PROMPTS[kind])
                    for block in (
                        content if kind == "user-prompt" and isinstance(content, list) else [text_of(content)]
                    ):
                        read_block(block, row)
                else:
                    read_block({"type": kind}, rows[-1] if rows else reply)
                    continue
                row.created_at = seconds(part.get("timestamp")) or sent_at
                rows.append(row)


def _failed(kind: str, part: Record) -> bool | None:
    outcome = part.get("outcome")
    return True if kind == "retry-prompt" else None if outcome is None else bool(outcome != "success")
