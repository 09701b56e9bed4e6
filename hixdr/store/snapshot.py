"""The engine's memory as of one round of reading. The journal has all that came after."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import polars as pl

from hixdr.store.database import Store

_FACT = "snapshot"


def save(store: Store, values: Mapping[str, Any], frames: Mapping[str, pl.DataFrame]) -> None:
    with store.transaction():
        store.db.execute("DELETE FROM snapshot")
        for name, frame in frames.items():
            data = frame.write_ipc(None, compression="zstd")
            store.db.execute("INSERT INTO snapshot VALUES (?, ?)", [name, data.getbuffer()])
        store.set_fact(_FACT, values)


def exists(store: Store) -> bool:
    return store.fact(_FACT) is not None


def load(store: Store) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
    rows = store.db.execute("SELECT name, data FROM snapshot")
    return store.fact(_FACT, {}), {name: pl.read_ipc(BytesIO(data)) for name, data in rows}
