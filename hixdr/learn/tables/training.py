"""Train a preset's parts on a table's rows."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor, nn

from hixdr.learn import autoencoder
from hixdr.learn.hybrid.losses import verdict_loss
from hixdr.learn.hybrid.training import descend
from hixdr.learn.pgd import Attacker
from hixdr.learn.tables.encoding import Column
from hixdr.learn.tables.networks import RowBayes, RowHybrid, RowNetwork, RowScreen
from hixdr.learn.tables.preparation import Preparation
from hixdr.learn.tables.presets import Preset

_STEPS, _RATE, _BATCH, _CROSSED_ROWS = 800, 8e-3, 512, 64
_NOISE = 0.1
_MOST_CLUSTERED, _MOST_REBUILT, _REBUILDING_EPOCHS = 2000, 16_000, 12
_CROSSED_LOSS, _REBUILD_LOSS, _DIVERGENCE_LOSS = 0.5, 0.02, 0.002


class Rows(NamedTuple):
    """`Encoded`, and each row's class: 0 if it is harmless, its kind from 1 up, or -1 if it is made up."""

    rows: Tensor
    ranks: Tensor
    codes: Tensor
    classes: Tensor

    def drawn(self, count: int) -> "Rows":
        chosen = torch.randint(len(self.classes), (count,))
        return Rows(*(part[chosen] for part in self))

    def harmless(self) -> "Rows":
        return Rows(*(part[self.classes == 0] for part in self))


def train_parts(
    network: RowNetwork, preset: Preset, columns: Sequence[Column], rows: Rows, effort: float, seed: int
) -> None:
    steps, preparation = max(round(_STEPS * effort), 10), network.preparation
    if network.screen is not None:
        _train_screen(network.screen, preparation, rows, steps)
    if network.hybrid is not None:
        _train_hybrid(network.hybrid, preparation, preset, columns, rows, steps, seed)
    if network.bayes is not None:
        _train_bayes(network.bayes, preparation.filled(rows.rows), rows.classes > 0, seed)
    if network.autoencoder is not None:
        # What lies beyond the training range can never be rebuilt, and so stands out.
        harmless = preparation.filled(rows.harmless().rows)
        harmless = harmless[torch.randperm(len(harmless))[:_MOST_REBUILT]]
        checked, learned = harmless.tensor_split([len(harmless) // 10 + 1])
        attacker = Attacker(numbers=slice(0, sum(bool(column.knots) for column in columns)))
        # A small table needs as many steps as a large one.
        epochs = round(_REBUILDING_EPOCHS * effort * _MOST_REBUILT / max(len(harmless), 1000)) + 1
        autoencoder.train(network.autoencoder, learned, checked, epochs, attacker if preset.hardened else None)
    network.eval()


def _train_screen(screen: RowScreen, preparation: Preparation, rows: Rows, steps: int) -> None:
    def loss_at(_: int) -> Tensor:
        batch = rows.drawn(_BATCH)
        return verdict_loss(screen(preparation.standard(batch.rows)), batch.classes > 0, torch.ones(_BATCH))

    descend(screen.parameters(), loss_at, steps, _RATE)


def _train_hybrid(
    hybrid: RowHybrid,
    preparation: Preparation,
    preset: Preset,
    columns: Sequence[Column],
    rows: Rows,
    steps: int,
    seed: int,
) -> None:
    harmless = rows.harmless()
    owners = torch.tensor([place for place, column in enumerate(columns) for _ in range(column.width)])

    def loss_at(step: int) -> Tensor:
        # By now the encoders tell rows apart.
        if hybrid.relations is not None and step == steps // 10:
            sample = rows.drawn(_MOST_CLUSTERED)
            encoded = hybrid.encode(preparation(sample.rows), sample.ranks, sample.codes).detach().flatten(0, 1)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                means = KMeans(preset.clusters, random_state=seed).fit(encoded.cpu().numpy())
            hybrid.relations.centres = torch.tensor(means.cluster_centers_)
        batch = rows.drawn(_BATCH)
        if preset.wary:
            crossed = _crossed(harmless.drawn(_CROSSED_ROWS), rows.drawn(_CROSSED_ROWS), owners)
            batch = Rows(*map(torch.cat, zip(batch, crossed, strict=True)))
        shown = preparation(batch.rows)
        shown = shown._replace(values=shown.values + _NOISE * torch.randn_like(shown.values))
        opinion, classes = hybrid(shown, batch.ranks, batch.codes), batch.classes[:, None].expand(-1, preset.tokens)
        misnamed = nn.functional.cross_entropy(
            opinion.kinds[..., :-1].transpose(1, 2), (classes - 1).clamp(min=0), reduction="none"
        )
        loss = (
            verdict_loss(opinion.log_odds, classes > 0, (classes >= 0).float())
            + (
                misnamed * (classes > 0) + _REBUILD_LOSS * opinion.novelty + _DIVERGENCE_LOSS * opinion.divergence
            ).mean()
        )
        if preset.wary:
            loss = loss + _CROSSED_LOSS * verdict_loss(opinion.kinds[..., -1], classes < 0, (classes <= 0).float())
        return torch.as_tensor(loss)

    descend(hybrid.parameters(), loss_at, steps, _RATE)


def _crossed(own: Rows, other: Rows, owners: Tensor) -> Rows:
    """With a tenth to a half of their cells from the other rows. `owners` has the column of each place in `rows`."""
    swapped = torch.rand_like(own.ranks) < 0.1 + 0.4 * torch.rand(len(own.ranks), 1)
    return Rows(
        other.rows.where(swapped[:, owners], own.rows),
        other.ranks.where(swapped, own.ranks),
        other.codes.where(swapped, own.codes),
        torch.full_like(own.classes, -1),
    )


def _train_bayes(bayes: RowBayes, points: Tensor, attacked: Tensor, seed: int) -> None:
    bayes.cluster(0, points[torch.randint(len(points), (_MOST_CLUSTERED,))].double().cpu().numpy(), seed)
    places = torch.cat([bayes.states(part) for part in torch.split(points, 4096)])
    bayes.count([(places, attacked, torch.ones(places.shape))])
