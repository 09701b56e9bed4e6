"""Write documents to hixdr's indices, and account for each one.

A bulk request answers 200 even if nothing was stored, so every item's status is read. Ids are stable, so whatever has
an unknown fate is simply sent again.
"""

import json
import logging
import random
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from hixdr.config.elastic import ElasticOutput
from hixdr.elastic import OWN_PREFIX, Connection, reason
from hixdr.errors import HixdrError
from hixdr.outputs.ecs import Document, refusal_document
from hixdr.store.chain import HIXDR, record
from hixdr.store.database import Store

_TEMPLATE = "/_index_template/hixdr"
_OBSERVER = "observer"
# Seconds. After these the service's own pause takes over.
_PAUSES = (0.2, 0.6, 2.0)
_UNFIT, _EXISTS, _TOO_LARGE, _BUSY = 400, 409, 413, 429

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    # `incidents`, `actions` or `chain`. No date is part of an index's name: an id is unique only within one index.
    index: str
    id: str
    document: Document
    # False where the writer's role may forbid overwriting.
    replaces: bool = True


class BulkWriter:
    def __init__(self, settings: ElasticOutput) -> None:
        self._settings = settings
        self.connection = Connection(settings)

    def index(self, kind: str) -> str:
        return f"{OWN_PREFIX}{kind}-{self._settings.namespace}"

    def observer(self, store: Store | None) -> str:
        """The machine's name is kept, since ids depend on it and a container gets a new one at every start."""
        if self._settings.observer or store is None:
            return self._settings.observer or socket.gethostname()
        if store.fact(_OBSERVER) is None:
            store.set_fact(_OBSERVER, socket.gethostname())
        return str(store.fact(_OBSERVER))

    def write(self, store: Store, items: Sequence[Item]) -> None:
        """Returns once each is stored, or is on record as refused in the index, the history and the log."""
        refused = self.attempt(items)
        # A closed index or a cluster at its limit of shards refuses with the same status as an unfit document. If even
        # a bare stand-in is refused, the fault is not the document's, and it must be kept for later.
        if again := self.attempt(
            [replace(item, document=refusal_document(item.document, why)) for item, why in refused]
        ):
            raise HixdrError(
                f"{self._settings.url}: {self.index(again[0][0].index)} takes no documents: {again[0][1]}."
            )
        for item, why in refused:
            _log.warning("%s refused the document %s: %s.", self.index(item.index), item.id, why)
            # An entry about a refused head would make a new head to refuse.
            if incident := item.document["hixdr"].get("incident"):
                with store.transaction():
                    record(store, HIXDR, "undelivered", incident, {"output": self.index(item.index), "reason": why})

    def attempt(self, items: Sequence[Item]) -> list[tuple[Item, str]]:
        """Those that were refused for good, each with the reason."""
        if items and self._settings.install_template and not self.has_template():
            self.connection.ask("PUT", _TEMPLATE, _template())
        refused, pauses = [], iter(_PAUSES)
        while items:
            waiting = []
            for item, (status, error) in zip(items, self._post(items), strict=True):
                if status in (_UNFIT, _TOO_LARGE):
                    refused.append((item, reason(error)))
                elif status == _BUSY or status >= 500 or (status == _EXISTS and item.replaces):
                    waiting.append(item)
                    fault = self.connection.refusal(status, error)
                elif status >= 300 and status != _EXISTS:
                    raise self.connection.refusal(status, error)
            if items := waiting:
                if (pause := next(pauses, None)) is None:
                    raise fault
                time.sleep(pause * random.uniform(0.5, 1.5))
        return refused

    def has_template(self) -> bool:
        """Asked before every write: an index that is made without it guesses its fields' types for good."""
        answer = self.connection.ask("GET", _TEMPLATE, none_if=[404]) or {}
        versions = (found["index_template"].get("version", 0) for found in answer.get("index_templates", []))
        return bool(max(versions, default=0) >= _template()["version"])

    def _post(self, items: Sequence[Item]) -> list[tuple[int, object]]:
        lines = (line for item in items for line in (self._heading(item), item.document))
        answer = self.connection.ask_lines("/_bulk", lines, none_if=[_TOO_LARGE])
        if answer is None:
            if (half := len(items) // 2) == 0:
                return [(_TOO_LARGE, "the request is too large")]
            return self._post(items[:half]) + self._post(items[half:])
        results = [result for item in answer.get("items", []) for result in item.values()]
        if len(results) != len(items):
            raise HixdrError(f"{self._settings.url} answered for {len(results)} of {len(items)} documents.")
        return [(result["status"], result.get("error")) for result in results]

    def _heading(self, item: Item) -> Document:
        return {"index" if item.replaces else "create": {"_index": self.index(item.index), "_id": item.id}}


def _template() -> Any:
    return json.loads((files("hixdr.plugins") / "kibana" / "index-template.json").read_bytes())
