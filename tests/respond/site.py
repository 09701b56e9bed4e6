"""The responder with a clock that the test moves, a policy that says what it is told, and files as the firewall."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock

from hixdr.config import Settings
from hixdr.incidents.model import Action, Grounds
from hixdr.respond import planner
from hixdr.respond.errands import Errands
from hixdr.respond.responder import Responder
from hixdr.store import incidents, ledger
from hixdr.store.database import Store
from tests.outputs.factories import make_finding, make_incident

PEER, OTHER, HOST = "203.0.113.9", "198.51.100.7", "10.0.0.5"
PROVEN = Grounds(outbound=True, proven=True, remedy="block_peer")
_PARTS = {"block_domain": "domain", "isolate_host": "host", "collect_evidence": "host", "disable_account": "user"}


def attack(now, name="block_peer", target=PEER, id="a1", severity="high", grounds=PROVEN, **finding):
    fields = {"end": now, "severity": severity, "grounds": grounds} | (
        {_PARTS.get(name, "peer"): target} if name != "notify" else {}
    )
    found = make_finding(**fields | finding)
    return make_incident(id=id, end=now, severity=severity, findings=(found,), action=Action(name, target))


class _Stubborn:
    def __init__(self, settings):
        pass

    def decide(self, incident, taken):
        return Action("observe", None) if incident.action.name in taken else incident.action


class Site:
    def __init__(self, folder, **response):
        self.state, self.rules, self.watch_list = folder / "state", folder / "drop.rules", folder / "watch.tsv"
        self.store, self.now = Store(self.state, create=True), datetime.now(UTC)
        self.store.db.execute("PRAGMA synchronous = OFF")
        self._response = {"mode": "automatic", "suricata_rule_file": self.rules, "zeek_watch_list": self.watch_list}
        self.policy = _Stubborn
        self.restart(**response)

    def restart(self, settings=(), **response):
        self._response |= response
        self.settings = Settings.model_validate({"response": self._response, **dict(settings)})
        self.responder = Responder(self.settings, lambda: self.now)
        self.turn()

    def turn(self, seconds=0):
        self.now += timedelta(seconds=seconds)
        with mock.patch.object(planner, "Policy", self.policy):
            self.responder.turn(self.store)
        Errands(self.settings).turn(self.store)

    def find(self, *arguments, age=0, **changes):
        """Returns the newest entry for the incident's own action."""
        return self.put(attack(self.now - timedelta(seconds=age), *arguments, **changes))

    def put(self, incident, **changes):
        incident = replace(incident, **changes)
        incidents.put(self.store, incident, {})
        self.turn()
        own = [entry for entry in ledger.of_incident(self.store, incident.id) if entry.name == incident.action.name]
        return own[-1] if own else None

    def mark(self, id, status, into=None):
        incidents.set_status(self.store, id, status, "ana", into=into)
        self.turn()

    def entry(self, entry):
        return ledger.load(self.store, entry.id)

    @property
    def ledger(self):
        return [(entry.name, entry.status) for entry in ledger.listing(self.store)[::-1]]

    @property
    def blocked(self):
        return set(re.findall(r"hixdr blocked (\S+)", self.rules.read_text())) if self.rules.exists() else set()

    @property
    def watched(self):
        return {line.split("\t")[0] for line in self.watch_list.read_text().splitlines()[1:]}
