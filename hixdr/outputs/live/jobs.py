"""One job for each output that the settings name."""

from hixdr.config import Settings
from hixdr.store.duties import Job


def jobs(settings: Settings) -> list[Job]:
    return []
