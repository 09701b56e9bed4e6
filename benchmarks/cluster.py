"""How a scan's processor time divides among a cluster's processes: `python benchmarks/cluster.py LOG`.

All run on this machine, so the wall clock would say nothing. The times show what each machine of a real cluster would
have to do, apart from the network.
"""

import hashlib
import os
import resource
import subprocess
import sys
import time

from distributed import LocalCluster

os.environ["POLARS_MAX_THREADS"] = "1"


def scan(*options: str) -> tuple[float, str]:
    """The command's processor time, and a digest of its incidents."""
    command = [sys.executable, "-m", "hixdr", "scan", *sys.argv[1:], "--format", "json", "--min-severity", "low"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = subprocess.run([*command, *options], capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, hashlib.sha256(found).hexdigest()


def main() -> None:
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
