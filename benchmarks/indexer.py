"""How fast hixdr reads from and writes to a local OpenSearch: `make components; python -m benchmarks.indexer`."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from hixdr.config.elastic import IndexSource
from hixdr.inputs.live.shards import ShardReader
from hixdr.store.database import Store
from tests.outputs.live.delivering import deliver, put
from tests.servers import running_opensearch
from tests.test_opensearch import alert, make_index

ALERTS, INCIDENTS, LOOKS = 100_000, 2_000, 100


@contextmanager
def measured(count, what):
    wall, own = time.perf_counter(), time.process_time()
    yield
    wall, own = time.perf_counter() - wall, time.process_time() - own
    print(f"{count / wall:10,.0f} {what} a second, {1000 * own / count:.3f} ms of hixdr's CPU each")


with running_opensearch() as siem, tempfile.TemporaryDirectory() as folder:
    make_index(siem, "wazuh-alerts-1")
    for start in range(0, ALERTS, 5000):
        siem.add("wazuh-alerts-1", [alert(number, full_log="x" * 300) for number in range(start, start + 5000)])
    reader = ShardReader(IndexSource(url=siem.url), None)
    with measured(ALERTS, "alerts read"):
        assert sum(text.count(b"\n") for text, _ in reader.catch_up()) == ALERTS
    with measured(LOOKS, "idle looks"):
        assert not any(list(reader.catch_up()) for _ in range(LOOKS))

    with Store(Path(folder), create=True) as store:
        with store.transaction():
            for number in range(INCIDENTS):
                put(store, f"{number:010x}", summary=f"Host {number} has called 203.0.113.9:443 every 60 s for 6 h.")
        with measured(INCIDENTS, "incidents written"):
            deliver(store, {"elastic": {"url": siem.url}})
