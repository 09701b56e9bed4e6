"""The link to a Dask scheduler, and what happens when a worker is lost."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import count, islice
from typing import Any, TypeVar

import polars as pl

from hixdr.config import Settings
from hixdr.engine import Context, Scored
from hixdr.errors import HixdrError, missing_extra
from hixdr.parallel import ahead
from hixdr.service.cluster.hub import conduct
from hixdr.service.cluster.shard import Assignment, Message, Shard

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):(?P<port>\d{1,5})")
# Frames travel in Polars' own format, and NumPy decides how numbers are rounded.
_ALIKE = ("hixdr", "polars", "numpy")
_CONNECT_SECONDS, _NO_WORKER_SECONDS, _LOOK_SECONDS = 10, 60, 1
_CHUNKS_PER_WORKER = 2
_MOST_LOSSES = 3

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class _Lost(Exception):
    """A shard can no longer be reached."""


class Workers:
    def __init__(self, client: Any, address: str, warn: Callable[[str], None]) -> None:
        self._client, self._address, self._warn = client, address, warn

    def map(self, work: Callable[[_Item], _Result], items: Iterator[_Item]) -> Iterator[_Result]:
        """Dask itself hands a lost worker's items to another."""
        futures = (self._client.submit(work, item, pure=False) for item in items)
        for future in ahead(futures, _CHUNKS_PER_WORKER * len(self._fit())):
            yield self._result(future)

    def replay(
        self, batches: Callable[[], Iterator[pl.DataFrame]], context: Context, settings: Settings
    ) -> Iterator[Scored]:
        """A shard's tables go with its worker. The engine is pure, so the others then start over, to the same end."""
        assignment, given = Assignment.of(context, settings), 0
        for losses in count(1):
            try:
                for scored in islice(self._judge(batches(), assignment), given, None):
                    given += 1
                    yield scored
                return
            except _Lost as lost:
                if losses > _MOST_LOSSES:
                    raise HixdrError(
                        f"{self._address}: workers were lost {losses} times, last {lost}. Check that they have memory "
                        "enough, and that this machine can reach their ports."
                    ) from None
                self._warn(f"A worker was lost: {lost}. The scoring starts over with the others.")

    def _judge(self, batches: Iterator[pl.DataFrame], assignment: Assignment) -> Iterator[Scored]:
        workers = self._fit()

        def turn(answer: bytes | None) -> Sequence[Message]:
            self._still_there(workers)
            return [self._result(asked, workers) for asked in [shard.turn(answer) for shard in shards]]

        started = [
            self._client.submit(Shard, assignment, number, len(workers), actor=True, pure=False, workers=[worker])
            for number, worker in enumerate(workers)
        ]
        try:
            shards = [self._result(future, workers) for future in started]
            yield from conduct(turn, batches)
        finally:
            for future in started:
                future.release()

    def _result(self, future: Any, needed: Collection[str] = ()) -> Any:
        """Dask would wait for ever for workers that are gone."""
        while True:
            try:
                return future.result(_LOOK_SECONDS)
            except OSError as error:
                self._still_there(needed)
                if not isinstance(error, TimeoutError):
                    raise _Lost(error) from error
                self._present()

    def _still_there(self, needed: Collection[str]) -> None:
        if gone := set(needed) - set(self._listed()):
            raise _Lost(min(gone))

    def _present(self) -> list[str]:
        deadline = time.monotonic() + _NO_WORKER_SECONDS
        while not (workers := self._listed()):
            if time.monotonic() > deadline:
                raise HixdrError(
                    f"{self._address}: has had no worker for {_NO_WORKER_SECONDS} s. Start one with `dask worker`."
                )
            time.sleep(_LOOK_SECONDS)
        return workers

    def _listed(self) -> list[str]:
        with self._asking():
            return sorted(self._client.nthreads())

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, AttributeError) as error:  # Which one depends on how far Dask has closed.
            raise _broken(self._address) from error

    def _fit(self) -> list[str]:
        """The workers, if they all have this machine's versions."""
        workers = self._present()
        for name in _ALIKE:
            with self._asking():
                answers = self._client.run(version, name, workers=workers, on_error="return")
            for worker, found in answers.items():
                if found != version(name) and not isinstance(found, OSError):
                    has = f"{name} {found}" if isinstance(found, str) else f"no {name}"
                    raise HixdrError(f"{worker}: this worker has {has}. Install {name}=={version(name)} there.")
        return workers


@contextmanager
def _without_logging() -> Iterator[None]:
    """Dask logs tracebacks of what it also raises, and that is told once, in plain words."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def connected(address: str, warn: Callable[[str], None]) -> Iterator[Workers]:
    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts["port"]) < 1 << 16:
        raise HixdrError(f'--scheduler: "{address}" is not an address. Write it as tcp://10.0.0.9:8786 or tls://...')
    try:
        import distributed
    except ImportError:
        raise missing_extra("cluster", "--scheduler") from None

    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, direct_to_workers=True)
    except (OSError, TypeError, ValueError, RuntimeError) as error:
        raise HixdrError(f"{address}: no Dask scheduler answers ({error}). Check the address.") from error
    try:
        with _without_logging(), closing(client):
            yield Workers(client, address, warn)
    except (dask.KilledWorker, _Lost) as error:
        raise HixdrError(f"{address}: a chunk could not be parsed ({error}). Look at the workers' logs.") from error
    except (CancelledError, dask.client.ClosedClientError) as error:
        raise _broken(address) from error


def _broken(address: str) -> HixdrError:
    return HixdrError(f"{address}: the link to the scheduler broke. Look at its log, and scan again.")
