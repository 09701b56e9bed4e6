"""Independent pieces of work at once. Polars, NumPy and ONNX Runtime release the interpreter while they compute."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Protocol, TypeVar

import polars as pl

# So `POLARS_MAX_THREADS` limits these too.
THREADS = min(pl.thread_pool_size(), 4)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Map(Protocol):
    """As `map`, with several items in work at once. Their order is kept."""

    def __call__(self, work: Callable[[_Item], _Result], items: Iterator[_Item], /) -> Iterator[_Result]: ...


def side_by_side() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)


def in_threads(work: Callable[[_Item], _Result], items: Iterator[_Item]) -> Iterator[_Result]:
    with side_by_side() as pool:
        for future in ahead((pool.submit(work, item) for item in items), THREADS):
            yield future.result()


def ahead(items: Iterator[_Item], count: int) -> Iterator[_Item]:
    """Each item, once `count` later ones have been drawn."""
    drawn = deque(islice(items, count))
    while drawn:
        drawn.extend(islice(items, 1))
        yield drawn.popleft()
