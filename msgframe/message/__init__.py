"""A message as an object, with the fields of Agno's `Message`."""

from msgframe.message.media import Audio, File, Image, Video
from msgframe.message.metadata import (
    Citations,
    DocumentCitation,
    MessageMetrics,
    MessageReferences,
    UrlCitation,
)
from msgframe.message.model import Message

__all__ = [
    "Audio",
    "Citations",
    "DocumentCitation",
    "File",
    "Image",
    "Message",
    "MessageMetrics",
    "MessageReferences",
    "UrlCitation",
    "Video",
]
