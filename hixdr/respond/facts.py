"""Gather for the gate what it may not look up itself: from this machine, the settings, the logs and the ledger."""

import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from hixdr.config import Settings
from hixdr.config.values import Secret
from hixdr.errors import HixdrError
from hixdr.respond import measures
from hixdr.respond.gate import HARMLESS, Facts
from hixdr.respond.people import PAUSED
from hixdr.respond.sightings import MOST_LABELS
from hixdr.store import ledger
from hixdr.store.database import Store
from hixdr.store.ledger import Entry
from hixdr.yaml_file import Strict

_OVERRULED_FOR = timedelta(days=7)
_LOOK_UP_EVERY = 300  # seconds
_ADDRESS_FIELDS = ("url", "proxy", "brokers")


class Surroundings:
    """The servers that hixdr talks to, and this machine."""

    def __init__(self, settings: Settings) -> None:
        named = {name for part in (settings.outputs, settings.sources, settings.response) for name in _servers(part)}
        self._addresses = {
            name: {str(net[0]) for net, _ in measures.as_protected([name], "")} for name in sorted(named)
        }
        self._names = [name for name, addresses in self._addresses.items() if not addresses]
        self._next_look_up = 0.0

    def look_up(self) -> None:
        """It may wait for DNS, so no transaction may be open. A name keeps its addresses when DNS fails."""
        if time.monotonic() >= self._next_look_up:
            for name in self._names:
                with suppress(OSError, UnicodeError):
                    self._addresses[name] = {str(found[4][0]) for found in socket.getaddrinfo(name, None)}
            self._next_look_up = time.monotonic() + _LOOK_UP_EVERY

    def refresh(self) -> None:
        vars(self).pop("protected", None)

    @cached_property
    def protected(self) -> measures.Protected:
        return [*measures.of_this_machine(), *self.servers]

    @property
    def servers(self) -> measures.Protected:
        addresses = sorted(address for found in self._addresses.values() for address in found)
        return list(measures.as_protected(addresses, "is a server that hixdr reads from or reports to"))

    @property
    def names(self) -> dict[str, bool]:
        """Each with whether its address is known. One that was never looked up raises no doubt."""
        return {name: bool(self._addresses[name]) or not self._next_look_up for name in self._names}


def facts_about(store: Store, surroundings: Surroundings, name: str, target: str, now: datetime) -> Facts:
    spellings = [target]
    if name == "block_domain":
        spellings = [".".join(target.split(".")[-MOST_LABELS:])]
    elif name in measures.ON_ADDRESSES:
        with suppress(ValueError):
            spellings = list(map(str, measures.aliases(target)))

    def column(query: str) -> list[Any]:
        return [row[0] for spelling in spellings for row in store.db.execute(query, [spelling])]

    seen = [
        pair
        for role in column("SELECT role FROM roles WHERE address = ?")
        for pair in measures.as_protected([target], f"acts as {role} in the logs")
    ]
    moves = column("SELECT moved_at FROM leases WHERE address = ? AND moved_at IS NOT NULL")
    since = now - _OVERRULED_FOR
    against = ledger.select(store, "target = ? AND changed_at >= ? ORDER BY id DESC", [target, since.timestamp()])
    return Facts(
        protected=[*surroundings.protected, *seen],
        servers=surroundings.names,
        users=max(column("SELECT hosts FROM reliance WHERE target = ?"), default=0),
        moved_at=datetime.fromtimestamp(moves[0], UTC) if moves else None,
        overruled=any(is_overruled(entry) and entry.name not in HARMLESS for entry in against),
        automatic_in_last_hour=_automatic(store, now),
        paused=bool(store.fact(PAUSED)),
    )


def agent_of(store: Store, host: str) -> str:
    row = store.db.execute("SELECT agent FROM agents WHERE host = ?", [host]).fetchone()
    return str(row["agent"]) if row and row["agent"].isascii() and row["agent"].isdigit() else ""


def is_overruled(entry: Entry) -> bool:
    return entry.status == "rejected" or entry.ends_as == "undone"


def _automatic(store: Store, now: datetime) -> int:
    since = now - timedelta(hours=1)
    recent = ledger.select(store, "changed_at >= ? AND status NOT IN ('refused', 'unsupported')", [since.timestamp()])
    return sum(not entry.needed and entry.name not in HARMLESS and since < entry.decided_at <= now for entry in recent)


def _servers(part: object) -> Iterator[str]:
    """The hosts that are named anywhere in a part of the settings."""
    if isinstance(part, tuple):
        yield from (name for item in part for name in _servers(item))
    elif isinstance(part, Strict):
        fields = dict(part)
        if fields.get("proxy"):
            del fields["url"]  # Only the proxy need know where that is.
        for name, value in fields.items():
            yield from _hosts(value) if name in _ADDRESS_FIELDS else _servers(value)


def _hosts(value: object) -> Iterator[str]:
    for one in value if isinstance(value, tuple) else [value]:
        # Whoever uses the address reports what is wrong with it.
        with suppress(HixdrError, ValueError):
            text = one.reveal() if isinstance(one, Secret) else str(one or "")
            if host := urlsplit(text if "//" in text else f"//{text}").hostname:
                yield host.rstrip(".")
