"""Ask any token counter about a list of messages."""

import logging
from functools import partial
from typing import Any, Protocol

from msgframe.analysis.listing import Listing
from msgframe.tokenizer import count_tokens
from msgframe.tokens import batch_encoding


class Counter(Protocol):
    """Anything that estimates the tokens of a list of messages."""

    def count_messages(self, messages: list[Any], /) -> int: ...


def tokens_by_row(listing: Listing, counter: Counter, *, forgiving: bool = False) -> list[int]:
    """Return each row's tokens. If `forgiving`, a message that makes the counter raise counts 0."""
    encoding = batch_encoding(counter)
    if encoding is None:
        return listing.by_row(tokens_by_message(listing, counter, forgiving=forgiving))
    return listing.estimates(partial(count_tokens, encoding=encoding))


def tokens_by_message(listing: Listing, counter: Counter, *, forgiving: bool = False) -> list[int]:
    """Return each message's tokens. A counter that is not plainly ours is asked once a message, in order."""
    if batch_encoding(counter) is not None:
        return listing.by_message(tokens_by_row(listing, counter))
    counts = []
    for place, message in enumerate(listing.messages):
        try:
            counts.append(counter.count_messages([message]))
        except Exception:
            if not forgiving:
                raise
            logging.getLogger("msgframe.tokens").debug("Message %d was not counted", place, exc_info=True)
            counts.append(0)
    return counts
