"""Build the model bundle from a folder of scenarios: `python -m hixdr.learn SCENARIOS OUTPUT`."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch

from hixdr.features.event import CATEGORIES, FAMILIES, NUMBERS, PLIABLE
from hixdr.learn.autoencoder import Autoencoder, evade, train
from hixdr.learn.corpus import read_scenario
from hixdr.learn.export import to_onnx
from hixdr.learn.threshold import evt_threshold
from hixdr.models import Manifest, save_bundle

_FALSE_RATE = 0.01
# From each scenario and family, so that one talkative capture does not define what is ordinary.
_MOST_ROWS = 5000
_LEAST_TAIL_ROWS = 200


def build(scenarios: Path, output: Path, seed: int, epochs: int) -> Manifest:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    random = np.random.default_rng(seed)
    model = Autoencoder(len(NUMBERS), list(CATEGORIES.values()))

    benign_parts, attack_parts = [], []
    for truth in sorted(scenarios.glob("*/truth.json")):
        features, is_benign, is_attack = read_scenario(truth.parent)
        rows = model.widen(torch.from_numpy(features.numbers), torch.from_numpy(features.categories))
        for family in range(len(FAMILIES)):
            for parts, labelled in ((benign_parts, is_benign), (attack_parts, is_attack)):
                parts.append(
                    rows[random.permutation(np.flatnonzero(labelled & (features.families == family)))[:_MOST_ROWS]]
                )
    benign, attacks = torch.cat(benign_parts), torch.cat(attack_parts)
    fit, validation, test = benign[torch.randperm(len(benign))].tensor_split(
        [len(benign) * 7 // 10, len(benign) * 9 // 10]
    )
    train(model, fit, validation, len(PLIABLE), epochs)

    def family_of(rows: torch.Tensor) -> torch.Tensor:
        return rows[:, len(NUMBERS) : len(NUMBERS) + len(FAMILIES)].argmax(dim=1)

    errors = model.error(validation, validation).detach().numpy().astype(float)
    thresholds = {}
    for number, family in enumerate(FAMILIES):
        own = errors[family_of(validation).numpy() == number]
        # A family of few, uniform rows has no tail to speak of, so none gets a threshold below the common one.
        thresholds[family] = evt_threshold(own if len(own) >= _LEAST_TAIL_ROWS else errors, _FALSE_RATE)

    def flagged(rows: torch.Tensor) -> float:
        limits = torch.tensor(list(thresholds.values()))[family_of(rows)]
        return round(float((model.error(rows, rows) > limits).sum()) / max(len(rows), 1), 4)

    measured = {
        "seed": seed,
        "benign_rows": len(benign),
        "attack_rows": len(attacks),
        "benign_flagged": flagged(test),
        "attacks_flagged": flagged(attacks),
        "attacks_flagged_under_pgd": {
            str(epsilon): flagged(evade(model, attacks, len(PLIABLE), epsilon, epsilon / 5)) for epsilon in (0.01, 0.05)
        },
    }
    examples = {
        "numbers": torch.zeros(2, len(NUMBERS)),
        "categories": torch.zeros(2, len(CATEGORIES), dtype=torch.int32),
    }
    manifest = Manifest(list(NUMBERS), CATEGORIES, thresholds, measured)
    save_bundle(output, manifest, to_onnx(model, examples, "error"))
    return manifest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", type=Path, help="folders with logs/ and truth.json")
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=50)
    arguments = parser.parse_args()
    if not any(arguments.scenarios.glob("*/truth.json")):
        parser.error(f"{arguments.scenarios} holds no scenario with a truth.json")
    print(json.dumps(build(**vars(arguments)).training, indent=1))
