"""Log formats: records in, plain rows out."""

from msgframe.formats.base import Format
from msgframe.formats.registry import register_format
from msgframe.rows import Conversation, Fragment

__all__ = ["Conversation", "Format", "Fragment", "register_format"]
