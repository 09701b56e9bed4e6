"""The autoencoder that judges both events and rules, and its training on clean and evasive rows."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from hixdr.learn.pgd import Attacker

# The curriculum: from which epoch the attacker may move each pliable feature how far.
EPSILONS = {0: 0.004, 5: 0.007, 10: 0.010}
# Over so short a distance the error is almost linear, so three long steps end where twenty short ones do.
_TRAINING_STEPS = 3
_BATCH, _PATIENCE = 256, 10


class Autoencoder(nn.Module):
    """Rebuilds rows of numbers from 0 to 1. `weights` says how much each column counts in a row's error."""

    weights: Tensor

    def __init__(self, weights: Tensor, hidden: int, latent: int) -> None:
        super().__init__()
        self.register_buffer("weights", weights / weights.sum())
        self.encoder = nn.Sequential(nn.Linear(len(weights), hidden), nn.ReLU(), nn.Linear(hidden, latent))
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, len(weights)))

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's mean squared error, and the row as rebuilt."""
        rebuilt = self.decoder(self.encoder(rows)).sigmoid()
        gap = rebuilt - rows
        return (gap * gap * self.weights).sum(dim=1), rebuilt

    def error(self, rows: Tensor) -> Tensor:
        return self.forward(rows)[0]

    def loss(self, shown: Tensor, wanted: Tensor) -> Tensor:
        """Cross-entropy has the same optimum as the squared error, and keeps its slope on columns that are seldom 1."""
        logits = self.decoder(self.encoder(shown))
        return (nn.functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") @ self.weights).mean()


def train(
    model: Autoencoder,
    rows: Tensor,
    validation: Tensor,
    epochs: int,
    attacker: Attacker | None = None,
    disturb: Callable[[Tensor], Tensor] = lambda rows: rows,
    reach: float = 1,
) -> None:
    """Learn to rebuild `rows` from disturbed copies, and keep the epoch that does best on `validation`.

    With an attacker, half of every batch is first made as evasive as it can be, within `reach` times `EPSILONS`.
    """
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    best_loss, best_epoch, best = float("inf"), 0, model.state_dict()
    disturbed_validation = disturb(validation)
    for epoch in range(epochs):
        epsilon = reach * EPSILONS[max(start for start in EPSILONS if start <= epoch)]
        for batch in torch.split(torch.randperm(len(rows)), _BATCH):
            shown = disturb(rows[batch])
            if attacker:
                plain, evasive = shown.tensor_split(2)
                shown = torch.cat([plain, attacker.evade(model.error, evasive, epsilon, _TRAINING_STEPS)])
            optimiser.zero_grad()
            torch.autograd.backward(model.loss(shown, rows[batch]))
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            loss = float(model.loss(disturbed_validation, validation))
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, copy.deepcopy(model.state_dict())
        if epoch - best_epoch >= _PATIENCE:
            break
    model.load_state_dict(best)
