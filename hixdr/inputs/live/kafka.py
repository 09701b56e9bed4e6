"""Read Kafka topics. Each partition is a log, and its position is the next offset.

Offsets go to the group only once they are committed here. A partition is read from the later of the two, since a crash
can come between them and another instance may have had it meanwhile.
"""

import secrets
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from hixdr.config.sources import KafkaSource
from hixdr.inputs.live.queued import PATIENCE, Inbox, as_lines

_TIMEOUT = 5
_ACKNOWLEDGE_SECONDS = 1
_HAND_OVER_SECONDS = 60


class KafkaLink:
    advice = "Check `brokers`, `topic`, `tls` and the login."

    def __init__(self, settings: KafkaSource, topic: str, state: Path) -> None:
        # Without the brokers, which come and go.
        self.name = f"kafka {settings.group} {topic}"
        self._settings, self._topic = settings, topic
        self._member_file = state / "kafka-member"
        protocol = ("sasl_" if settings.password else "") + ("ssl" if settings.tls else "plaintext")
        options = {
            "bootstrap.servers": ",".join(settings.brokers),
            "group.id": settings.group,
            "client.id": "hixdr",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "enable.metrics.push": False,
            "auto.offset.reset": "earliest",
            "queued.max.messages.kbytes": 16 << 10,
            "fetch.queue.backoff.ms": 20,
            "log_level": 0,
            "security.protocol": protocol,
            "ssl.endpoint.identification.algorithm": "https",
            "ssl.ca.location": settings.ca_file and str(settings.ca_file),
            "ssl.certificate.location": settings.cert_file and str(settings.cert_file),
            "ssl.key.location": settings.key_file and str(settings.key_file),
            "sasl.mechanism": settings.password and settings.mechanism.upper(),
            "sasl.username": settings.user,
            "sasl.password": settings.password and settings.password.reveal(),
        }
        self._options: dict[str, Any] = {name: value for name, value in options.items() if value is not None}

    def receive(self, inbox: Inbox) -> None:
        session = _Session(self._topic, inbox)
        options = self._options | {"error_cb": session.note_error}
        if not self._settings.partitions:
            options["group.instance.id"] = f"{self._member()}-{self._topic}"[:249]
        try:
            with closing(Consumer(options)) as consumer:
                session.run(consumer, self._settings.partitions)
        except KafkaException as error:
            # The client's last complaint says why a call timed out.
            raise OSError(session.complaint or error.args[0].str()) from error

    def _member(self) -> str:
        """With a lasting name, an instance that is restarted keeps its partitions."""
        if not (self._member_file.exists() and self._member_file.stat().st_size):
            self._member_file.parent.mkdir(parents=True, exist_ok=True)
            self._member_file.write_text(f"hixdr-{secrets.token_hex(8)}")
        return self._member_file.read_text()


class _Session:
    def __init__(self, topic: str, inbox: Inbox) -> None:
        self._topic, self._inbox = topic, inbox
        self.complaint: str | None = None
        self._broken: KafkaError | None = None
        self._cluster: str | None = None
        self._leaving = False
        self._partitions: list[int] = []
        self._reassigned = False
        self._acknowledged: dict[int, int] = {}

    def note_error(self, error: KafkaError) -> None:
        if error.fatal() or error.code() == KafkaError._ALL_BROKERS_DOWN:
            self._broken = error
        else:
            self.complaint = error.str()

    def run(self, consumer: Consumer, fixed: tuple[int, ...]) -> None:
        try:
            self._join(consumer, fixed)
            due = 0.0
            while not self._inbox.closing.is_set():
                if self._inbox.has_room():
                    self._fetch(consumer)
                if time.monotonic() >= due:
                    self._acknowledge(consumer)
                    due = time.monotonic() + _ACKNOWLEDGE_SECONDS
            self._acknowledge(consumer)
        finally:
            self._leaving = True

    def _join(self, consumer: Consumer, fixed: tuple[int, ...]) -> None:
        try:
            cluster = consumer.list_topics(self._topic, _TIMEOUT)
        finally:
            consumer.poll(0)  # calls `note_error`
        self._broken = self.complaint = None
        self._cluster, topic = cluster.cluster_id, cluster.topics[self._topic]
        if topic.error:
            raise KafkaException(topic.error)
        if missing := set(fixed) - set(topic.partitions):
            raise OSError(f"the topic has no partition {min(missing)}")
        if fixed:
            self._assigned(consumer, [TopicPartition(self._topic, number) for number in fixed])
        else:
            consumer.subscribe([self._topic], on_assign=self._assigned, on_revoke=self._revoked)
        self._inbox.connected()

    def _fetch(self, consumer: Consumer) -> None:
        messages = consumer.consume(2000, PATIENCE)
        if self._broken:
            raise KafkaException(self._broken)
        if self._reassigned:
            # These may come from before the change, or from the group's offset and not from ours.
            self._start(consumer)
            return
        values, offsets = defaultdict(list), {}
        for message in messages:
            if error := message.error():
                raise KafkaException(error)
            values[message.partition()].append(message.value() or b"")
            offsets[message.partition()] = message.offset()
        for number in self._partitions:
            if (offset := offsets.get(number)) is not None:
                self.complaint = None
                self._inbox.put(self._log(number), as_lines(values[number]), offset + 1)

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._partitions, self._reassigned = [one.partition for one in partitions], True

    def _revoked(self, consumer: Consumer, _: list[TopicPartition]) -> None:
        if not self._leaving:
            self._inbox.hand_over(_HAND_OVER_SECONDS)
            self._acknowledge(consumer)
        self._partitions = []

    def _start(self, consumer: Consumer) -> None:
        self._reassigned = False
        if not self._partitions:
            return
        starts = consumer.committed([TopicPartition(self._topic, number) for number in self._partitions], _TIMEOUT)
        for start in starts:
            if start.error:
                raise KafkaException(start.error)
            self._acknowledged[start.partition] = start.offset
            start.offset = max(start.offset, self._inbox.queued.get(self._log(start.partition)) or -1)
        consumer.assign(
            [
                TopicPartition(self._topic, one.partition, OFFSET_BEGINNING if one.offset < 0 else one.offset)
                for one in starts
            ]
        )

    def _acknowledge(self, consumer: Consumer) -> None:
        committed = {number: self._inbox.committed.get(self._log(number)) or 0 for number in self._partitions}
        news = {number: at for number, at in committed.items() if at > max(self._acknowledged.get(number, 0), 0)}
        if news and not self._reassigned:
            # Refused while the group is changing, and tried again.
            with suppress(KafkaException):
                offsets = [TopicPartition(self._topic, number, offset) for number, offset in news.items()]
                done = consumer.commit(offsets=offsets, asynchronous=False)
                self._acknowledged |= {one.partition: one.offset for one in done if not one.error}

    def _log(self, partition: int) -> str:
        """Offsets mean nothing in another cluster."""
        return f"{self._topic}/{partition} in Kafka cluster {self._cluster}"
