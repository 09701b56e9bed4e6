"""One job for each output that the settings name."""

from hixdr.config import Settings
from hixdr.outputs.live.delivery import Delivery, Parking
from hixdr.outputs.live.sink import Sink
from hixdr.store.duties import Job


def sinks(settings: Settings) -> list[Sink]:
    return []


def jobs(settings: Settings) -> list[Job]:
    deliveries: list[Job] = [Delivery(sink, settings.min_severity) for sink in sinks(settings)]
    return [*deliveries, Parking([job.name for job in deliveries])]
