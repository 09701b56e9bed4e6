"""How a scan's processor time divides: `python benchmarks/cluster.py LOG`.

First the shards take turns in this process, with no Dask and no network. Then a real cluster runs on this machine,
which must be quiet: Dask also spends time while it waits.
"""

import hashlib
import os
import resource
import subprocess
import sys
import time

os.environ["POLARS_MAX_THREADS"] = "1"

from hixdr.config import Settings
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.inputs.reading import Reading
from hixdr.service.cluster.hub import conduct
from hixdr.service.cluster.shard import Assignment, Message, Shard
from hixdr.service.context import make_context


def score(reading: Reading, count: int) -> float:
    """The busiest shard's processor time."""
    assignment = Assignment.of(make_context(Settings(), PRIVATE_NETS), Settings())
    spent = {Shard(assignment, number, count): 0.0 for number in range(count)}

    def turn(shard: Shard, answer: bytes | None) -> Message:
        began = time.process_time()
        message = shard.turn(answer)
        spent[shard] += time.process_time() - began
        return message

    # Merged beforehand, so that it does not run beside a shard.
    for _ in conduct(lambda answer: [turn(shard, answer) for shard in spent], iter(list(reading.batches()))):
        pass
    return max(spent.values())


def scan(*options: str) -> tuple[float, str]:
    """The command's processor time, and a digest of its incidents."""
    command = [sys.executable, "-m", "hixdr", "scan", *sys.argv[1:], "--format", "json", "--min-severity", "low"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = subprocess.run([*command, *options], capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, hashlib.sha256(found).hexdigest()


def main() -> None:
    with Reading(sys.argv[1:]) as reading:
        reading.load(lambda _: None, lambda _: None)
        for count in (1, 2, 4):
            print(f"scoring in {count} shards: the busiest takes {score(reading, count):.1f} s", flush=True)

    from distributed import LocalCluster

    alone, expected = scan()
    print(f"one machine: {alone:.1f} s", flush=True)
    for count in (2, 4):
        local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
        with LocalCluster(n_workers=count, threads_per_worker=1, **local) as cluster, cluster.get_client() as client:
            before, began = client.run(time.process_time), time.process_time()
            own, found = scan("--scheduler", cluster.scheduler_address)
            busiest = max(seconds - before[worker] for worker, seconds in client.run(time.process_time).items())
            print(
                f"{count} workers: scanning machine {own:.1f} s, scheduler {time.process_time() - began:.1f} s,",
                f"busiest worker {busiest:.1f} s; {'the same' if found == expected else 'OTHER'} incidents",
                flush=True,
            )


if __name__ == "__main__":
    main()
