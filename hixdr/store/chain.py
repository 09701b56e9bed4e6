"""The history: who did what, to what, and when."""

import json
import time
from collections.abc import Mapping

from hixdr.store.database import Store

# The `who` of what no person asked for.
HIXDR = "hixdr"


def record(store: Store, who: str, what: str, subject: str, details: Mapping[str, object]) -> None:
    """Call it inside the transaction that makes the change. `subject` is an incident's id wherever there is one."""
    store.db.execute(
        "INSERT INTO history (at, who, what, subject, details) VALUES (?, ?, ?, ?, ?)",
        [time.time(), who, what, subject, json.dumps(details)],
    )
