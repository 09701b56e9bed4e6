"""A state with incidents in it, and the service's jobs on it."""

from contextlib import closing

from hixdr.config import Settings
from hixdr.outputs.live.jobs import jobs
from hixdr.store import incidents
from hixdr.store.incidents import Original
from tests.outputs.factories import make_finding, make_incident, origin

UID, COMMUNITY_ID = "CHhAvVGS1DHFjwGM9", "1:Xuvss6rpWqWPmU02DPqD34hjq+M="


def put(store, id="7f3a9c1e", lines=(), finding=None, **changes):
    evidence = {origin(0, number): Original("conn.log", "line", line) for number, line in enumerate(lines)}
    changes.setdefault("findings", (make_finding(evidence=tuple(evidence), **(finding or {})),))
    incidents.put(store, make_incident(id=id, **changes), evidence)


def deliver(store, outputs, **settings):
    """One turn of a service that has just been started."""
    for job in jobs(Settings.model_validate({"outputs": outputs, **settings})):
        with closing(job):
            job.turn(store)
