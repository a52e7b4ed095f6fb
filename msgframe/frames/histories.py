"""Join requests that resend their history into conversations, by finding the exchange that each follows.

A row's `key` stands for the whole history up to it, and its `said` for that row alone. Most requests open
with an earlier exchange, whole. One whose history was trimmed, summarised or edited does not, but still holds
that exchange's last two messages.
"""

from collections import defaultdict, deque
from typing import NamedTuple

import polars as pl


class _Link(NamedTuple):
    earlier: int
    old_rows: int = 0
    """If the history was altered: how many of its rows lead up to the end of the earlier exchange."""


def follow_histories(exchanges: pl.DataFrame) -> pl.DataFrame:
    """Return each exchange's `thread`, its `old_rows`, and its `era`: how often its history was altered.

    Exchanges come from the shortest request to the longest, with their rows' `key` and `said` as lists.
    """
    links = _links(exchanges)
    started: dict[int, int] = defaultdict(int)
    followers = defaultdict(list)
    placed: dict[int, tuple[int, int, int]] = {}
    for exchange, link in links.items():
        followers[link.earlier].append(exchange)
    # Exchanges that repeat one another can seem to follow in a circle, so any left over start one too.
    groups = exchanges["group"].to_list()
    for first in sorted(range(len(groups)), key=links.__contains__):
        if first in placed:
            continue
        thread = (groups[first] + started[groups[first]]) % 2**64
        started[groups[first]] += 1
        placed[first], waiting = (thread, 0, 0), [first]
        for earlier in waiting:
            for later in followers.get(earlier, ()):
                if later not in placed:
                    old_rows = links[later].old_rows
                    placed[later] = thread, placed[earlier][1] + bool(old_rows), old_rows
                    waiting.append(later)
    schema = dict.fromkeys(["thread", "era", "old_rows"], pl.UInt64)
    return pl.DataFrame([placed[exchange] for exchange in range(len(groups))], schema, orient="row")


def _links(exchanges: pl.DataFrame) -> dict[int, _Link]:
    endings, openings = _endings(exchanges), _Openings()
    last_keys = exchanges["key"].list.last().to_list()
    claims: dict[int, int] = {}

    def link_of(exchange: int, keys: list[int], said: list[int], sent: int) -> _Link | None:
        for place in range(len(keys) - 2, -1, -1):
            earlier = endings.get((said[place - 1], said[place]), exchange) if 0 < place < sent else exchange
            if earlier != exchange:
                if last_keys[earlier] == keys[place]:
                    return openings.take(keys[place], earlier)
                # Only one altered history may follow an exchange, or all that quote it as an example would.
                if claims.setdefault(earlier, keys[sent - 1]) == keys[sent - 1]:
                    return _Link(earlier, place + 1)
            if link := openings.take(keys[place]):
                return link
        return None

    links = {}
    described = exchanges.select("key", "said", "replies", "response_id", "continues").iter_rows()
    for exchange, (keys, said, replies, response_id, continues) in enumerate(described):
        if link := openings.take(continues) or link_of(exchange, keys, said, len(keys) - replies):
            links[exchange] = link
        openings.add(exchange, keys[-1], response_id)
    return links


def _endings(exchanges: pl.DataFrame) -> dict[tuple[int, int], int]:
    """Find each exchange by its last two messages, where no other ends so."""
    said = pl.col("said").list
    endings = (
        exchanges.with_row_index()
        .filter(pl.col("replies") > 0)
        .select("index", before=said.get(-2, null_on_oob=True), last=said.last())
        .drop_nulls()
        .unique(["before", "last"], keep="none")
    )
    return {(before, last): exchange for exchange, before, last in endings.iter_rows()}


class _Openings:
    """The exchanges so far, by the history that each ends on and by its response's id."""

    def __init__(self) -> None:
        self._waiting: dict[int, deque[int]] = defaultdict(deque)
        self._latest: dict[int, int] = {}
        self._followed: set[int] = set()

    def add(self, exchange: int, key: int, response_id: int | None) -> None:
        self._waiting[key].append(exchange)
        self._latest[key] = exchange
        if response_id is not None:
            self._latest[response_id] = exchange

    def take(self, key: int | None, known: int | None = None) -> _Link | None:
        """Conversations may open alike. Unless the one is `known`, follow that which has waited longest."""
        if key is None or key not in self._latest:
            return None
        waiting = self._waiting.get(key)
        while known is None and waiting:
            known = None if (first := waiting.popleft()) in self._followed else first
        earlier = self._latest[key] if known is None else known
        self._followed.add(earlier)
        return _Link(earlier)
