"""A real Dask scheduler and its workers, each a process on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

from distributed import Client

from tests.running import eventually, free_port

# Without these, Dask listens on every interface and probes for the machine's public address.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self._folder, self._port, self._processes = folder, free_port(), []
        self.address = f"tcp://127.0.0.1:{self._port}"
        self.scheduler = self._start("scheduler", "--port", str(self._port))
        self.client = Client(self.address, timeout=120, set_as_default=False)
        self.workers = {}

    def add_workers(self, *names, **environment):
        for name in names:
            options = ["--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
            self.workers[name] = self._start("worker", self.address, *options, **environment)
        eventually(lambda: self._names() == self.workers.keys(), 180)

    def kill(self, name):
        self.workers.pop(name).kill()

    def ask(self, question):
        """Each worker's answer, by its name. `question` is given the worker."""
        return dict(self.client.run(lambda dask_worker: (dask_worker.name, question(dask_worker))).values())

    def close(self):
        self.client.close()
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def _names(self):
        return {worker["name"] for worker in self.client.scheduler_info(n_workers=-1)["workers"].values()}

    def _start(self, *words, **environment):
        with (self._folder / "dask.log").open("a") as log:
            command = [sys.executable, "-m", "dask", *words, *_LOOPBACK]
            environment = os.environ | {"POLARS_MAX_THREADS": "1", "TMPDIR": str(self._folder)} | environment
            self._processes.append(subprocess.Popen(command, cwd=self._folder, env=environment, stderr=log))
        return self._processes[-1]


@contextmanager
def running_cluster(folder, *workers):
    cluster = Cluster(folder)
    try:
        cluster.add_workers(*workers)
        yield cluster
    finally:
        cluster.close()
