"""One job for each output that the settings name."""

from collections.abc import Iterator

from hixdr.config import Settings
from hixdr.outputs.live.delivery import Delivery, Parking
from hixdr.outputs.live.elastic import ElasticRecords, ElasticSink
from hixdr.outputs.live.sink import Sink
from hixdr.outputs.live.wazuh import WazuhSink
from hixdr.outputs.live.webhook import WebhookSink
from hixdr.outputs.live.zeek import ZeekSink
from hixdr.store.duties import Job


def sinks(settings: Settings) -> list[Sink]:
    return [sink for sink, _ in _with_least_severity(settings)]


def jobs(settings: Settings) -> list[Job]:
    deliveries = [Delivery(sink, severity) for sink, severity in _with_least_severity(settings)]
    records = [ElasticRecords(settings.outputs.elastic)] if settings.outputs.elastic else []
    return [*deliveries, *records, Parking([delivery.name for delivery in deliveries])]


def _with_least_severity(settings: Settings) -> Iterator[tuple[Sink, str]]:
    outputs, least = settings.outputs, settings.min_severity
    if outputs.wazuh:
        yield WazuhSink(outputs.wazuh), least
    if outputs.zeek:
        yield ZeekSink(outputs.zeek, least), least
    if outputs.elastic:
        yield ElasticSink(outputs.elastic), least
    for webhook in outputs.webhooks:
        yield WebhookSink(webhook), webhook.min_severity or least
