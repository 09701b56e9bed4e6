"""What the screen passes of a scenario, and which of its attacks survive an attacker who knows every weight."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import torch

from hixdr.detect.cascade import Cascade
from hixdr.detect.detector import load_weights
from hixdr.detect.tokens import STEPS
from hixdr.features.memory import Memory
from hixdr.learn.hybrid import calibration, lessons
from hixdr.learn.hybrid.build import load_parts, load_rule_layer
from hixdr.learn.hybrid.examples import Examiner, Examples
from hixdr.learn.hybrid.losses import evasive
from hixdr.learn.hybrid.networks import Shown
from hixdr.learn.scenario import Scenario

# On the tokens' logarithmic scale, 0.05 lets counts change 1.8 times and bytes 3.5 times.
EPSILONS = (0.03, 0.05)
PGD_STEPS = 20


def probe(scenario: Scenario, bundle: Path) -> Counter[str]:
    examples, cascade = Examiner(bundle).real(scenario), Cascade(bundle)
    passed = cascade(Memory({}), examples.tokens).passed
    attacked, _ = lessons.window_labels(examples)
    counts = Counter(
        {
            "windows": len(passed),
            "windows passed": int(passed.sum()),
            "attacked windows": int(attacked.sum()),
            "attacked windows passed": int(passed[attacked].sum()),
        }
    )
    if attacked.any():
        found = found_attacks(examples, bundle)
        counts["attacks found by one finding"] = len(found)
        for epsilon in EPSILONS:
            counts[f"under PGD at {epsilon}"] = len(found & found_attacks(evaded(examples, bundle, epsilon), bundle))
    return counts


def found_attacks(examples: Examples, bundle: Path) -> set[int]:
    rows = calibration.opinions([examples], Cascade(bundle), load_rule_layer(bundle))
    return set(rows.filter(calibration.fused(rows, load_weights(bundle)) >= 0)["attack"].drop_nulls())


def evaded(examples: Examples, bundle: Path, epsilon: float) -> Examples:
    """Every token of an attack is moved against the rules, the sieve and the hybrid network at once."""
    parts, rules, tokens = load_parts(bundle), load_rule_layer(bundle), examples.tokens
    attacked = examples.labels.select(pl.col("attack").is_not_null()).to_series().to_numpy()
    codes = torch.from_numpy(tokens.codes.copy())

    def coded(shown: Shown) -> torch.Tensor:
        return ((shown.values * STEPS + 1).round() * shown.known).to(torch.uint8)

    def alone(shown: Shown) -> torch.Tensor:
        return rules(shown) + parts.sieve.judge(shown)

    codes[:, 1:] = coded(evasive(alone, Shown.of(codes), torch.tensor(attacked), epsilon, PGD_STEPS))
    scenes, cast = lessons.staged(examples, parts.sieve).scenes(np.unique(tokens.window_of[attacked]))
    shown, past, neighbours = map(torch.from_numpy, scenes)
    targets = torch.from_numpy(np.pad((cast >= 0) & attacked[cast], ((0, 0), (1, 0))))

    def in_scene(shown: Shown) -> torch.Tensor:
        return rules(shown) + parts.hybrid.judge(shown, past, neighbours).log_odds

    moved = coded(evasive(in_scene, Shown.of(shown), targets, epsilon, PGD_STEPS))
    codes[cast[targets[:, 1:].numpy()], 1:] = moved[targets]
    return replace(examples, tokens=replace(tokens, codes=codes.numpy()))
