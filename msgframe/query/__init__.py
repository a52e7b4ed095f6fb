"""MessageQuery: one conversation, as the caller's own messages."""

from msgframe.query.logged import query_of
from msgframe.query.message_query import MessageQuery

__all__ = ["MessageQuery", "query_of"]
