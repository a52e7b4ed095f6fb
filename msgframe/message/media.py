"""What can be attached to a message. A URL or path is only kept: nothing is ever fetched or opened."""

import zlib
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, ValidationInfo, field_validator, model_validator

from msgframe.message.base import FROM_DICT, Model, new_id


class _Attachment(Model):
    id: str | None = Field(default_factory=new_id)
    url: str | None = None
    filepath: str | Path | None = None
    """Held as text, which is how it is written."""
    format: str | None = None
    mime_type: str | None = None
    metadata: dict[str, Any] | None = None

    @field_validator("filepath")
    @classmethod
    def _path_as_text(cls, path: str | Path | None) -> str | None:
        return None if path is None else str(path)


class _Media(_Attachment):
    content: bytes | None = Field(default=None, repr=False)
    """Text given here is read as base64."""

    @model_validator(mode="before")
    @classmethod
    def _decode_content(cls, data: Any) -> Any:
        if not (isinstance(data, Mapping) and isinstance(data.get("content"), str)):
            return data
        content = _from_base64(data["content"])
        # Agno 1 compresses media, and is the only writer that gives it no id.
        if "id" not in data and isinstance(content, bytes):
            with suppress(zlib.error):
                content = zlib.decompress(content)
        return {**data, "content": content}


class Image(_Media):
    """A picture, given as a URL, a path or bytes."""

    detail: str | None = None
    original_prompt: str | None = None
    revised_prompt: str | None = None
    alt_text: str | None = None


class Audio(_Media):
    """A sound recording, given as a URL, a path or bytes."""

    duration: float | None = None
    sample_rate: int | None = 24000
    channels: int | None = 1
    transcript: str | None = None
    expires_at: int | None = None

    _always_written: ClassVar[frozenset[str]] = frozenset({"sample_rate", "channels"})


class Video(_Media):
    """A video, given as a URL, a path or bytes."""

    duration: float | None = None
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    eta: str | None = None
    original_prompt: str | None = None
    revised_prompt: str | None = None


class File(_Attachment):
    """A document, given as a URL, a path, bytes or text.

    Agno writes the bytes of a `text/*` file as text and other bytes as base64. So does `to_dict`, adding
    `content_encoding` wherever that rule would not bring the same content back.
    """

    content: bytes | str | None = Field(default=None, repr=False)
    file_type: str | None = None
    filename: str | None = None
    name: str | None = None
    size: int | None = None
    external: Any = None
    citations: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _decode_content(cls, data: Any, info: ValidationInfo) -> Any:
        if not (
            info.context == FROM_DICT and isinstance(data, Mapping) and isinstance(data.get("content"), str)
        ):
            return data
        data = dict(data)
        encoding = data.pop("content_encoding", None)
        if encoding is None and _is_text(data.get("mime_type")):
            data["content"] = data["content"].encode(errors="surrogatepass")
        elif encoding != "text":
            data["content"] = _from_base64(data["content"])
        return data

    def to_dict(self) -> dict[str, Any]:
        data = super().to_dict()
        if isinstance(self.content, str):
            data["content_encoding"] = "text"
        elif self.content is not None and _is_text(self.mime_type):
            try:
                data["content"] = self.content.decode()
            except UnicodeDecodeError:
                data["content_encoding"] = "base64"
        return data


def _is_text(mime_type: object) -> bool:
    return isinstance(mime_type, str) and mime_type.startswith("text/")


def _from_base64(text: str) -> bytes | str:
    """Decode base64. Agno writes content that it was given as text unchanged, so other text is kept."""
    try:
        return b64decode(text, validate=True)
    except ValueError:
        return text
