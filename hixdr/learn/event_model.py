"""Train the autoencoder that scores every event.

Labelled scenarios in, the `events` model out. A threshold read from the sites that a model was trained on flags many
times too much at a new one, so thresholds come from models that were each trained without some of the sites.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hixdr.detect.autoencoder import FEATURES, MODEL
from hixdr.errors import HixdrError
from hixdr.features.event import CATEGORIES, FAMILIES, NUMBERS, PLIABLE, EventFeatures
from hixdr.features.memory import Array
from hixdr.learn.autoencoder import Autoencoder, train
from hixdr.learn.corpus import event_features
from hixdr.learn.export import to_onnx
from hixdr.learn.pgd import Attacker
from hixdr.learn.scenario import load_scenario
from hixdr.learn.seed import reseed
from hixdr.learn.threshold import FALSE_RATE, evt_threshold
from hixdr.models.bundle import save_model

_HIDDEN, _LATENT = 32, 8
_ATTACKER = Attacker(numbers=slice(0, len(PLIABLE)))
# From each scenario and family, so that one talkative capture does not define what is ordinary.
_MOST_ROWS = 3000
_LEAST_TAIL_ROWS = 100
_FOLDS = 5


class EventScorer(nn.Module):
    """The autoencoder behind the two arrays of `EventFeatures`."""

    def __init__(self, autoencoder: Autoencoder) -> None:
        super().__init__()
        self.autoencoder = autoencoder

    def forward(self, numbers: Tensor, categories: Tensor) -> Tensor:
        return self.autoencoder.error(_widened(numbers, categories))


def build_event_model(scenarios: Sequence[Path], output: Path, seed: int = 1, epochs: int = 20) -> dict[str, object]:
    """Train on folders with `logs/` and `truth.json`, save into the bundle `output`, and return what was measured."""
    reseed(seed)
    read = [event_features(load_scenario(folder)) for folder in scenarios]
    sites = [_sample(features, benign) for features, benign, _ in read if benign.any()]
    attacks = [_sample(features, attack) for features, _, attack in read if attack.any()]
    if sum(len(site) >= _LEAST_TAIL_ROWS for site in sites) < 2:
        raise HixdrError(f"Training needs two scenarios or more with at least {_LEAST_TAIL_ROWS} benign events each.")

    unseen = _errors_when_left_out(sites, epochs)
    thresholds = _thresholds(sites, unseen)
    model = _fit(sites, epochs)

    def flagged(rows: Tensor, errors: Tensor) -> Tensor:
        return errors > thresholds[_families(rows)]

    false_rates = [flagged(site, errors).float().mean() for site, errors in zip(sites, unseen, strict=True)]
    measured: dict[str, object] = {
        "seed": seed,
        "benign_sites": len(sites),
        "benign_rows": sum(map(len, sites)),
        "flagged_at_each_site_when_left_out": sorted(round(float(rate), 4) for rate in false_rates),
    }
    if attacks:
        rows = torch.cat(attacks)
        caught = rows[flagged(rows, model.error(rows))]
        measured |= {"attack_rows": len(rows), "attacks_flagged": round(len(caught) / len(rows), 4)}
        for epsilon in (0.01, 0.05):
            escaped = ~flagged(caught, model.error(_ATTACKER.evade(model.error, caught, epsilon)))
            measured[f"hidden_by_pgd_at_{epsilon}"] = round(int(escaped.sum()) / max(len(caught), 1), 4)

    examples = {"numbers": torch.zeros(2, len(NUMBERS)), "categories": torch.zeros(2, len(CATEGORIES)).int()}
    facts = {"features": FEATURES, "thresholds": dict(zip(FAMILIES, thresholds.tolist(), strict=True))}
    save_model(output, MODEL, to_onnx(EventScorer(model), examples, ["error"], facts), measured)
    return measured


def _widened(numbers: Tensor, categories: Tensor) -> Tensor:
    sizes = enumerate(CATEGORIES.values())
    one_hots = [nn.functional.embedding(categories[:, column], torch.eye(size)) for column, size in sizes]
    return torch.cat([numbers, *one_hots], dim=1)


def _families(rows: Tensor) -> Tensor:
    return rows[:, len(NUMBERS) : len(NUMBERS) + len(FAMILIES)].argmax(dim=1)


def _sample(features: EventFeatures, wanted: Array) -> Tensor:
    places = [np.flatnonzero(wanted & (features.families == family)) for family in range(len(FAMILIES))]
    chosen = np.concatenate([own[torch.randperm(len(own))[:_MOST_ROWS].numpy()] for own in places])
    return _widened(torch.from_numpy(features.numbers[chosen]), torch.from_numpy(features.categories[chosen]))


def _fit(sites: Sequence[Tensor], epochs: int) -> Autoencoder:
    rows = torch.cat(list(sites))
    validation, rows = rows[torch.randperm(len(rows))].tensor_split([len(rows) // 10 + 1])
    model = Autoencoder(torch.ones(rows.shape[1]), _HIDDEN, _LATENT)
    train(model, rows, validation, epochs, _ATTACKER)
    return model


def _errors_when_left_out(sites: Sequence[Tensor], epochs: int) -> list[Tensor]:
    folds = min(_FOLDS, len(sites))
    models = [_fit([s for number, s in enumerate(sites) if number % folds != fold], epochs) for fold in range(folds)]
    return [models[number % folds].error(site).detach() for number, site in enumerate(sites)]


def _thresholds(sites: Sequence[Tensor], errors: Sequence[Tensor]) -> Tensor:
    """For each family, the threshold of the median site. A family that no site has enough of gets the common one."""

    def limits(parts: Sequence[Tensor]) -> list[float]:
        return [evt_threshold(part.numpy(), FALSE_RATE) for part in parts if len(part) >= _LEAST_TAIL_ROWS]

    pairs = list(zip(sites, errors, strict=True))
    by_family = [limits([own[_families(site) == family] for site, own in pairs]) for family in range(len(FAMILIES))]
    # Uniform rows, such as one site's few kinds of alert, have no tail, so no family goes below the common threshold.
    common = np.median(limits(errors))
    return torch.tensor([max(np.median(own or common), common) for own in by_family]).float()
