"""The service's job: follow the incidents and the ledger, and act."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from hixdr.config import Settings
from hixdr.errors import HixdrError
from hixdr.respond.actuators import places
from hixdr.respond.enforcer import Enforcer, troubles
from hixdr.respond.facts import Surroundings
from hixdr.respond.gate import ERRANDS
from hixdr.respond.planner import Planner
from hixdr.store import incidents, ledger
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR

_AT_ONCE = 20
_REVIEW_EVERY = timedelta(seconds=30)
# The Internet's noise is low and has thousands of findings, so it is not even loaded.
_CHANGED = "revision > ? AND (severity != 'low' OR id IN (SELECT incident FROM actions)) ORDER BY revision LIMIT ?"


class Responder:
    name = "response"

    def __init__(self, settings: Settings, clock: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self._settings, self._clock = settings, clock
        self._surroundings = Surroundings(settings)
        self._planner = Planner(settings, self._surroundings)
        self._enforcer: Enforcer | None = None
        self._seen: dict[str, str] = {}
        self._reviewed_at = datetime.min.replace(tzinfo=UTC)
        self.live: list[ledger.Entry] = []

    def turn(self, store: Store) -> None:
        query = "SELECT name, value FROM facts WHERE name IN (?, ?)"
        revisions = dict(store.db.execute(query, [incidents.REVISION, ledger.REVISION]).fetchall())
        if not self._enforcer or abs(self._clock() - self._reviewed_at) >= _REVIEW_EVERY:
            self._review(store)
        if revisions != self._seen:
            self._surroundings.refresh()
            while self._plan(store):
                self._enforce(store)
            self._seen = revisions
        self._enforce(store)

    def close(self) -> None:
        pass

    def _review(self, store: Store) -> None:
        self._surroundings.look_up()
        self._surroundings.refresh()
        response, now = self._settings.response, self._clock()
        with store.transaction():
            self._planner.review(store, now)
            ledger.forget(store, now - timedelta(seconds=self._settings.service.retention))
            self.live = ledger.listing(store, ledger.LIVE)
            in_use = {placement.place for entry in self.live for placement in entry.placements}
            # The servers alone are no way in for an administrator.
            servers = [network for network, _ in self._surroundings.servers if response.management]
            changed = places.remember(store, response, list(map(str, (*response.management, *servers))), in_use)
        if changed or not self._enforcer:
            own = [actuator.place for actuator in places.configured(response) if response.mode != "shadow"]
            self._enforcer = Enforcer(store, own)
        self._reviewed_at = now

    def _plan(self, store: Store) -> bool:
        """Returns whether there is more to do."""
        with store.transaction():
            now, cursor = self._clock(), store.fact(CURSOR + self.name, 0)
            changed = incidents.select(store, _CHANGED, [cursor, _AT_ONCE])
            for stored in changed:
                self._planner.follow(store, stored, now)
            more = len(changed) == _AT_ONCE
            if (reached := changed[-1].revision if more else store.fact(incidents.REVISION, 0)) != cursor:
                store.set_fact(CURSOR + self.name, reached)
            for entry in ledger.listing(store, ["intended"]):
                if not entry.placements and entry.name not in ERRANDS and entry.lapses_at and entry.lapses_at > now:
                    self._planner.start(store, entry, now)
            self.live = ledger.listing(store, ledger.LIVE)
        return more

    def _enforce(self, store: Store) -> None:
        if self._enforcer and self._enforcer.is_due(self.live, self._clock()):
            self._enforcer.settle(store, self._clock())
            self.live = ledger.listing(store, ledger.LIVE)


class Troubles:
    """Shows failing actuators in the service's health. A failing job is paused, and the responder must not be."""

    name = "actuators"

    def __init__(self, responder: Responder) -> None:
        self._responder = responder

    def turn(self, store: Store) -> None:
        if found := troubles(self._responder.live):
            raise HixdrError(" ".join(found))

    def close(self) -> None:
        pass
