"""Delete what is older than the user wants kept."""

import json
import time

from hixdr.store import chain, hosts
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR
from hixdr.store.incidents import REVISION

_EVERY = 3600  # seconds
_AT_ONCE = 500
_EXPIRED = """
    SELECT id FROM incidents AS own
    WHERE max(end, found_at, changed_at) < :before AND NOT held AND revision <= :sent
        AND id NOT IN (SELECT incident FROM followed)
        AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = own.merged_into)
    LIMIT :most
"""


class Retention:
    """An incident stays while it is on hold, may grow, has yet to reach an output, or is part of one that stays."""

    name = "retention"

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        # The other jobs first get the time to store their cursors.
        self._due = time.monotonic() + min(seconds, 60)

    def turn(self, store: Store) -> None:
        if time.monotonic() < self._due:
            return
        before = time.time() - self._seconds
        while _remove_some(store, before):
            pass
        with store.transaction():
            hosts.forget(store, before)
            store.db.execute(
                "DELETE FROM logs WHERE key IS NULL AND read_at < min(?, (SELECT min(found_at) FROM incidents) - ?)",
                [before, self._seconds],
            )
        store.db.executescript("PRAGMA incremental_vacuum")
        self._due = time.monotonic() + min(self._seconds, _EVERY)

    def close(self) -> None:
        pass


def _remove_some(store: Store, before: float) -> bool:
    with store.transaction():
        cursors = store.db.execute("SELECT value FROM facts WHERE name LIKE ?", [CURSOR + "%"])
        sent = min((json.loads(value) for (value,) in cursors), default=store.fact(REVISION, 0))
        ids = [id for (id,) in store.db.execute(_EXPIRED, {"before": before, "sent": sent, "most": _AT_ONCE})]
        store.db.executemany("DELETE FROM incidents WHERE id = ?", [[id] for id in ids])
        chain.forget(store, ids, before)
    return bool(ids)
