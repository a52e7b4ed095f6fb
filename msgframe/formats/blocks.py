"""Text, reasoning, calls and results out of content blocks."""

from typing import Any

from msgframe.formats.base import Record
from msgframe.formats.values import label
from msgframe.jsontext import as_text
from msgframe.rows import Call, Function, Row

_MEDIA = {
    *("image", "image_url", "input_image", "output_image", "computer_screenshot", "image_file"),
    *("audio", "input_audio", "output_audio", "audio_url", "video", "video_url"),
    *("file", "input_file", "document", "inlineData", "inline_data", "fileData", "file_data", "media"),
    *("image-url", "audio-url", "video-url", "document-url", "binary", "cachePoint", "cache-point"),
}
_TEXT = {"text", "input_text", "output_text", "summary_text", "reasoning_text"}
_OPAQUE = {"encrypted_content", "encrypted_index", "cache_control"}
_TOOL_WORDS = ("tool", "function", "_call", "-call")


def kind_of(block: Record) -> str:
    """Return a block's type. Gemini and Bedrock name it by the block's key instead."""
    kind = block.get("type") or block.get("kind")
    if isinstance(kind, str):
        return kind
    return "text" if "text" in block else str(next(iter(block), ""))


def text_of(content: Any) -> str | None:
    """Return the text of any content: blocks joined by newlines, data as JSON, and media left out."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, dict):
        return _block_text(content) if _is_block(content) else as_text(content)
    if isinstance(content, list | tuple) and any(map(_is_block, content)):
        return joined([_block_text(item) if isinstance(item, dict) else as_text(item) for item in content])
    return None if isinstance(content, float) and content != content else as_text(content)


def joined(texts: list[str | None]) -> str | None:
    """Join the texts that exist."""
    if len(texts) == 1:
        return texts[0]
    present = [text for text in texts if text is not None]
    return "\n".join(present) if present else None


def _is_block(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    if "type" in item or "kind" in item:
        kind = kind_of(item)
        return "text" in item if kind in _TEXT else _is_media(item, kind) or "encrypted_content" in item
    return len(item) == 1 and (kind_of(item) in ("text", "json") or _is_media(item, kind_of(item)))


def _is_media(block: Record, kind: str) -> bool:
    """A directory listing's {"type": "file", "name": ...} is data; media carries a payload."""
    if kind not in _MEDIA:
        return False
    payloads = ("source", "data", "base64", "image_url", "file_data", "file_id", "file_url", "media_type")
    if "type" not in block and "kind" not in block:
        return isinstance(block[kind], dict)
    return kind in block or any(key in block for key in payloads)


def _block_text(block: Record) -> str | None:
    kind = kind_of(block)
    if kind in _TEXT and "text" in block:
        text = block["text"]
        return text_of(text.get("value", text) if isinstance(text, dict) else text)
    if kind == "json" and "json" in block:
        return as_text(block["json"])
    if _is_media(block, kind):
        return None
    return as_text({key: value for key, value in block.items() if key not in _OPAQUE})


def read_block(block: Any, row: Row) -> None:
    """Add a block of text, reasoning or media to its message. A tool block that no format knew is listed."""
    if not isinstance(block, dict):
        add_text(row, text_of(block))
        return
    kind = kind_of(block)
    if kind in _TEXT:
        text = block.get("text")
        if type(text) is not str:
            text = _block_text(block) if "text" in block else text_of(block.get("content"))
        add_text(row, text)
    elif kind in ("thinking", "reasoning"):
        add_reasoning(row, text_of(block.get(kind) or block.get("text") or block.get("summary") or None))
    elif kind == "refusal":
        add_text(row, text_of(block.get("refusal")))
    elif any(word in kind.lower() for word in _TOOL_WORDS):
        row.problem = (
            "unknown_block",
            f"a {kind!r} block looks like a tool call or result, but is not known",
        )
    elif kind not in _MEDIA and isinstance(block.get("text"), str):
        add_text(row, block["text"])


def add_text(row: Row, text: str | None) -> None:
    """Append text to a message."""
    if text is not None:
        row.content = f"{row.content}\n{text}" if row.content else text


def add_reasoning(row: Row, text: str | None) -> None:
    """Append reasoning to a message."""
    if text:
        row.reasoning = f"{row.reasoning}\n{text}" if row.reasoning else text


def add_call(row: Row, call_id: object, name: object, arguments: object, kind: type[Call] = Call) -> None:
    """Append a call to a message."""
    tool = label(name)
    if tool is None:
        row.problem = ("bad_call", "a tool call has no name")
        return
    call = kind(Function(tool, "" if arguments is None else as_text(arguments)), label(call_id))
    if row.tool_calls is None:
        row.tool_calls = [call]
    else:
        row.tool_calls.append(call)


def result(call_id: object, name: object, content: object, failed: bool | None = None) -> Row:
    """Make the row of a tool result."""
    return Row("tool", text_of(content), None, label(call_id), tool_name=label(name), failed=failed)


def place(row: Row, results: list[Row], rows: list[Row]) -> None:
    """Append a message and the results that it carried, which are rows of their own."""
    for carried in results:
        if carried.created_at is None:
            carried.created_at = row.created_at
    if not results:
        rows.append(row)
    elif row.role == "assistant":
        rows += [row, *results]
    else:
        rows += results
        if row.content or row.tool_calls or row.usage:
            rows.append(row)
        elif row.problem:
            results[0].problem = row.problem
