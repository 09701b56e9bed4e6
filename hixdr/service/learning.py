"""What the service runs for this part."""

from hixdr.config import Settings
from hixdr.store import marks
from hixdr.store.database import Store
from hixdr.store.duties import Job, Watcher


def jobs(settings: Settings) -> list[Job]:
    return []


def watchers(settings: Settings) -> list[Watcher]:
    return []


def as_learned(store: Store, settings: Settings) -> Settings:
    """The settings with the analyst's marks among `allow`, and the promoted models as `models`."""
    return settings.model_copy(update={"allow": (*settings.allow, *marks.allowances(store))})
