"""Shapley values of a finding's log-odds.

The fused score is a sum of terms. A circumstance or model is a term by itself and gets all of it. A rule's behaviour is
a product that is zero unless every needed feature is known, so those share it equally. The networks' term has no such
form, and is shared out by walking from an ordinary token to this one, in several orders.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from hixdr.detect.detector import Networks
from hixdr.detect.scenes import PAST, SCENE_BYTES, SLOTS, SUMMARY
from hixdr.detect.soft_rule import Facts, SoftRule
from hixdr.detect.tokens import FEATURES, SOURCE_OF_TYPE, SOURCES, WIDTH, Codes
from hixdr.features.memory import Array

Values = Mapping[str, float | None]

# The parts of a scene besides the token itself, each of which is one player.
SURROUNDINGS = {
    "other_traffic": "the host's other traffic in that quarter hour",
    "other_alerts": "the host's alerts and logins in that quarter hour",
    "host_totals": "the host's totals in that quarter hour",
    "history": "what the host did in the hours before",
    "neighbours": "what its peers and the rest of the site were doing",
}
_PLAYERS = np.array([*FEATURES, *SURROUNDINGS])
_PLACE = {name: place for place, name in enumerate(_PLAYERS)}


def shapley_values(rule: SoftRule, values: Values) -> dict[str, float]:
    """What each feature adds to `BASE`, with "unknown" as its baseline."""
    facts = Facts(pl.DataFrame([values], schema=dict.fromkeys(rule.features, pl.Float64)))
    added = {name: share.item() for name, share in rule.additions(facts).items()}
    needed = dict.fromkeys(rule.needed, rule.behaviour(facts).item() / len(rule.needed))
    return {name: added.get(name, 0) + needed.get(name, 0) for name in rule.features}


class NetworksGame:
    """The networks' term, as a function of which players keep their real value and which are made ordinary."""

    def __init__(self, networks: Networks, seen: Codes, slot: int) -> None:
        self._networks, self._seen, self._slot = networks, seen, slot
        types = seen[: SLOTS * WIDTH : WIDTH]
        owners = np.where(
            SOURCE_OF_TYPE[types] == SOURCES.index("alerts"), _PLACE["other_alerts"], _PLACE["other_traffic"]
        )
        owners[0] = _PLACE["host_totals"]
        self._owner = np.full(SCENE_BYTES, _PLACE["neighbours"])
        self._owner[: SLOTS * WIDTH + PAST * SUMMARY] = _PLACE["history"]
        self._owner[: SLOTS * WIDTH] = owners.repeat(WIDTH)
        self._owner[slot * WIDTH + 1 : (slot + 1) * WIDTH] = np.arange(len(FEATURES))

        # Without its surroundings, the token stands alone on a host with ordinary totals.
        self._plain = np.zeros_like(seen)
        for own in {0, slot}:
            real, ordinary = seen[own * WIDTH : (own + 1) * WIDTH], networks.cascade.ordinary[types[own]]
            self._plain[own * WIDTH : (own + 1) * WIDTH] = np.where((real > 0) & (ordinary > 0), ordinary, real)
        self._places = np.unique(self._owner[self._plain != seen])
        self.players: list[str] = _PLAYERS[self._places].tolist()

    def __call__(self, coalitions: Array) -> Array:
        """`coalitions` has a column for each of `players`."""
        real = np.zeros((len(coalitions), len(_PLAYERS)), bool)
        real[:, self._places] = coalitions
        scenes = np.where(real[:, self._owner], self._seen, self._plain)
        return self._networks.weights.networks_term(self._networks.cascade.again(scenes, self._slot))

    def shapley_values(self, orders: int) -> tuple[float, dict[str, float]]:
        """The term with no player, and what each adds. Walking each order backwards too is exact for pairs."""
        count = len(self.players)
        turns = np.random.default_rng(0).permuted(np.tile(np.arange(count), (orders, 1)), axis=1)
        turns = np.vstack([turns, count - 1 - turns])
        joined = turns[:, None] < np.arange(count + 1)[:, None]
        terms = self(joined.reshape(len(turns) * (count + 1), count)).reshape(len(turns), -1)
        gains = np.take_along_axis(np.diff(terms), turns, axis=1).mean(axis=0)
        return float(terms[0, 0]), dict(zip(self.players, gains.tolist(), strict=True))
