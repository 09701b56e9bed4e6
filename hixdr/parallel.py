"""Independent pieces of work at once. Polars, NumPy and ONNX Runtime release the interpreter while they compute."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

# So `POLARS_MAX_THREADS` limits these too.
THREADS = min(pl.thread_pool_size(), 4)


def side_by_side() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)
