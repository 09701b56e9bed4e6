"""Follow indices in the order in which their documents were indexed.

A document's time says nothing about when it arrives: a shipper may be hours behind. But each shard numbers its writes
(`_seq_no`), so one number a shard is an exact position, with no overlap to read again and no ids to remember. Writes
can become searchable out of order, so a missing number is waited for until it must belong to a deleted document.
"""

import heapq
import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from hixdr.adapters.lines import LONGEST_LINE, OVERLONG
from hixdr.config.elastic import IndexSource
from hixdr.elastic import OWN_PREFIX, Connection
from hixdr.errors import HixdrError

_STATS = "_stats/docs?level=shards&filter_path=indices.*.uuid,indices.*.shards.*.seq_no.global_checkpoint"
_SEARCH = "_search?allow_partial_search_results=false&preference=_shards:"
_BY_NUMBER = {"_seq_no": "asc"}
_BY_TIME = {"@timestamp": {"unmapped_type": "date", "numeric_type": "date", "missing": 0}}
# Documents in memory, for all shards together.
_PAGES = 2000
_CHUNK = 1 << 20
# A closed index, or one whose node is down, may come back.
_FORGOTTEN_AFTER = 30 * 86_400
_NONE = -1


@dataclass(frozen=True)
class _Shard:
    # An index that is deleted and made anew gets another.
    key: str
    index: str
    number: str
    # Every write up to this one is on all copies, and cannot be rolled back.
    checkpoint: int


class _Hit(NamedTuple):
    time: int
    shard: str
    number: int
    line: bytes


class ShardReader:
    def __init__(self, settings: IndexSource, position: Mapping[str, Any] | None) -> None:
        """A position has the time `at` which it was taken, and each shard's last number and last sighting."""
        self._settings = settings
        self._connection = Connection(settings)
        self._position = position or {"at": time.time(), "shards": {}}
        self._is_stored = position is not None
        self._has_failed = False
        # Checkpoints that are at least `settle` old, and those that will be next.
        self._settled: dict[str, int] = {}
        self._settling: tuple[float, dict[str, int]] = (-settings.settle, {})
        self._matches_nothing = False
        self._without_originals: set[str] = set()

    @property
    def problem(self) -> str | None:
        if self._matches_nothing:
            return "no index has that name"
        if dataset := min(self._without_originals, default=None):
            return f'{dataset} lacks the sensor\'s own records. Turn on "Preserve original event" for it'
        return None

    def catch_up(self) -> Iterator[tuple[bytes, Mapping[str, Any]]]:
        """All that is new, as whole lines with the position after them. Shards are merged by their documents' time."""
        now, shards, known = time.time(), self._shards(), self._position["shards"]
        self._matches_nothing = not shards
        self._settle(shards)
        read = {key: entry for key, entry in known.items() if now - entry[1] < _FORGOTTEN_AFTER}
        for shard in shards:
            read[shard.key] = [known[shard.key][0] if shard.key in known else self._start(shard), now]
        behind = [shard for shard in shards if shard.checkpoint > read[shard.key][0]]
        largest = max(_PAGES // max(len(behind), 4), 1)
        # The last round may have failed on an answer that was too large.
        page, self._has_failed = 1 if self._has_failed else largest, True
        text = bytearray()
        for hit in heapq.merge(*(self._hits(shard, read[shard.key][0], page, largest) for shard in behind)):
            text += hit.line
            read[hit.shard] = [hit.number, now]
            if len(text) >= _CHUNK:
                yield self._hand_over(text, now, read)
                text = bytearray()
        self._has_failed = False
        if not self._is_stored or _numbers(read) != _numbers(self._position["shards"]):
            yield self._hand_over(text, now, read)

    def close(self) -> None:
        self._connection.close()

    def _hand_over(self, text: bytearray, now: float, read: Mapping[str, Any]) -> tuple[bytes, Mapping[str, Any]]:
        self._position, self._is_stored = {"at": now, "shards": dict(read)}, True
        return bytes(text), self._position

    def _shards(self) -> list[_Shard]:
        indices: dict[str, Any] = {}
        for pattern in self._settings.index:
            indices |= (self._connection.ask("GET", f"/{pattern}/{_STATS}", none_if=[404]) or {}).get("indices", {})
        return [
            _Shard(
                f"{index['uuid']}/{number}", name, number, max(copy["seq_no"]["global_checkpoint"] for copy in copies)
            )
            for name, index in indices.items()
            if not name.startswith(OWN_PREFIX)
            for number, copies in index.get("shards", {}).items()
        ]

    def _settle(self, shards: list[_Shard]) -> None:
        since, checkpoints = self._settling
        if (now := time.monotonic()) - since >= self._settings.settle:
            self._settled, self._settling = checkpoints, (now, {shard.key: shard.checkpoint for shard in shards})

    def _start(self, shard: _Shard) -> int:
        """The number before a new shard's first recent document. An old index that was restored or shrunk has none."""
        since = max(int((self._position["at"] - self._settings.history) * 1000), 0)
        recent = {"range": {"@timestamp": {"gte": since, "format": "epoch_millis"}}}
        first = self._search(shard, recent, [_BY_NUMBER], 1, source=False)
        before = {"lt": first[0]["sort"][0]} if first else {"lte": shard.checkpoint}
        old = {"bool": {"filter": {"range": {"_seq_no": before}}, "must_not": recent}}
        last = self._search(shard, old, [{"_seq_no": "desc"}], 1, source=False)
        return int(last[0]["sort"][0]) if last else _NONE

    def _hits(self, shard: _Shard, last: int, page: int, largest: int) -> Iterator[_Hit]:
        while last < shard.checkpoint:
            due = {"range": {"_seq_no": {"gt": last, "lte": shard.checkpoint}}}
            hits = self._search(shard, due, [_BY_NUMBER, _BY_TIME], page)
            for hit in hits:
                number, at = hit["sort"]
                if number - 1 > max(last, self._settled.get(shard.key, _NONE)):
                    return
                last = number
                yield _Hit(at, shard.key, number, self._line(hit.get("_source", {})))
            if len(hits) < page:
                return
            page = min(2 * page, largest)

    def _search(self, shard: _Shard, query: object, sort: object, size: int, source: bool = True) -> list[Any]:
        search = {"query": query, "sort": sort, "size": size, "_source": source, "track_total_hits": False}
        answer = self._connection.ask("POST", f"/{shard.index}/{_SEARCH}{shard.number}", search)
        if answer["timed_out"] or answer["_shards"]["failed"]:
            raise HixdrError(f"{self._settings.url}: a search of {shard.index} was cut short. It will be tried again.")
        return list(answer["hits"]["hits"])

    def _line(self, document: Mapping[str, Any]) -> bytes:
        """The record as its sensor wrote it."""
        if "hixdr" in document:
            return b""
        event = document["event"] if isinstance(document.get("event"), dict) else {}
        kept = (event.get("original"), document.get("event.original"), document.get("message"))
        original = next((text for text in kept if isinstance(text, str) and text.startswith("{")), None)
        if re.fullmatch(r"(?:suricata|zeek)\.[a-z_0-9]{1,30}", str(event.get("dataset"))):
            (self._without_originals.discard if original else self._without_originals.add)(event["dataset"])
        text = original or json.dumps(document, ensure_ascii=False, separators=(",", ":"))
        line = text.encode(errors="replace").translate(None, b"\r\n")
        return (line if len(line) <= LONGEST_LINE else OVERLONG.encode()) + b"\n"


def _numbers(shards: Mapping[str, Any]) -> dict[str, int]:
    return {key: number for key, (number, _) in shards.items()}
