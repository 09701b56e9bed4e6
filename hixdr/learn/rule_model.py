"""Train the autoencoder that finds unusual rules.

Rules and their embeddings in, the `rules` model out. An autoencoder that only copies also copies a level or a class
that does not belong, so this one learns to put back fields that were exchanged with another rule's.
"""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

import polars as pl
import torch
from torch import Tensor

from hixdr.learn.autoencoder import Autoencoder, train
from hixdr.learn.export import to_onnx
from hixdr.learn.families import TRAINING, VALIDATION, evened, with_families
from hixdr.learn.pgd import Attacker
from hixdr.learn.seed import reseed
from hixdr.learn.threshold import FALSE_RATE, evt_threshold, gmm_threshold
from hixdr.models.bundle import save_model
from hixdr.models.network import Floats, Network
from hixdr.rulesets.meaning import SmallEncoder
from hixdr.rulesets.rule_features import LABELLED, SOURCES, Layout
from hixdr.rulesets.unusual import RuleModel

HIDDEN, LATENT = 256, 128
_EXCHANGE_RATE = 0.1
# One number against a hundred of the description's would never be heard.
_LEVEL_WEIGHT = 8
_LEAST_CALIBRATION_RULES = 100
_EPOCHS_ON_THE_SPOT = 12


def attacker_of(layout: Layout) -> Attacker:
    columns = layout.columns
    return Attacker(columns["level"], columns["description"], slice(columns[LABELLED[0]].start, layout.width))


def fit_autoencoder(
    layout: Layout, rows: Tensor, validation: Tensor, epochs: int, hardened: bool = True
) -> Autoencoder:
    weights = torch.ones(layout.width)
    weights[layout.columns["level"]] = _LEVEL_WEIGHT
    model = Autoencoder(weights, HIDDEN, LATENT)
    attacker = attacker_of(layout) if hardened else None
    train(model, _balanced(layout, rows), _balanced(layout, validation), epochs, attacker, partial(_exchanged, layout))
    return model


def _sources(layout: Layout, rows: Tensor) -> Tensor:
    return rows[:, layout.columns["source"].start].long()


def _balanced(layout: Layout, rows: Tensor) -> Tensor:
    """Repeat the rules of a small source, which would otherwise all look unusual."""
    sources = _sources(layout, rows)
    counts = sources.bincount()
    return rows.repeat_interleave((counts.max() / counts[sources]).sqrt().round().long(), dim=0)


def _exchanged(layout: Layout, rows: Tensor) -> Tensor:
    disturbed = rows.clone()
    for source in range(len(SOURCES)):
        (own,) = torch.where(_sources(layout, rows) == source)
        for field in ("level", *LABELLED):
            chosen, columns = own[torch.rand(len(own)) < _EXCHANGE_RATE], layout.columns[field]
            disturbed[chosen, columns] = rows[own[torch.randperm(len(own))[: len(chosen)]], columns]
    return disturbed


def train_rule_model(rules: pl.DataFrame, embeddings: Floats, epochs: int, facts: Mapping[str, object]) -> bytes:
    rules = evened(with_families(rules).with_row_index("row"))
    layout = Layout.of(rules, embeddings[rules["row"]])
    rows, validation = (
        torch.from_numpy(layout.rows(part, embeddings[part["row"]]))
        for part in (rules.filter(~VALIDATION), rules.filter(VALIDATION))
    )
    model = fit_autoencoder(layout, rows, validation, epochs)

    errors, thresholds = model.error(validation).detach().numpy(), {}
    for number, source in enumerate(SOURCES):
        own = errors[_sources(layout, validation).numpy() == number]
        own = own if len(own) >= _LEAST_CALIBRATION_RULES else errors
        # A rule is unusual when both methods say so.
        thresholds[source] = max(evt_threshold(own, FALSE_RATE), gmm_threshold(own, FALSE_RATE))
    facts = {"layout": asdict(layout), "thresholds": thresholds, **facts}
    return to_onnx(model, {"rows": rows[:2].clone()}, ["error", "rebuilt"], facts)


def learn_rules(rules: pl.DataFrame, embeddings: Floats) -> RuleModel:
    """A model for an encoder that has no shipped one, trained on the rules that it is about to judge."""
    reseed(0)
    return RuleModel(Network(train_rule_model(rules, embeddings, _EPOCHS_ON_THE_SPOT, {})))


def build_rule_model(rules: pl.DataFrame, output: Path, seed: int = 1, epochs: int = 20) -> dict[str, object]:
    """The bundle `output` already holds the encoder."""
    reseed(seed)
    encoder, rules = SmallEncoder(output), rules.filter(TRAINING)
    embeddings = encoder.embed(rules["description"].to_list())
    content = train_rule_model(rules, embeddings, epochs, {"encoder": encoder.network.checksum})
    facts: dict[str, object] = {"seed": seed, "rules": len(rules)}
    save_model(output, "rules", content, facts)
    return facts
