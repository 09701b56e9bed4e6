"""Arrange tokens into what the networks see of one host in one window.

A window's summary holds the strongest token of each subject. The screen reads a host's latest summaries. The hybrid
network reads a scene: the window's strongest tokens, the earlier summaries, and those of the host's neighbours.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from hixdr.detect.tokens import COLUMN, SOURCE_OF_TYPE, STEPS, SUBJECTS, TYPES, WIDTH, Codes
from hixdr.features.clock import DAY, QUARTER
from hixdr.features.memory import Array, Index, Memory, changes

# The first slot holds the host's own token.
SLOTS = 7
PAST = 7
# Two protected peers, and the mean of all other hosts.
NEIGHBOURS = 3
MOST_LOG_ODDS = 12.0

_HOST_FEATURES = ("deviation", "peers", "alerts")
# The subjects but the host, its features, and the summary's age.
SUMMARY = len(SUBJECTS) - 1 + len(_HOST_FEATURES) + 1
SCENE_BYTES = SLOTS * WIDTH + (PAST + NEIGHBOURS) * SUMMARY
_SUBJECT_OF_TYPE = np.array([0, *(SUBJECTS.index(subject) for subject, _ in TYPES)])
_LOOK_BACK = DAY


@dataclass(frozen=True)
class Tokens:
    """The tokens of a batch, and the windows of its hosts."""

    codes: Codes
    # For each token: `host`, `window`, and `neighbour`, which is its peer if that is a protected host.
    places: pl.DataFrame
    # Sorted by `key`, which is the host, and `window`.
    windows: pl.DataFrame
    host_codes: Codes

    @cached_property
    def window_of(self) -> Array:
        """Each token's row of `windows`."""
        return Index(self.windows).before(self.places["host"].to_numpy(), self.places["window"].to_numpy())


class Scenes(NamedTuple):
    tokens: Codes
    past: Codes
    neighbours: Codes

    def packed(self) -> Codes:
        return np.hstack([part.reshape(len(part), part.shape[1] * part.shape[2]) for part in self])

    @classmethod
    def unpack(cls, packed: Codes) -> "Scenes":
        tokens, summaries = np.split(packed, [SLOTS * WIDTH], axis=1)
        past, neighbours = np.split(summaries.reshape(-1, PAST + NEIGHBOURS, SUMMARY), [PAST], axis=1)
        return cls(tokens.reshape(-1, SLOTS, WIDTH), past, neighbours)


def token_in(seen: Codes, slot: int) -> Codes:
    """Of a packed scene."""
    return seen[slot * WIDTH : (slot + 1) * WIDTH]


class Stage:
    def __init__(self, memory: Memory, tokens: Tokens, log_odds: Array) -> None:
        """`log_odds` are those of each token alone."""
        self._tokens, self._log_odds = tokens, log_odds
        self._keys, self._windows = (tokens.windows[name].to_numpy() for name in ("key", "window"))
        self._now = np.zeros((len(self._keys), SUMMARY), np.uint8)
        strength = ((log_odds / MOST_LOG_ODDS).clip(-1, 1) + 1) * (STEPS / 2) + 1
        np.maximum.at(self._now, (tokens.window_of, _SUBJECT_OF_TYPE[tokens.codes[:, 0]]), strength.astype(np.uint8))
        self._now[:, -1 - len(_HOST_FEATURES) : -1] = tokens.host_codes[:, [COLUMN[name] for name in _HOST_FEATURES]]

        added = tokens.windows.select("key", "window", expires=pl.col("window") + _LOOK_BACK, summary=self._now)
        self._site = memory.of_site(added)
        known = memory.with_earlier("summaries", self._site).sort("key", maintain_order=True)
        memory.tables["summaries"] = known.filter(pl.col("key").ne_missing(pl.col("key").shift(-PAST)))
        self._index = Index(known)
        self._known = {name: known[name].to_numpy() for name in ("key", "window", "summary")}

    def recent(self) -> Codes:
        """For each window, its host's latest summaries, ending with its own."""
        return self._latest(self._keys, self._windows, PAST + 1)

    def scenes(self, chosen: Array) -> tuple[Scenes, Array]:
        """The scenes of the `chosen` windows, and the token in each slot after the first, or -1."""
        tokens = self._tokens
        cast = self._cast(chosen)
        shown = np.concatenate([tokens.host_codes[chosen, None], tokens.codes[cast] * (cast >= 0)[..., None]], axis=1)
        keys, windows = self._keys[chosen], self._windows[chosen]

        peers = tokens.places["neighbour"].fill_null(0).to_numpy()[cast] * (cast >= 0)
        peers = np.take_along_axis(peers, np.argsort(peers == 0, axis=1, kind="stable"), axis=1)
        near = [self._latest(peers[:, place], windows, 1) for place in range(NEIGHBOURS - 1)]
        neighbours = np.concatenate([*near, self._others(chosen)[:, None]], axis=1)
        return Scenes(shown, self._latest(keys, windows, PAST + 1)[:, :-1], neighbours), cast

    def _latest(self, keys: Array, windows: Array, count: int) -> Codes:
        places = self._index.before(keys, windows + 1)[:, None] + np.arange(-count, 0)
        found = {name: column[places.clip(0)] for name, column in self._known.items()}
        age = windows[:, None] - found["window"]
        valid = (places >= 0) & (found["key"] == keys[:, None]) & (age <= _LOOK_BACK)
        found["summary"][..., -1] = 1 + np.sqrt(age.clip(0, _LOOK_BACK) // QUARTER / (_LOOK_BACK // QUARTER)) * STEPS
        return np.asarray(found["summary"] * valid[..., None])

    def _others(self, chosen: Array) -> Codes:
        windows, moment, hosts = np.unique(self._site["window"].to_numpy(), return_inverse=True, return_counts=True)
        totals = np.column_stack([np.bincount(moment, column) for column in self._site["summary"].to_numpy().T])
        own = np.searchsorted(windows, self._windows[chosen])
        others = hosts[own, None] - 1
        means = np.ceil((totals[own] - self._now[chosen]) / others.clip(1)).astype(np.uint8)
        means[:, -1] = others[:, 0] > 0
        return np.asarray(means)

    def _cast(self, chosen: Array) -> Array:
        """The strongest tokens. Each source's strongest has a slot, so that much traffic cannot crowd out an alert."""
        scene_of = np.full(len(self._keys), -1)
        scene_of[chosen] = np.arange(len(chosen))
        scene = scene_of[self._tokens.window_of]
        tokens = np.flatnonzero(scene >= 0)
        tokens = tokens[np.argsort(-self._log_odds[tokens], kind="stable")]
        source = SOURCE_OF_TYPE[self._tokens.codes[tokens, 0]]
        follows = np.ones(len(tokens), bool)
        follows[np.unique(scene[tokens] * SOURCE_OF_TYPE[0] + source, return_index=True)[1]] = False
        tokens = tokens[np.lexsort((follows, scene[tokens]))]
        place = np.arange(len(tokens))
        slot = place - np.maximum.accumulate(place * changes(scene[tokens]))
        cast = np.full((len(chosen), SLOTS - 1), -1)
        fits = slot < SLOTS - 1
        cast[scene[tokens[fits]], slot[fits]] = tokens[fits]
        return cast
