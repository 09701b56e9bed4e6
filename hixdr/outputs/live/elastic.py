"""Incidents, actions and the evidence chain's head in Elasticsearch or OpenSearch.

An incident or an action is one document, which is replaced whenever it changes. Ids begin with the instance's name, so
several instances can share an index.
"""

from collections.abc import Sequence
from dataclasses import replace

from hixdr.config.elastic import ElasticOutput
from hixdr.errors import HixdrError
from hixdr.outputs import ecs
from hixdr.outputs.live.bulk import BulkWriter, Item
from hixdr.outputs.live.delivery import OUTPUT
from hixdr.outputs.live.sink import Change
from hixdr.store import chain, ledger
from hixdr.store.database import Store

_BATCH = 100


class ElasticSink:
    batch = _BATCH

    def __init__(self, settings: ElasticOutput) -> None:
        self.name = f"elastic:{settings.namespace}"
        self._settings = settings
        self._writer = BulkWriter(settings)

    def send(self, store: Store, changes: Sequence[Change]) -> None:
        observer = self._writer.observer(store)
        self._writer.write(store, [_incident(change, observer) for change in changes])

    def check(self) -> str:
        if not self._settings.install_template:
            # A role that may only write is allowed no question, but a wrong login still shows.
            self._writer.connection.ask("GET", "/", none_if=[403])
            return f"{self._settings.url} takes the login"
        template = "is installed" if self._writer.has_template() else "will be installed with the first document"
        return f"{self._settings.url} answers, and the index template {template}"

    def send_test(self, change: Change) -> str:
        # Closed, so that it stays out of the queue. The next test replaces it.
        item = _incident(replace(change, stored=replace(change.stored, status="closed")), self._writer.observer(None))
        index = self._writer.index(item.index)
        for _, why in self._writer.attempt([item]):
            raise HixdrError(f"{self._settings.url}: {index} refused the test: {why}.")
        return f"stored in {index}. Search for hixdr.incident:{change.stored.incident.id}"

    def close(self) -> None:
        self._writer.connection.close()


class ElasticRecords:
    """The job for what is not an incident: the ledger's actions, and the chain's signed head."""

    def __init__(self, settings: ElasticOutput) -> None:
        self.name = f"{OUTPUT}elastic-records:{settings.namespace}"
        self._writer = BulkWriter(settings)

    def turn(self, store: Store) -> None:
        # The ledger counts its own revisions, so this is not one of the cursors that hold incidents back.
        fact = f"sent:{self.name}"
        sent = store.fact(fact, {"revision": 0, "head": None})
        # Every change to the ledger moves the head too.
        if (head := store.fact(chain.HEAD)) is None or head["hash"] == sent["head"]:
            return
        observer = self._writer.observer(store)
        while entries := ledger.changed_since(store, sent["revision"], _BATCH):
            self._writer.write(store, [_action(entry, observer) for entry in entries])
            store.set_fact(fact, sent := sent | {"revision": entries[-1].revision})
        document = ecs.chain_document(head, observer)
        self._writer.write(store, [Item("chain", f"{observer}-{head['hash']}", document, replaces=False)])
        store.set_fact(fact, sent | {"head": head["hash"]})

    def close(self) -> None:
        self._writer.connection.close()


def _incident(change: Change, observer: str) -> Item:
    return Item("incidents", f"{observer}-{change.stored.incident.id}", ecs.incident_document(change, observer))


def _action(entry: ledger.Entry, observer: str) -> Item:
    # A new state numbers its actions from 1 again.
    id = f"{observer}-{entry.id}-{entry.decided_at.timestamp():.6f}"
    return Item("actions", id, ecs.action_document(entry, observer))
