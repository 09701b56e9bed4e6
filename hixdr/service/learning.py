"""What the engine takes from the analysts and the updates, and what it leaves for them."""

from hixdr.config import Settings
from hixdr.engine import Judged
from hixdr.service.shadow import Shadow
from hixdr.service.updates import Updates
from hixdr.store import drift, kinds, marks, samples, versions
from hixdr.store.database import Store
from hixdr.store.duties import Job, Watcher


class _Observer(Watcher):
    def __init__(self, drift_threshold: float) -> None:
        self._threshold = drift_threshold

    def judged(self, store: Store, judged: Judged) -> None:
        drift.note(store, judged.quarters, self._threshold)
        samples.note(store, judged)


def jobs(settings: Settings) -> list[Job]:
    return [Updates(settings.learning)]


def watchers(settings: Settings) -> list[Watcher]:
    return [_Observer(settings.learning.drift_threshold), Shadow()]


def as_learned(store: Store, settings: Settings) -> Settings:
    """With the marks among `allow`, the named kinds among `soft_rules`, and the promoted version as `models`."""
    versions.note_base(store, settings.models)
    current = versions.with_status(store, "current")
    learned = {
        "allow": (*settings.allow, *marks.allowances(store)),
        "soft_rules": (*settings.soft_rules, *kinds.write_rules(store)),
        "models": versions.folder_of(store, current.number) if current else settings.models,
    }
    return settings.model_copy(update=learned)
