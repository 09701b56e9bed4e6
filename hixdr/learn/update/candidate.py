"""Train a candidate from a state's verdicts, and put it on trial."""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from hixdr.detect.detector import FUSION, Networks, load_networks
from hixdr.detect.scenes import SCENE_BYTES, Scenes
from hixdr.detect.severity import SEVERITIES
from hixdr.errors import HixdrError
from hixdr.features.memory import Array
from hixdr.learn.export import to_onnx
from hixdr.learn.hybrid.build import load_parts, save_parts
from hixdr.learn.seed import reseed
from hixdr.learn.update.known import HARMLESS, Cases, grafted, load_known
from hixdr.learn.update.training import Recipe, teach
from hixdr.models.bundle import copy_bundle, load_model, save_model
from hixdr.store import examples, samples, versions
from hixdr.store.database import Store
from hixdr.store.examples import Example
from hixdr.store.samples import Sample

# The shipped networks cannot outvote a rule that is sure. With verdicts behind them they may, down to `low`.
_LEAST_LOG_ODDS = -14.0


def update(store: Store, who: str, recipe: Recipe) -> versions.Version:
    with tempfile.TemporaryDirectory(prefix=".candidate-", dir=store.folder) as place:
        draft = Path(place, "draft")
        return versions.add(store, draft, train(store, draft, recipe, seed=1), who)


def train(store: Store, draft: Path, recipe: Recipe, seed: int) -> versions.Trial:
    """Save a bundle into `draft`."""
    judged = examples.listed(store, "slot > 0")
    if not judged:
        raise HixdrError("There is nothing to learn from yet. `hixdr feedback` gives a verdict on an incident.")
    base, (replayed, tried) = versions.folder_of(store, 0), load_known()
    taught = _cases(judged, [number if one.attack else HARMLESS for number, one in enumerate(judged)])
    # The findings of one incident are much alike, and are one person's one opinion.
    sizes = Counter(one.verdict for one in judged)
    worth = np.array([sizes[one.verdict] ** -0.5 for one in judged])
    # Nobody has vouched for these, so they are only kept from rising. An attacker cannot make them teach anything.
    plain = samples.select(store, "NOT doubtful")
    kept = Cases.joined([replayed, grafted(replayed, taught, seed), _cases(plain, [HARMLESS] * len(plain))])
    tried = Cases.joined([tried, grafted(tried, taught, seed)])

    reseed(seed)
    parts, before = load_parts(base), load_networks(base)
    fusion = replace(before.weights, least=_LEAST_LOG_ODDS)
    teach(parts.hybrid, fusion, taught, worth, kept, recipe)
    copy_bundle(base, draft)
    few = dict(zip(Scenes._fields, map(torch.from_numpy, Scenes.unpack(tried.scenes[:3])), strict=True))
    how = {"seed": seed, "examples": len(taught), **vars(recipe)}
    save_model(draft, "hybrid", to_onnx(parts.hybrid, few, ["verdict"], load_model(base, "hybrid").facts), how)
    save_model(draft, FUSION, json.dumps(asdict(fusion)).encode(), how)
    save_parts(parts, draft, how)
    return _trial(before, load_networks(draft), tried, taught)


def _trial(before: Networks, after: Networks, known: Cases, taught: Cases) -> versions.Trial:
    """By the exported files, as the engine will run them."""

    def outcome(cases: Cases) -> tuple[int, tuple[int, int], int, tuple[int, int]]:
        old, new = (_reported(networks, cases) for networks in (before, after))
        found = (len(set(cases.attacks[cases.attacked & old])), len(set(cases.attacks[cases.attacked & new])))
        false = (int((~cases.attacked & old).sum()), int((~cases.attacked & new).sum()))
        return len(set(cases.attacks[cases.attacked])), found, int((~cases.attacked).sum()), false

    return versions.Trial(*outcome(known), *outcome(taught))


def _reported(networks: Networks, cases: Cases) -> Array:
    term = networks.weights.networks_term(networks.cascade.in_scenes(cases.scenes, cases.slots))
    return np.asarray(cases.apart + term >= SEVERITIES["medium"])


def _cases(seen: Sequence[Example] | Sequence[Sample], attacks: Sequence[int]) -> Cases:
    scenes = np.array([one.scene for one in seen], np.uint8).reshape(-1, SCENE_BYTES)
    slots, apart = np.array([one.slot for one in seen], int), np.array([one.apart for one in seen], float)
    return Cases(scenes, slots, apart, np.array(attacks, int))
