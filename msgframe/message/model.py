"""The `Message` class."""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, field_validator

from msgframe.display.html_renderer import draw, for_notebook
from msgframe.display.text import printable, printable_line
from msgframe.display.views import Labelled, TimelineView, TurnView
from msgframe.errors import UsageError
from msgframe.jsontext import as_plain, as_text
from msgframe.message.base import Model, new_id
from msgframe.message.media import Audio, File, Image, Video
from msgframe.message.metadata import Citations, MessageMetrics, MessageReferences

_LEVELS = ("debug", "info", "warning", "error")


class Message(Model):
    """One message of a conversation. Only `role` is required, and unknown keys are kept.

    >>> message = Message(role="user", content="Is the train on time?")
    >>> Message.from_dict(message.to_dict()) == message
    True
    """

    id: str = Field(default_factory=new_id)
    role: str
    content: str | list[Any] | None = None
    compressed_content: str | None = None
    name: str | None = None

    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    tool_args: Any = None
    tool_call_error: bool | None = None

    images: list[Image] | None = None
    audio: list[Audio] | None = None
    videos: list[Video] | None = None
    files: list[File] | None = None

    image_output: Image | None = None
    audio_output: Audio | None = None
    video_output: Video | None = None
    file_output: File | None = None

    reasoning_content: str | None = None
    redacted_reasoning_content: str | None = None

    metrics: MessageMetrics = Field(default_factory=MessageMetrics)
    references: MessageReferences | None = None
    citations: Citations | None = None
    provider_data: dict[str, Any] | None = None
    created_at: int = Field(default_factory=lambda: int(time.time()))
    checkpoint_status: str | None = None
    checkpoint_created_at: int | None = None

    stop_after_tool_call: bool = False
    add_to_agent_memory: bool = True
    from_history: bool = False
    temporary: bool = False

    _always_written: ClassVar[frozenset[str]] = frozenset({"from_history", "stop_after_tool_call"})
    _agno_1_names: ClassVar[Mapping[str, str]] = {
        "thinking": "reasoning_content",
        "redacted_thinking": "redacted_reasoning_content",
    }

    @field_validator("metrics", mode="before")
    @classmethod
    def _null_metrics_are_empty(cls, metrics: Any) -> Any:
        return {} if metrics is None else metrics

    def get_content_string(self) -> str:
        """Return the content as text: blocks that open with text give all their text, others their JSON."""
        if not self.content:
            return ""
        if isinstance(self.content, str):
            return self.content
        texts = [block.get("text") if isinstance(block, Mapping) else None for block in self.content]
        if isinstance(texts[0], str):
            return "\n".join(text for text in texts if isinstance(text, str))
        return json.dumps(self.content, ensure_ascii=False, default=as_plain)

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        if not data["metrics"]:
            del data["metrics"]
        return data

    def log(
        self, metrics: bool = True, level: str | None = None, use_compressed_content: bool = False
    ) -> None:
        """Print the message, at level info, warning or error.

        At debug, the default, it goes to the `msgframe` logger instead, which is silent until configured.
        """
        level = level or "debug"
        if level not in _LEVELS:
            raise UsageError(f"Unknown level: {level!r}. Valid levels: {', '.join(_LEVELS)}")
        view = self._view(metrics, use_compressed_content)
        text = "\n".join([f" {view.title} ".center(60, "="), *(": ".join(line) for line in view.lines)])
        if level == "debug":
            logging.getLogger("msgframe").debug("%s", text)
        else:
            print(level.upper(), text)

    def _repr_html_(self) -> str:
        return for_notebook(draw(TimelineView([self._view(metrics=True, compressed=False)], note=None)))

    def _view(self, metrics: bool, compressed: bool) -> TurnView:
        attached = {"Images": self.images, "Audio": self.audio, "Videos": self.videos, "Files": self.files}
        measured = self.metrics.to_dict() if metrics else {}
        parts = [
            ("Name", self.name),
            ("Tool", self.tool_name),
            ("Tool call id", self.tool_call_id),
            ("Reasoning", self.reasoning_content),
            ("Content", (compressed and self.compressed_content) or self.get_content_string()),
            *(("Tool call", _describe_call(call)) for call in self.tool_calls or ()),
            *((kind, len(media or ())) for kind, media in attached.items()),
            ("Metrics", ", ".join(f"{name}={value}" for name, value in measured.items())),
        ]
        lines = [Labelled(label, printable(str(value))) for label, value in parts if value]
        return TurnView(printable_line(self.role), lines, calls=[])


def _describe_call(call: Mapping[str, Any]) -> str:
    function = call.get("function")
    if not isinstance(function, Mapping):
        return as_text(call)
    text = f"{function.get('name')}({as_text(function.get('arguments') or '')})"
    return f"{text} id={call['id']}" if call.get("id") else text
