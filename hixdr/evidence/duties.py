"""What the service runs for this part."""

import time
from dataclasses import dataclass

from hixdr.config import Settings
from hixdr.config.evidence import EvidenceSettings
from hixdr.store import chain
from hixdr.store.database import Store
from hixdr.store.duties import Job, Watcher


@dataclass(frozen=True)
class Notary:
    """Enters the versions of live incidents that have waited long enough, and replaces an old key."""

    settings: EvidenceSettings
    name: str = "evidence"

    def turn(self, store: Store) -> None:
        now = time.time()
        chain.chain_drafts(store, "since <= ?", [now - self.settings.seal_after])
        if self.settings.rotate_after:
            (newest,) = store.db.execute("SELECT max(made_at) FROM signers").fetchone()
            if newest and newest <= now - self.settings.rotate_after:
                chain.rotate(store, chain.HIXDR)

    def close(self) -> None:
        pass


def jobs(settings: Settings) -> list[Job]:
    return [Notary(settings.evidence)]


def watchers(settings: Settings) -> list[Watcher]:
    return []
