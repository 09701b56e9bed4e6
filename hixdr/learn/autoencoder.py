"""The autoencoder, its hardening by constrained PGD, and its export to ONNX."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

# The curriculum: from which epoch the attacker may move each pliable feature how far.
_EPSILONS = {0: 0.004, 5: 0.007, 10: 0.010}
_PGD_STEP, _PGD_ITERATIONS = 0.002, 20
_BATCH, _PATIENCE = 256, 10


class Autoencoder(nn.Module):
    """Rebuilds numbers from 0 to 1 and one-hot categories, and returns the mean squared error of each row."""

    def __init__(self, numbers: int, categories: Sequence[int], hidden: int = 32, latent: int = 8) -> None:
        super().__init__()
        self.categories = list(categories)
        width = numbers + sum(categories)
        self.encoder = nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, latent))
        self.decoder = nn.Sequential(nn.Linear(latent, hidden), nn.ReLU(), nn.Linear(hidden, width), nn.Sigmoid())
        for column, size in enumerate(categories):
            self.register_buffer(f"one_hot_{column}", torch.eye(size))

    def widen(self, numbers: Tensor, categories: Tensor) -> Tensor:
        one_hots = [
            nn.functional.embedding(categories[:, column], self.get_buffer(f"one_hot_{column}"))
            for column in range(len(self.categories))
        ]
        return torch.cat([numbers, *one_hots], dim=1)

    def error(self, shown: Tensor, wanted: Tensor) -> Tensor:
        difference: Tensor = self.decoder(self.encoder(shown)) - wanted
        return (difference * difference).mean(dim=1)

    def forward(self, numbers: Tensor, categories: Tensor) -> Tensor:
        rows = self.widen(numbers, categories)
        return self.error(rows, rows)


def evade(model: Autoencoder, rows: Tensor, pliable: int, epsilon: float, step: float = _PGD_STEP) -> Tensor:
    """Lower the error as an attacker could: only the first `pliable` features move, by `epsilon`, within 0 to 1."""
    room = torch.zeros(rows.shape[1])
    room[:pliable] = epsilon
    low, high = (rows - room).clamp(min=0), (rows + room).clamp(max=1)
    for _ in range(_PGD_ITERATIONS):
        rows = rows.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(model.error(rows, rows).sum(), rows)
        rows = (rows - step * gradient.sign()).clamp(low, high)
    return rows.detach()


def train(model: Autoencoder, rows: Tensor, validation: Tensor, pliable: int, epochs: int) -> None:
    """Fit on clean and evasive rows, half and half, and keep the epoch that does best on `validation`."""
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    best_loss, best_epoch, best = float("inf"), 0, model.state_dict()
    for epoch in range(epochs):
        epsilon = _EPSILONS[max(start for start in _EPSILONS if start <= epoch)]
        for clean in rows[torch.randperm(len(rows))].split(_BATCH):
            evasive = evade(model, clean, pliable, epsilon) if pliable else clean
            optimiser.zero_grad()
            torch.autograd.backward(model.error(torch.cat([clean, evasive]), torch.cat([clean, clean])).mean())
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            loss = float(model.error(validation, validation).mean())
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, copy.deepcopy(model.state_dict())
        if epoch - best_epoch >= _PATIENCE:
            break
    model.load_state_dict(best)
