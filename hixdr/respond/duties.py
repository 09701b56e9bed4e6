"""What the service runs for this part."""

from hixdr.config import Settings
from hixdr.respond.errands import Errands
from hixdr.respond.facts import Surroundings
from hixdr.respond.planner import Planner
from hixdr.respond.responder import Responder, Troubles
from hixdr.respond.sightings import Sightings
from hixdr.store import incidents
from hixdr.store.database import Store
from hixdr.store.duties import Job, Watcher

_UNDECIDED = "status = 'open' AND severity != 'low' AND id NOT IN (SELECT incident FROM actions) ORDER BY end"


def jobs(settings: Settings) -> list[Job]:
    responder = Responder(settings)
    return [responder, Troubles(responder), Errands(settings)]


def watchers(settings: Settings) -> list[Watcher]:
    return [Sightings(settings)]


def shadow(store: Store, settings: Settings) -> None:
    """After a scan: record what shadow mode would have said at the end of each incident. No name is looked up."""
    settings = settings.model_copy(update={"response": settings.response.model_copy(update={"mode": "shadow"})})
    planner = Planner(settings, Surroundings(settings))
    with store.transaction():
        for stored in incidents.select(store, _UNDECIDED):
            planner.replay(store, stored.incident)
