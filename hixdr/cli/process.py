"""Suit the interpreter and the allocators to a command that works through large batches."""

import atexit
import ctypes
import gc
import os
import sys

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def tune_for_batches() -> None:
    """Call it before Polars is imported."""
    # Imports make most of the objects, and none of them is garbage, at the end or before.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    # Each batch needs the memory that the last one freed. Handed back, or left in another thread's arena, it would
    # have to be faulted in again page by page.
    arenas = (os.cpu_count() or 1) // 4 + 1
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{arenas},dirty_decay_ms:2000,muzzy_decay_ms:0")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_ARENA_MAX, arenas)
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 128 << 20)
