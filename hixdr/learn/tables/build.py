"""Labelled rows in, an ONNX model out, with its columns, classes and threshold inside."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass

import numpy as np
import torch

from hixdr.errors import HixdrError
from hixdr.learn.export import to_onnx
from hixdr.learn.seed import reseed
from hixdr.learn.tables.calibration import choose_threshold, fit_fusion
from hixdr.learn.tables.encoding import Encoded, Encoder, fit_columns
from hixdr.learn.tables.model import FORMAT, OUTPUT
from hixdr.learn.tables.networks import RowNetwork
from hixdr.learn.tables.preparation import Preparation
from hixdr.learn.tables.presets import Preset
from hixdr.learn.tables.reading import HARMLESS, Table
from hixdr.learn.tables.splits import split
from hixdr.learn.tables.training import Rows, train_parts
from hixdr.learn.threshold import FALSE_RATE, evt_threshold
from hixdr.outputs.words import listed

_VALIDATION_SHARE, _LEAST_ROWS, _MOST_KINDS = 0.15, 20, 100


@dataclass(frozen=True)
class Recipe:
    name: str
    preset: Preset
    device: torch.device
    seed: int = 1
    effort: float = 1
    # Of the harmless validation rows.
    false_rate: float | None = None


def training_and_validation(table: Table, seed: int) -> tuple[Table, Table]:
    classes, attacks = table.classes.unique().sort().to_list(), int(table.attacked.sum())
    if len(classes) > _MOST_KINDS:
        raise HixdrError(
            f"The label has {len(classes):,} values, and the limit is {_MOST_KINDS}. Check --label-column."
        )
    if HARMLESS not in classes:
        raise HixdrError(f"Which label marks harmless rows? Name it with --harmless: {listed(classes, 12)}.")
    training, validation = split(table, _VALIDATION_SHARE, seed)
    if min(attacks, len(table) - attacks) < _LEAST_ROWS or not validation.attacked.any():
        raise HixdrError(
            f"Training needs {_LEAST_ROWS} harmless rows and {_LEAST_ROWS} attacks, four of them of one kind. "
            f"It has {len(table) - attacks:,} and {attacks:,}. Give more rows."
        )
    return training, validation


def build_model(training: Table, validation: Table, recipe: Recipe) -> bytes:
    """`validation` gives the fusion and the threshold, and nothing else."""
    reseed(recipe.seed)
    preset, columns = recipe.preset, fit_columns(training.features)
    if not columns:
        raise HixdrError("No column tells the rows apart. Give a table with numbers, or with words that repeat.")
    encoder, kinds = Encoder(columns), training.classes.filter(training.attacked).unique().sort().to_list()
    encoded = encoder(training.features)
    classes = training.classes.replace_strict([HARMLESS, *kinds], range(len(kinds) + 1)).to_numpy()
    network = RowNetwork(preset, columns, Preparation(preset, encoded.rows, classes, recipe.seed), len(kinds))
    # Tensors that the blocks make are put on the GPU too. That slows each call, so the CPU goes without.
    with recipe.device if recipe.device.type == "cuda" else nullcontext():
        rows = Rows(*(torch.tensor(part) for part in (*encoded, classes)))
        train_parts(network.to(recipe.device), preset, columns, rows, recipe.effort, recipe.seed)
    network.cpu()

    batches = list(zip(*(torch.split(torch.tensor(part), 4096) for part in encoder(validation.features)), strict=True))
    with torch.no_grad():
        opinions = [network.opinions(*batch)[0] for batch in batches]
        said = {name: torch.cat([own[name] for own in opinions]).numpy() for name in opinions[0]}
        network.fusion = fit_fusion(preset, said, validation.attacked)
        scores = np.concatenate([network(*batch)[:, 0] for batch in batches])
    if list(said) == ["autoencoder"] and recipe.false_rate is None:
        threshold = evt_threshold(scores[~validation.attacked], FALSE_RATE)
    else:
        threshold = choose_threshold(scores, validation.attacked, recipe.false_rate)
    facts = {
        "format": FORMAT,
        "preset": recipe.name,
        "columns": list(map(asdict, columns)),
        "kinds": kinds if preset.hybrid else [],
        "threshold": threshold,
    }
    return to_onnx(network, dict(zip(Encoded._fields, batches[0], strict=True)), [OUTPUT], facts)
