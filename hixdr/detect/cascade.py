"""Run the networks, each on less than the one before.

The sieve scores every token alone. The screen reads each host's latest windows and passes those worth a closer look.
The hybrid network and the Bayesian network judge the strongest tokens of these. Other tokens keep the sieve's score.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from hixdr.detect.scenes import SCENE_BYTES, Scenes, Stage, Tokens
from hixdr.detect.tokens import LAYOUT, WIDTH, Codes
from hixdr.features.memory import Array, Memory
from hixdr.models.bundle import SHIPPED, load_model

# What the hybrid network can take an attack for.
ATTACKS = (
    *("command and control", "scanning", "a flood", "generated domains", "a DNS tunnel", "data theft"),
    *(
        "password guessing",
        "a web attack",
        "lateral movement",
        "a peer-to-peer bot",
        "spam",
        "an intrusion on the host",
    ),
)
UNKNOWN_ATTACK = "unlike anything known"

_TOKENS_PER_RUN, _WINDOWS_PER_RUN, _SCENES_PER_RUN = 256, 256, 64


@dataclass(frozen=True)
class Verdicts:
    # For each token: `log_odds`, `bayes`, `resembles`, whether it is `novel` to the hybrid network, and its `slot` in
    # a scene, which is 0 if it is in none.
    tokens: pl.DataFrame
    # For each window, whether the screen passed it.
    passed: Array
    _codes: Codes
    _scenes: Codes
    _scene_of: Array

    def seen(self, tokens: Array) -> Codes:
        """What the networks saw of these tokens: a packed scene, or the token alone."""
        packed = np.zeros((len(tokens), SCENE_BYTES), np.uint8)
        packed[:, :WIDTH] = self._codes[tokens]
        scene = self._scene_of[tokens]
        packed[scene >= 0] = self._scenes[scene[scene >= 0]]
        return packed


class Cascade:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._sieve = load_model(folder, "sieve", layout=LAYOUT)
        after_sieve = {"layout": LAYOUT, "sieve": self._sieve.checksum}
        self._screen = load_model(folder, "screen", **after_sieve)
        self._hybrid = load_model(folder, "hybrid", **after_sieve, attacks=list(ATTACKS))
        self._bayes = load_model(folder, "bayes", layout=LAYOUT)
        self.threshold: float = self._screen.facts["threshold"]
        # By type, the median harmless token.
        self.ordinary: Codes = np.array(self._sieve.facts["ordinary"], np.uint8)

    def __call__(self, memory: Memory, tokens: Tokens) -> Verdicts:
        log_odds = self._alone(tokens.codes)
        stage = Stage(memory, tokens, log_odds)
        screened = self._screen.run_evenly("verdict", _WINDOWS_PER_RUN, summaries=stage.recent())
        passed = screened >= self.threshold
        scenes, cast = stage.scenes(np.intersect1d(np.flatnonzero(passed), tokens.window_of))

        judged, attack, novelty = np.moveaxis(
            self._hybrid.run_evenly("verdict", _SCENES_PER_RUN, **scenes._asdict()), -1, 0
        )
        evidence = self._bayes.run_evenly("verdict", _SCENES_PER_RUN, tokens=scenes.tokens)
        attack = np.where(novelty > self._hybrid.facts["novel_from"], len(ATTACKS), attack.astype(int))
        scene, slot = np.nonzero(cast >= 0)
        shown, slot = cast[scene, slot], slot + 1

        def spread(values: Array, default: float) -> Array:
            every = np.full(len(log_odds), default, values.dtype)
            every[shown] = values
            return every

        log_odds[shown] = judged[scene, slot]
        names = pl.Series([*ATTACKS, UNKNOWN_ATTACK, None])
        frame = pl.DataFrame(
            {
                "log_odds": log_odds.astype(float),
                "bayes": spread(evidence[scene, slot], 0).astype(float),
                "resembles": names[np.where(log_odds > 0, spread(attack[scene, slot], -1), -1)],
                "novel": spread(attack[scene, slot], -1) == len(ATTACKS),
                "slot": spread(slot, 0),
            }
        )
        return Verdicts(frame, passed, tokens.codes, scenes.packed(), spread(scene, -1))

    def again(self, seen: Codes, slot: int) -> Array:
        """The log-odds of the token in this slot, for altered copies of what `Verdicts.seen` gave."""
        if slot == 0:
            return self._alone(seen[:, :WIDTH]).astype(float)
        return self.in_scenes(seen, np.full(len(seen), slot))

    def in_scenes(self, seen: Codes, slots: Array) -> Array:
        """What the hybrid network makes of one token of each packed scene."""
        judged = self._hybrid.run_evenly("verdict", _SCENES_PER_RUN, **Scenes.unpack(seen)._asdict())
        return np.asarray(judged[np.arange(len(seen)), slots, 0], float)

    def _alone(self, codes: Codes) -> Array:
        return self._sieve.run_evenly("verdict", _TOKENS_PER_RUN, tokens=codes)
