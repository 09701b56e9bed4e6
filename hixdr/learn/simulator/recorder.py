"""Collect simulated records column by column, and turn them into events."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import polars as pl

from hixdr.features.memory import Array
from hixdr.schema import EVENT, TIME

HARMLESS = -1

_COLUMNS = {
    "source": "source.ip",
    "source_port": "source.port",
    "destination": "destination.ip",
    "port": "destination.port",
    "transport": "network.transport",
    "protocol": "network.protocol",
    "handshake": "hixdr.handshake",
    "domain": "destination.domain",
    "proxied": "hixdr.proxied",
    "question": "dns.question.name",
    "question_type": "dns.question.type",
    "code": "dns.response_code",
    "answer": "dns.resolved_ip",
    "status": "http.response.status_code",
    "url": "url.original",
    "agent": "user_agent.original",
    "referrer": "http.request.referrer",
    "outcome": "event.outcome",
    "action": "event.action",
    "resource": "hixdr.resource",
    "path": "file.path",
    "module": "event.module",
    "ruleset": "rule.ruleset",
    "rule": "rule.id",
    "text": "rule.name",
    "category": "rule.category",
    "level": "hixdr.level",
    "technique": "threat.technique.id",
    "host": "host.ip",
    "user": "user.name",
    "command": "process.command_line",
    "cpu": "host.cpu.usage",
}
_OWN = {"at": pl.Float64(), "seconds": pl.Float64(), "attack": pl.Int32()}


class Recorder:
    def __init__(self) -> None:
        self._parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
        # What the sensors log of the machine that is acting, and the attack that it is part of.
        self.visible: Collection[str] = ()
        self.attack = HARMLESS

    def add(self, kind: str, at: Array, **fields: Any) -> None:
        """Each field is one value for all records, or one for each."""
        if kind in self.visible and len(at):
            self._parts[kind].append({"at": at, "seconds": 0, "attack": self.attack, "module": "zeek", **fields})

    def frames(self, span: float) -> Iterator[pl.DataFrame]:
        """Events from 1970 on, with `attack`. The sensor closes what is still open after `span` seconds."""
        end = (pl.col("at") + pl.col("seconds")).clip(upper_bound=span)
        for kind, parts in self._parts.items():
            names = dict.fromkeys(name for part in parts for name in part)
            frame = pl.DataFrame([_column(name, parts) for name in names]).filter(pl.col("at").is_between(0, span))
            times = {"@timestamp": pl.col("at"), "event.end": end}
            yield frame.with_columns(
                pl.lit(kind, EVENT["hixdr.kind"]).alias("hixdr.kind"),
                pl.format("{}.{}", "event.module", pl.lit(kind)).alias("event.dataset"),
                *((seconds * 1e6).cast(pl.Int64).cast(TIME).alias(name) for name, seconds in times.items()),
            ).drop("at", "seconds")


def _column(name: str, parts: list[dict[str, Any]]) -> pl.Series:
    full_name = _COLUMNS.get(name, name)
    dtype = _OWN.get(name) or EVENT[full_name]
    is_number = dtype.is_numeric() or dtype == pl.Boolean
    values: Array = np.full(sum(len(part["at"]) for part in parts), np.nan if is_number else None)
    row = 0
    for part in parts:
        if part.get(name) is not None:
            values[row : row + len(part["at"])] = part[name]
        row += len(part["at"])
    if is_number:
        return pl.Series(full_name, values, nan_to_null=True).cast(dtype)
    texts = pl.Series(full_name, values.tolist(), pl.String)
    return texts.str.split(",") if dtype == pl.List else texts.cast(dtype)
