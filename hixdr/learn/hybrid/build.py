"""Train the cascade and its fusion, and save them into a bundle that already holds the event and text models."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from hixdr.detect.cascade import ATTACKS, Cascade
from hixdr.detect.detector import FUSION, load_weights
from hixdr.detect.rule_files import load_rules
from hixdr.detect.scenes import Scenes
from hixdr.detect.tokens import LAYOUT
from hixdr.detect.weights import weighable
from hixdr.features.memory import Array
from hixdr.learn.export import to_onnx
from hixdr.learn.hybrid import calibration, lessons, training
from hixdr.learn.hybrid.bayes import BayesianNetwork
from hixdr.learn.hybrid.examples import Examiner, Examples, simulate, simulator_over, views
from hixdr.learn.hybrid.lessons import Lessons, predict
from hixdr.learn.hybrid.networks import PRESETS, Hybrid, Screen, Sieve
from hixdr.learn.hybrid.rule_layer import RuleLayer
from hixdr.learn.scenario import Scenario
from hixdr.learn.seed import reseed
from hixdr.models.bundle import load_file, load_model, save_model

# What further training starts from.
PARAMETERS = "parameters.npz"
_VALIDATION_SHARE = 0.2
_LEAST_SITES = 20
_PASSED_SHARE = 0.1
_NOVEL_QUANTILE = 0.999


@dataclass(frozen=True)
class Effort:
    sites: int
    # Of the sieve. The other networks take shares of it.
    steps: int
    rate: float

    def scaled(self, factor: float) -> "Effort":
        return Effort(max(round(self.sites * factor), _LEAST_SITES), round(self.steps * factor), self.rate)


FROM_NOTHING = Effort(sites=900, steps=8000, rate=5e-3)
ADAPTING = Effort(sites=150, steps=800, rate=5e-4)


@dataclass(frozen=True)
class Corpus:
    training: list[Examples]
    validation: list[Examples]


class Parts(nn.Module):
    def __init__(self, preset: str = "hixdr") -> None:
        super().__init__()
        self.sieve, self.screen, self.hybrid = Sieve(), Screen(), Hybrid(PRESETS[preset])
        self.bayes = BayesianNetwork()


def build_detector(scenarios: Sequence[Scenario], bundle: Path, seed: int) -> dict[str, float]:
    return fit(gather(scenarios, bundle, seed, FROM_NOTHING.sites), bundle, seed, FROM_NOTHING)


def gather(scenarios: Sequence[Scenario], bundle: Path, seed: int, sites: int) -> Corpus:
    examiner, simulator = Examiner(bundle), simulator_over(scenarios)
    real = [examiner.real(view) for scenario in scenarios for view in views(scenario)]
    apart = round(sites * _VALIDATION_SHARE)
    simulated = simulate(simulator, examiner, sites - apart, 2 * seed)
    return Corpus([*real, *simulated], list(simulate(simulator, examiner, apart, 2 * seed + 1)))


def load_parts(bundle: Path) -> Parts:
    parts = Parts()
    load_model(bundle, "sieve", layout=LAYOUT)
    with np.load(io.BytesIO(load_file(bundle, PARAMETERS)), allow_pickle=False) as arrays:
        parts.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return parts.eval()


def load_rule_layer(bundle: Path) -> RuleLayer:
    return RuleLayer(weighable(load_rules().values()), load_weights(bundle).learned)


def fit(corpus: Corpus, bundle: Path, seed: int, effort: Effort, start: Parts | None = None) -> dict[str, float]:
    """With a `start`, its networks are trained further, and its fusion and Bayesian network are kept."""
    reseed(seed)
    parts, steps = start or Parts(), effort.steps
    tokens = lessons.token_lessons(corpus.training)
    rules = load_rule_layer(bundle) if start else RuleLayer(weighable(load_rules().values()), {})
    if start is None:
        training.pretrain(parts.sieve, tokens, steps // 25)
        training.train_rules(rules, tokens, steps // 10)
    training.train_sieve(parts.sieve, rules, tokens, steps, effort.rate)

    stages = [lessons.staged(examples, parts.sieve) for examples in corpus.training]
    windows = lessons.window_lessons(corpus.training, stages)
    training.train_screen(parts.screen, windows, steps // 8, 2 * effort.rate)
    threshold = float(np.quantile(predict(parts.screen, *windows[~windows.attacked].inputs), 1 - _PASSED_SHARE))

    def passes(summaries: Array) -> Array:
        return predict(parts.screen, summaries).numpy() >= threshold

    scenes = lessons.scene_lessons(corpus.training, stages, passes)
    if start is None:
        parts.hybrid.sieve.load_state_dict(parts.sieve.state_dict())
        training.place_clusters(parts.hybrid, tokens.drawer(5000)().inputs[0], seed)
        parts.bayes.fit(scenes.inputs[0], scenes.attacked, scenes.weights, seed)
    training.train_hybrid(parts.hybrid, parts.sieve, scenes, steps // 4, effort.rate / 3)

    facts = {"seed": seed, **asdict(effort), "episodes": round(float(tokens.weights.sum()))}
    _save_networks(parts, bundle, threshold, (tokens, windows, scenes), facts)
    # A few sites are too few to fit the fusion again.
    return facts | (checked(corpus.validation, bundle) if start else _save_fusion(rules, bundle, corpus.validation))


def _save_networks(
    parts: Parts, bundle: Path, threshold: float, learned_from: Sequence[Lessons], measured: dict[str, float]
) -> None:
    tokens, windows, scenes = learned_from

    def save(name: str, examples: dict[str, torch.Tensor], **facts: object) -> None:
        few = {input_name: rows[:3] for input_name, rows in examples.items()}
        save_model(bundle, name, to_onnx(getattr(parts, name), few, ["verdict"], {"layout": LAYOUT, **facts}), measured)

    shown = dict(zip(Scenes._fields, scenes.inputs, strict=True))
    drawn = scenes.drawer(5000)()
    novelty = predict(parts.hybrid, *drawn.inputs)[..., 2][drawn.attacked]
    save("sieve", {"tokens": shown["tokens"][:, 1]}, ordinary=lessons.ordinary(tokens))
    sieve = load_model(bundle, "sieve").checksum
    save("screen", {"summaries": windows.inputs[0]}, sieve=sieve, threshold=threshold)
    save("hybrid", shown, sieve=sieve, attacks=ATTACKS, novel_from=float(novelty.quantile(_NOVEL_QUANTILE)))
    save("bayes", {"tokens": shown["tokens"]})
    save_parts(parts, bundle, measured)


def save_parts(parts: Parts, bundle: Path, measured: Mapping[str, object]) -> None:
    stored = io.BytesIO()
    np.savez_compressed(stored, allow_pickle=False, **{name: part.numpy() for name, part in parts.state_dict().items()})
    save_model(bundle, PARAMETERS, stored.getvalue(), measured)


def _save_fusion(rules: RuleLayer, bundle: Path, validation: Sequence[Examples]) -> dict[str, float]:
    rows = calibration.opinions(validation, Cascade(bundle), rules)
    weights = calibration.calibrate(rows, _site_days(validation), rules)
    measured = calibration.outcome(rows, weights, _site_days(validation))
    save_model(bundle, FUSION, json.dumps(asdict(weights)).encode(), measured)
    return measured


def checked(validation: Sequence[Examples], bundle: Path) -> dict[str, float]:
    """What a finished bundle makes of these sites."""
    rows = calibration.opinions(validation, Cascade(bundle), load_rule_layer(bundle))
    return calibration.outcome(rows, load_weights(bundle), _site_days(validation))


def _site_days(examples: Sequence[Examples]) -> float:
    return sum(days for run in examples for days in run.days)
