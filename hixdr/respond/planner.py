"""Keep the ledger in step with the incidents: ask the policy, ask the gate, and store what they say.

It writes to the ledger alone, and is called inside a transaction. The enforcer and the errands do the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from hixdr.config import Settings
from hixdr.detect.severity import SEVERITIES
from hixdr.incidents.model import Action, Incident
from hixdr.respond import gate
from hixdr.respond.actuators import places
from hixdr.respond.enforcer import as_measure, ending
from hixdr.respond.facts import Surroundings, agent_of, facts_about, is_overruled
from hixdr.respond.gate import ERRANDS, HARMLESS, LASTING, Decision
from hixdr.respond.policy import Policy
from hixdr.store import incidents, ledger
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.incidents import OPEN, Stored
from hixdr.store.ledger import STANDING, Entry, Placement

# An actuator that is down gets this long to come back.
_TRY_FOR = timedelta(minutes=10)
_RETRY_AFTER = timedelta(hours=1)
_MOST_PEERS = 10
_ENDS = {"false": "was marked false", "withdrawn": "was withdrawn", "closed": "was closed"}


class Planner:
    def __init__(self, settings: Settings, surroundings: Surroundings) -> None:
        self._all, self._settings, self._surroundings = settings, settings.response, surroundings
        self._actuators = places.configured(settings.response)

    @cached_property
    def _policy(self) -> Policy:
        return Policy(self._all)

    def follow(self, store: Store, stored: Stored, now: datetime) -> None:
        """An incident has changed."""
        if stored.merged_into:
            stored = incidents.follow(store, stored.merged_into)
        incident = stored.incident
        self._inherit(store, incident.id, now)
        for entry in ledger.of_incident(store, incident.id):
            if entry.status in ("pending", *STANDING) and (why := _baseless(entry, stored)):
                ledger.save(store, ending(entry, "withdrawn", why), HIXDR, now)
        if stored.status in OPEN and incident.severity != "low":
            taken = [entry.name for entry in ledger.of_incident(store, incident.id) if self._is_taken(entry, now)]
            action = self._policy.decide(incident, taken) if taken else incident.action
            if action.name != "observe":
                self._propose(store, incident, action, now)
            self._further_peers(store, incident, now)

    def replay(self, store: Store, incident: Incident) -> None:
        """As if it were the time of the last record about the target."""
        if incident.action.name != "observe":
            ends = (finding.end for finding in gate.naming(incident.action, incident))
            self._propose(store, incident, incident.action, max(ends, default=incident.end))

    def start(self, store: Store, entry: Entry, now: datetime) -> None:
        """People have approved it, and time has passed since the gate saw it."""
        found = incidents.select(store, "id = ?", [entry.incident])
        stored = incidents.follow(store, entry.incident) if found else None
        if not stored or self._settings.mode == "shadow":
            entry = ending(entry, "withdrawn", "The mode is shadow now." if stored else "Its incident is gone.")
        elif why := _baseless(entry, stored):
            entry = ending(entry, "withdrawn", why)
        else:
            decision = self._judge(store, stored.incident, Action(entry.name, entry.target), now, by_age=False)
            if decision.verdict == "refuse":
                entry = replace(entry, status="refused", reasons=decision.reasons)
            elif len(entry.approvers) < decision.needed:
                entry = replace(entry, status="pending", needed=decision.needed, reasons=decision.reasons)
            else:
                entry = self._intended(store, entry, now)
        ledger.save(store, entry, HIXDR, now)

    def review(self, store: Store, now: datetime) -> None:
        """A target may have become protected since."""
        for entry in ledger.listing(store, ("pending", *STANDING)):
            if entry.name not in ERRANDS and entry.target:
                facts = facts_about(store, self._surroundings, entry.name, entry.target, now)
                why = gate.forbidden(entry.name, entry.target, entry.decided_at, self._settings, facts)
                if why := why or self._lockout(entry):
                    ledger.save(store, ending(entry, "withdrawn", why), HIXDR, now)

    def _further_peers(self, store: Store, incident: Incident, now: datetime) -> None:
        """The policy blocks once in an incident. Each other peer with a grave finding of its own is put to it apart."""
        entries = ledger.of_incident(store, incident.id)
        if not any(entry.name == "block_peer" for entry in entries):
            return
        grave = [finding for finding in incident.findings if SEVERITIES[finding.severity] >= SEVERITIES["high"]]
        strongest = {finding.peer: finding for finding in reversed(grave) if finding.peer}
        for finding in [one for one in grave if strongest.get(one.peer or "") is one][:_MOST_PEERS]:
            taken = [entry.name for entry in entries if entry.target == finding.peer and self._is_taken(entry, now)]
            log_odds = min(incident.log_odds, math.log(finding.score / max(1 - finding.score, 1e-9)))
            action = self._policy.decide(replace(incident, findings=(finding,), log_odds=log_odds), taken)
            if action.name == "block_peer":
                self._propose(store, incident, action, now)

    def _inherit(self, store: Store, heir: str, now: datetime) -> None:
        parts = (
            "WITH RECURSIVE parts (id) AS (SELECT id FROM incidents WHERE merged_into = ?"
            " UNION SELECT incidents.id FROM incidents JOIN parts ON merged_into = parts.id) SELECT id FROM parts"
        )
        for entry in ledger.select(store, f"incident IN ({parts}) ORDER BY id", [heir]):
            twins = _same(ledger.of_incident(store, heir), entry.name, entry.target)
            if entry.status == "pending" and any(twin.status in ("pending", *STANDING) for twin in twins):
                entry = ending(entry, "withdrawn", "Its incident was merged into one that has the same action.")
            ledger.save(store, replace(entry, incident=heir), HIXDR, now)

    def _propose(self, store: Store, incident: Incident, action: Action, now: datetime) -> None:
        action = replace(action, target=gate.in_one_spelling(action.name, action.target))
        earlier = _same(ledger.of_incident(store, incident.id), action.name, action.target)
        if any(is_overruled(entry) or entry.status in (*STANDING, "lifting", "done") for entry in earlier):
            return
        decision = self._judge(store, incident, action, now)
        entry = self._decided(store, incident, action, decision, now)
        last = max(earlier, key=lambda old: (old.status == "pending", old.id), default=None)
        if last and last.status == "pending":
            # The doubt may have gone since.
            if entry.status == "intended":
                ledger.save(store, replace(entry, id=last.id), HIXDR, now)
        elif not last or _is_news(entry, last, decision):
            ledger.save(store, entry, HIXDR, now)
        cannot = entry.status == "unsupported" or (last and last.status in ("unsupported", "failed"))
        if decision.milder and (decision.verdict == "ask" or cannot):
            self._propose(store, incident, decision.milder, now)

    def _judge(self, store: Store, incident: Incident, action: Action, now: datetime, by_age: bool = True) -> Decision:
        facts = facts_about(store, self._surroundings, action.name, action.target or "", now)
        return gate.judge(action, incident, self._settings, facts, now if by_age else None)

    def _decided(self, store: Store, incident: Incident, action: Action, decision: Decision, now: datetime) -> Entry:
        entry = Entry(
            *(incident.id, action.name, action.target, decision.host, "refused", decision.reasons, now),
            motive=action.reason,
            alternatives=action.alternatives,
            needed=decision.needed,
        )
        if decision.verdict == "refuse":
            return entry
        if self._settings.mode == "shadow":
            would = "It would wait for a person." if decision.needed else "In automatic mode it would be done at once."
            return replace(entry, status="shadow", reasons=(would, *entry.reasons), until=self._end_of(entry, now))
        intended = self._intended(store, entry, now)
        if decision.verdict == "ask" and intended.status == "intended":
            return replace(entry, status="pending", lapses_at=now + timedelta(seconds=self._settings.answer_within))
        return intended

    def _intended(self, store: Store, entry: Entry, now: datetime) -> Entry:
        if entry.name in ERRANDS:
            return replace(entry, status="intended")
        able = [actuator.place for actuator in self._actuators if as_measure(entry.name) in actuator.actions]
        if why := self._lockout(entry) if able else "The settings name no actuator that can do it.":
            return replace(entry, status="unsupported", reasons=(why,))
        until = self._end_of(entry, now)
        return replace(
            entry,
            status="intended",
            agent=agent_of(store, entry.host) if entry.name in ("isolate_host", "disable_account") else "",
            until=until,
            lapses_at=min(filter(None, [now + _TRY_FOR, until])),
            placements=tuple(Placement(place, "due") for place in able),
        )

    def _is_taken(self, entry: Entry, now: datetime) -> bool:
        if entry.status == "shadow":
            is_due = not entry.needed and (entry.until is None or entry.until > now)
            return is_due and self._settings.mode == "shadow"
        # Or the policy would ask for it for ever, and never get to its next step.
        in_vain = entry.name in HARMLESS and entry.status in ("unsupported", "failed")
        return in_vain or entry.status in (*STANDING, "done")

    def _lockout(self, entry: Entry) -> str | None:
        if entry.name == "isolate_host" and not self._settings.management:
            return "No way to the machine would stay open. Set response.management."
        return None

    def _end_of(self, entry: Entry, now: datetime) -> datetime | None:
        seconds = self._settings.watch_for if entry.name == "watch_peer" else self._settings.block_for
        return None if entry.name in (*LASTING, *ERRANDS) else now + timedelta(seconds=seconds)


def _same(entries: Sequence[Entry], name: str, target: str | None) -> list[Entry]:
    return [entry for entry in entries if (entry.name, entry.target) == (name, target)]


def _is_news(entry: Entry, last: Entry, decision: Decision) -> bool:
    """Whether an action that is over is worth another entry."""
    if entry.status in ("refused", "shadow", "unsupported") and (entry.status, entry.needed) == (
        last.status,
        last.needed,
    ):
        return False
    if last.status == "refused" or entry.status == last.status == "shadow":
        return True
    rest = _RETRY_AFTER if last.status in ("unsupported", "failed") and last.placements else timedelta()
    return decision.evidence_at > last.changed_at + rest


def _baseless(entry: Entry, stored: Stored) -> str | None:
    """What people have approved stays until they undo it or call the incident false."""
    started = bool(entry.placements)
    if stored.status == "false" or (stored.status not in OPEN and not started):
        return f"Its incident {_ENDS[stored.status]}."
    if (started and entry.approvers) or entry.name in ERRANDS:
        return None
    if stored.status == "withdrawn":
        return f"Its incident {_ENDS[stored.status]}."
    if stored.incident.severity == "low" or not gate.naming(Action(entry.name, entry.target), stored.incident):
        return "Its incident no longer bears it out."
    return None
