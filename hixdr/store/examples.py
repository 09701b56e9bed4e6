"""What the models saw of the things that analysts have judged."""

import json
from dataclasses import dataclass

import numpy as np

from hixdr.detect.scenes import token_in
from hixdr.detect.tokens import Codes
from hixdr.store.database import Store

_NEWEST = 2000


@dataclass(frozen=True)
class Example:
    verdict: str
    attack: bool
    name: str | None
    # What all but the networks add up to.
    apart: float
    slot: int
    scene: Codes

    @property
    def token(self) -> Codes:
        return token_in(self.scene, self.slot)


def listed(store: Store, where: str = "1") -> list[Example]:
    """Those that the networks judged. The newest verdict's come first, and of each verdict's the strongest."""
    rows = store.db.execute(
        f"SELECT examples.*, attack, name FROM examples JOIN verdicts ON subject = verdict WHERE slot >= 0 AND {where}"
        " ORDER BY at DESC, verdict, examples.log_odds DESC LIMIT ?",
        [_NEWEST],
    )
    found = []
    for row in rows:
        terms = json.loads(row["features"])
        apart = row["log_odds"] - terms["networks"] - terms.get("kept", 0)
        scene = np.frombuffer(row["scene"], np.uint8)
        found.append(Example(row["verdict"], bool(row["attack"]), row["name"], apart, row["slot"], scene))
    return found
