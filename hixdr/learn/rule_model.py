"""Train the autoencoder that finds unusual rules.

Rules and their embeddings in, the `rules` model out. Nobody has labelled faulty rules, so the network learns from sound
ones that were tampered with: a field exchanged with another rule's, a label flipped, an embedding shaken.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from hixdr.learn.autoencoder import train
from hixdr.learn.export import to_onnx
from hixdr.learn.families import PREFIX, TRAINING, VALIDATION, evened
from hixdr.learn.pgd import Attacker
from hixdr.learn.rule_network import RuleNetwork
from hixdr.learn.seed import reseed
from hixdr.learn.threshold import FALSE_RATE, evt_threshold, gmm_threshold
from hixdr.models.bundle import save_model
from hixdr.models.network import Floats
from hixdr.rulesets.meaning import Encoder, SmallEncoder
from hixdr.rulesets.rule_features import LABELLED, SOURCES, Layout
from hixdr.rulesets.suricata import DEFAULT_LEVEL

EPOCHS = 16
# Of the rows in a batch, for each kind of tampering.
_TAMPERED = 0.1
# The least and the most noise in each dimension of an embedding.
_SHAKES = (0.025, 0.075)
# At the paper's own distances, hardening changes nothing that can be measured.
_REACH = 4
_HOMEMADE = {"suricata": 0.15, "wazuh": 0.5}
_LEAST_CALIBRATION_RULES = 100


def attacker_of(layout: Layout) -> Attacker:
    columns = layout.columns
    return Attacker(columns["level"], columns["description"], slice(columns[LABELLED[0]].start, layout.width))


def rows_of(layout: Layout, rules: pl.DataFrame, encoder: Encoder) -> Floats:
    return layout.rows(rules, encoder.embed(rules["description"].to_list()))


def split(rules: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rules to learn from, and those that choose the epoch and the thresholds."""
    rules = evened(rules.filter(TRAINING))
    taught = rules.filter(~VALIDATION)
    return pl.concat([taught, _homemade(taught)]), rules.filter(VALIDATION)


def _homemade(rules: pl.DataFrame) -> pl.DataFrame:
    """Some of the rules as a user would write them: without the publisher's prefix and groups, and often unclassed."""
    plain = pl.int_range(pl.len()) % 2 == 0
    without_priority = (pl.int_range(pl.len()) % 4 == 0) & (pl.col("source") == "suricata")
    chosen = [rules.filter(source=source).sample(fraction=share, seed=0) for source, share in _HOMEMADE.items()]
    return pl.concat(chosen).with_columns(
        pl.col("description").str.replace(PREFIX, ""),
        groups=pl.lit(["local"]),
        level=pl.when(without_priority).then(DEFAULT_LEVEL).otherwise("level"),
        category=pl.when(~plain).then("category"),
        techniques=pl.when(plain).then([]).otherwise("techniques"),
    )


def fit_network(layout: Layout, rows: Floats, validation: Floats, epochs: int, hardened: bool = True) -> RuleNetwork:
    taught = _balanced(layout, rows)
    network, attacker = RuleNetwork(layout, taught.mean(dim=0)), attacker_of(layout) if hardened else None
    train(network, taught, _balanced(layout, validation), epochs, attacker, partial(_tampered, layout), _REACH)
    return network


def _balanced(layout: Layout, rows: Floats) -> Tensor:
    """Repeat the rules of a small source, which would otherwise all look unusual."""
    sources = layout.sources(rows)
    counts = np.bincount(sources)
    return torch.from_numpy(rows.repeat(np.sqrt(counts.max() / counts[sources]).round().astype(int), axis=0))


def _tampered(layout: Layout, rows: Tensor) -> Tensor:
    def some(places: Tensor) -> Tensor:
        return places[torch.rand(len(places)) < _TAMPERED]

    tampered, every, columns = rows.clone(), torch.arange(len(rows)), layout.columns
    for source, name in enumerate(SOURCES):
        own = every[layout.sources(rows.numpy()) == source]
        for field in ("level", *LABELLED):
            chosen = some(own)
            tampered[chosen, columns[field]] = rows[own[torch.randperm(len(own))[: len(chosen)]], columns[field]]
        # Only a Wazuh rule has groups.
        chosen, first = some(own), columns["groups" if name == "wazuh" else "techniques"].start
        flipped = torch.randint(first, layout.width, (len(chosen),))
        tampered[chosen, flipped] = 1 - tampered[chosen, flipped]

    chosen, (lowest, highest) = some(every), torch.tensor([layout.lowest, layout.highest])
    embeddings = lowest.lerp(highest, rows[chosen, columns["description"]])
    noise = torch.randn_like(embeddings) * torch.empty(len(chosen), 1).uniform_(*_SHAKES)
    shaken = nn.functional.normalize(embeddings + noise)
    tampered[chosen, columns["description"]] = ((shaken - lowest) / (highest - lowest)).clamp(0, 1)
    return tampered


def thresholds_of(layout: Layout, rows: Floats, errors: Floats) -> dict[str, float]:
    """For each source, the error that both methods call rare. One with few rules gets the threshold of all."""
    thresholds = {}
    for number, source in enumerate(SOURCES):
        own = errors[layout.sources(rows) == number]
        own = own if len(own) >= _LEAST_CALIBRATION_RULES else errors
        thresholds[source] = max(evt_threshold(own, FALSE_RATE), gmm_threshold(own, FALSE_RATE))
    return thresholds


def build_rule_model(rules: pl.DataFrame, output: Path, seed: int = 1, epochs: int = EPOCHS) -> dict[str, object]:
    """The bundle `output` already holds the encoder."""
    reseed(seed)
    encoder, parts = SmallEncoder(output), split(rules)
    layout = Layout.of(parts[0], encoder.embed(parts[0]["description"].to_list()))
    rows, validation = (rows_of(layout, part, encoder) for part in parts)
    network = fit_network(layout, rows, validation, epochs)

    thresholds = thresholds_of(layout, validation, network.error(torch.from_numpy(validation)).detach().numpy())
    facts = {"layout": asdict(layout), "thresholds": thresholds, "encoder": encoder.network.checksum}
    content = to_onnx(network, {"rows": torch.tensor(rows[:2])}, ["error", "rebuilt"], facts)
    measured: dict[str, object] = {"seed": seed, "rules": len(rows)}
    save_model(output, "rules", content, measured)
    return measured
