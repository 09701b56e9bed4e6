"""Read what a shipper has put into the Wazuh indexer, OpenSearch or Elasticsearch."""

from contextlib import closing

from hixdr.config.elastic import IndexSource
from hixdr.inputs.live.queued import Inbox
from hixdr.inputs.live.shards import ShardReader


class IndexLink:
    advice = "Reading goes on from where it stopped."

    def __init__(self, settings: IndexSource) -> None:
        self.name = f"{settings.url}/{','.join(settings.index)}"
        self._settings = settings
        self._reader: ShardReader | None = None

    def receive(self, inbox: Inbox) -> None:
        self._reader = self._reader or ShardReader(self._settings, inbox.queued.get(self.name))
        with closing(self._reader) as reader:
            while True:
                for text, position in reader.catch_up():
                    inbox.connected()
                    inbox.put(self.name, text, position)
                    while not (inbox.has_room() or inbox.closing.is_set()):
                        pass
                    if inbox.closing.is_set():
                        return
                inbox.fault = reader.problem
                if inbox.closing.wait(self._settings.interval):
                    return
