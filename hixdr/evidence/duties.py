"""What the service runs for this part."""

from hixdr.config import Settings
from hixdr.store.duties import Job, Watcher


def jobs(settings: Settings) -> list[Job]:
    return []


def watchers(settings: Settings) -> list[Watcher]:
    return []
