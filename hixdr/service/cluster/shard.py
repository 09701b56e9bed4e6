"""On a worker: the engine over one shard of the hosts.

It is the engine of one machine, in a thread that stops whenever it needs the next events or the other shards' rows, or
has a result. All shards stop at the same places, and the scanning machine answers them together.
"""

import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Literal, Self

import polars as pl

from hixdr import schema
from hixdr.config import Settings
from hixdr.detect.soft_rule import SoftRule
from hixdr.engine import Context, replay
from hixdr.features.measure import Site
from hixdr.models.bundle import SHIPPED, checksums, load_file, save_model
from hixdr.service.cluster.memory import ShardMemory
from hixdr.service.context import make_context


@dataclass(frozen=True)
class Assignment:
    """All that a shard needs, so that workers read none of the user's files."""

    site: Site
    rules: Mapping[str, SoftRule]
    models: Mapping[str, bytes]
    settings: Mapping[str, object]

    @classmethod
    def of(cls, context: Context, settings: Settings) -> Self:
        bundle = settings.models or SHIPPED
        models = {name: load_file(bundle, name) for name in checksums(bundle)}
        return cls(
            context.site, context.detector.written, models, settings.model_dump(include={"device", "max_state_rows"})
        )

    def context(self, folder: Path) -> Context:
        for name, content in self.models.items():
            save_model(folder, name, content, {})
        plain = make_context(Settings.model_validate({**self.settings, "models": str(folder)}), ())
        return replace(plain, site=self.site, detector=replace(plain.detector, written=self.rules))


@dataclass(frozen=True)
class Share:
    """A shard's part of what `Scored` holds."""

    findings: pl.DataFrame | None
    hosts: pl.Series
    # Every shard scores every event, so only the first tells.
    scores: pl.Series | None


# A frame is a shard's own rows, to be answered with those of all.
Message = Literal["events", "end"] | pl.DataFrame | Share


class Shard:
    """A Dask actor."""

    def __init__(self, assignment: Assignment, number: int, count: int) -> None:
        self._line = _Line()
        Thread(target=_judge, args=(self._line, assignment, number, count), daemon=True).start()
        # Dask drops an actor when its scan has ended, in whatever way.
        weakref.finalize(self, self._line.answers.put, _Dropped())

    def turn(self, answer: bytes | None) -> Message:
        """Answer the last message, and wait for the next."""
        self._line.answers.put(answer)
        if isinstance(message := self._line.messages.get(), BaseException):
            raise message
        return message


def packed(rows: pl.DataFrame) -> bytes:
    return rows.write_ipc(None, compression="lz4").getvalue()


class _Dropped(Exception):
    pass


class _Line:
    def __init__(self) -> None:
        self.messages: SimpleQueue[Message | BaseException] = SimpleQueue()
        self.answers: SimpleQueue[bytes | _Dropped | None] = SimpleQueue()

    def hear(self) -> bytes | None:
        if isinstance(answer := self.answers.get(), _Dropped):
            raise answer
        return answer

    def say(self, message: Message) -> bytes | None:
        self.messages.put(message)
        return self.hear()

    def merge(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.read_ipc(self.say(rows) or b"")

    def batches(self) -> Iterator[pl.DataFrame]:
        while events := self.say("events"):
            yield schema.conform(pl.read_ipc(events))


def _judge(line: _Line, assignment: Assignment, number: int, count: int) -> None:
    try:
        line.hear()
        with TemporaryDirectory(prefix="hixdr-") as folder:
            memory = partial(ShardMemory, number=number, count=count, merge=line.merge)
            for judged in replay(line.batches(), replace(assignment.context(Path(folder)), memory=memory)):
                line.say(Share(judged.findings, judged.hosts, None if number else judged.events["hixdr.score"]))
        line.messages.put("end")
    except BaseException as error:  # noqa: BLE001 (raised again on the scanning machine, Polars' panics included)
        line.messages.put(error)
