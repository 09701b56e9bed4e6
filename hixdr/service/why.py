"""Gather what a state knows of one host, and say why it has no incident to read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from hixdr.config.values import parse_network
from hixdr.detect.severity import SEVERITIES, score_of
from hixdr.errors import HixdrError
from hixdr.outputs.why import Account, behaviour
from hixdr.outputs.words import counted, listed, score
from hixdr.service.health import Health, read_health
from hixdr.store import hosts, incidents
from hixdr.store.database import Store
from hixdr.store.hosts import Window
from hixdr.store.incidents import OPEN, Stored

_INCIDENTS_SHOWN = 20
_MENTIONING = "id IN (SELECT incident FROM mentions WHERE name IN (?, ?)) AND status != 'merged'"


def account_of(store: Store, asked: str) -> Account:
    name, health = hosts.spelled(asked), read_health(store) or Health("run")
    host = hosts.find(store, name)
    address = host.address if host else name
    found = incidents.select(store, f"{_MENTIONING} ORDER BY priority DESC LIMIT ?", [name, address, _INCIDENTS_SHOWN])
    allowed = [entry for entry in store.fact("settings_in_force", {}).get("allow", []) if _covers(entry, address)]
    home = [network for network, _ in health.home_nets]
    if not (host or found or allowed):
        raise HixdrError(f'No record in {store.folder} is about "{asked}". {_why_unknown(name, home)}')
    windows = hosts.windows(store, host) if host else []
    reasons = [*_reasons(found, windows), *map(_allowance, allowed)]
    if not host and not allowed:
        reasons.append("It is no protected host, and is known only as the other end of these incidents.")
    return Account(address, host, windows, found, reasons, health.notes)


def _reasons(found: Sequence[Stored], windows: Sequence[Window]) -> Iterator[str]:
    raised = [stored for stored in found if stored.incident.severity != "low"]
    if waiting := [stored for stored in raised if stored.status in OPEN]:
        yield f"It is part of {counted(len(waiting), 'open incident')} to read."
    elif raised:
        yield f"Nothing is open: what was raised is {' or '.join(sorted({stored.status for stored in raised}))}."
    elif nearest := max(filter(None, (window.nearest for window in windows)), key=lambda one: one[1], default=None):
        rule, log_odds = nearest
        needed = f"A low finding needs {score(score_of(SEVERITIES['low']))}, and one to read {score(0.5)}."
        if log_odds >= SEVERITIES["medium"]:
            needed = "An allow entry or a false-positive mark silences it; `hixdr marks` lists the marks."
        yield f"Nothing was raised to read. The nearest was {behaviour(rule)}, at {score(score_of(log_odds))}. {needed}"
    elif windows:
        yield "Nothing was raised: none of its behaviour was notable enough for any rule or network to weigh."
    if windows and not any(total.band for total in windows[-1].totals.values()):
        yield "The monitor is still learning what is usual for this host. The other models need no such time."


def _covers(entry: dict[str, Any], address: str) -> bool:
    return _within(address, [*filter(None, map(entry.get, ("address", "network"))), *entry.get("hosts", ())])


def _allowance(entry: dict[str, Any]) -> str:
    terms = ", ".join(f"{key} {listed(value, 3) if isinstance(value, list) else value}" for key, value in entry.items())
    return f"An allow entry covers it: {terms}."


def _within(address: str, networks: Sequence[str]) -> bool:
    with suppress(ValueError):
        return any(parse_network(address).network_address in parse_network(network) for network in networks)
    return False


def _why_unknown(name: str, home: Sequence[str]) -> str:
    if "/" in name or not _within(name, ["0.0.0.0/0", "::/0"]):
        return "Give one address with no port or prefix, or a name that Wazuh's agents or the inventory know."
    if _within(name, home):
        return "It is in the home networks, so check that a sensor sees its traffic."
    return f"It is outside the home networks ({listed(home, 8)}), so it is scored only as a peer. See --home-net."
