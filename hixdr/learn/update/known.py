"""A fixed set of simulated attacks and harmless behaviours, as the hybrid network sees them.

An update replays one half, so as not to forget it. The other half, from other sites, is the trial that it must pass.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import polars as pl

from hixdr.detect.cascade import Cascade
from hixdr.detect.detector import load_weights
from hixdr.detect.tokens import COLUMN, LAYOUT, WIDTH, Codes
from hixdr.errors import HixdrError
from hixdr.features.hosts import SETTING
from hixdr.features.memory import Array, Memory
from hixdr.learn.hybrid import calibration
from hixdr.learn.hybrid.build import load_rule_layer
from hixdr.learn.hybrid.examples import Examiner, Examples, simulate, simulator_over
from hixdr.learn.scenario import Scenario
from hixdr.models.bundle import SHIPPED

# Beside the shipped models, and no part of their bundle: every bundle meets the same trial.
KNOWN = SHIPPED / "known.npz"
HARMLESS = -1

_SITES, _SEED = 700, 7000
_PER_ATTACK = 2
# Harmless behaviours are kept from these log-odds up, and one in so many of the rest.
_NEAR, _ONE_IN = -4.0, 60
_OF_THE_SITE = [COLUMN[name] for name in (*SETTING, "watched_hours", "alone_among")]
# Added to an attack's number, so that its graft counts as another.
_GRAFTED = 1 << 56


@dataclass(frozen=True)
class Cases:
    """One token of a packed scene each."""

    scenes: Codes
    slots: Array
    # What all but the networks add up to.
    apart: Array
    # A number that the cases of one attack share, or `HARMLESS`.
    attacks: Array

    def __getitem__(self, rows: Array) -> "Cases":
        return Cases(*(column[rows] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def attacked(self) -> Array:
        return np.asarray(self.attacks != HARMLESS)

    @property
    def places(self) -> Array:
        """Where each one's token lies in its scene."""
        return np.asarray(self.slots[:, None] * WIDTH + np.arange(WIDTH))

    @property
    def tokens(self) -> Codes:
        return np.take_along_axis(self.scenes, self.places, axis=1)

    @classmethod
    def joined(cls, parts: Sequence["Cases"]) -> "Cases":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def load_known() -> tuple[Cases, Cases]:
    """The half to replay, and the half for the trial."""
    with np.load(KNOWN, allow_pickle=False) as stored:
        if json.loads(stored["layout"].item()) != LAYOUT:
            raise HixdrError(f"{KNOWN}: was made for other features than this hixdr uses. Install hixdr again.")
        cases = Cases(stored["scenes"].T.copy(), *(stored[name] for name in ("slots", "apart", "attacks")))
        return cases[~stored["tried"]], cases[stored["tried"]]


def grafted(known: Cases, site: Cases, seed: int) -> Cases:
    """Known attacks as they would look at the site: each takes the place of a token of its type in one of its scenes.

    Without these, the easiest way to meet a verdict is to learn that nothing at this site is an attack.
    """
    rng, types = np.random.default_rng(seed), site.tokens[:, 0]
    firsts = np.unique(known.attacks, return_index=True)[1]
    attacks = known[firsts[known.attacked[firsts] & np.isin(known.tokens[firsts, 0], types)]]
    hosts = site[np.array([rng.choice(np.flatnonzero(types == own)) for own in attacks.tokens[:, 0]], int)]
    tokens = attacks.tokens
    tokens[:, _OF_THE_SITE] = hosts.tokens[:, _OF_THE_SITE]
    np.put_along_axis(hosts.scenes, hosts.places, tokens, axis=1)
    return Cases(hosts.scenes, hosts.slots, attacks.apart, attacks.attacks + _GRAFTED)


def build_known(scenarios: Sequence[Scenario], bundle: Path, seed: int) -> dict[str, int]:
    runs = simulate(simulator_over(scenarios), Examiner(bundle), _SITES, _SEED + seed)
    parts = [cases_of(examples, bundle, run) for run, examples in enumerate(runs)]
    cases, tried = Cases.joined(parts), np.arange(len(parts)).repeat(list(map(len, parts))) % 2 == 1
    # Feature by feature, it packs to half the size.
    columns = vars(cases) | {"scenes": np.ascontiguousarray(cases.scenes.T)}
    np.savez_compressed(bundle / KNOWN.name, allow_pickle=False, layout=json.dumps(LAYOUT), tried=tried, **columns)
    return {"attacks": len(set(cases.attacks)) - 1, "harmless": int((~cases.attacked).sum())}


def cases_of(examples: Examples, bundle: Path, run: int) -> Cases:
    """The strongest tokens of each attack, and the strongest one of some harmless behaviours."""
    cascade, weights = Cascade(bundle), load_weights(bundle)
    verdicts, sure = cascade(Memory({}), examples.tokens), np.flatnonzero(examples.labels["weight"] > 0)
    rows = calibration.opinions([examples], cascade, load_rule_layer(bundle))
    rows = rows.with_columns(log_odds=calibration.fused(rows, weights), token=sure, slot=verdicts.tokens["slot"][sure])
    rows = rows.with_columns(apart=pl.col("log_odds") - weights.networks_term(rows["networks"].to_numpy()))
    rows = rows.filter(pl.col("slot") > 0).sort("log_odds", descending=True, maintain_order=True)
    is_telling = (pl.col("log_odds") >= _NEAR) | (pl.col("episode") // 7 % _ONE_IN == 0)
    rows = rows.filter(
        pl.when(pl.col("attack").is_null())
        .then(pl.col("episode").is_first_distinct() & is_telling)
        .otherwise(pl.int_range(pl.len()).over("attack") < _PER_ATTACK)
    )
    attacks = (rows["attack"] + (run << 32)).fill_null(HARMLESS).to_numpy()
    return Cases(verdicts.seen(rows["token"].to_numpy()), rows["slot"].to_numpy(), rows["apart"].to_numpy(), attacks)
