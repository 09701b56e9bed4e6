"""The product's blocks, set to judge one row of a table.

A row is a scene whose tokens are groups of its columns. Sequence and attention blocks run over those, never over other
rows.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from hixdr.learn.autoencoder import Autoencoder
from hixdr.learn.hybrid import blocks
from hixdr.learn.hybrid.bayes import METHODS, Clusterings
from hixdr.learn.hybrid.networks import WIDTH, Masked, Opinion, Reasoner, Shown
from hixdr.learn.tables.encoding import KNOTS, Column
from hixdr.learn.tables.preparation import Preparation
from hixdr.learn.tables.presets import Preset

_SCREEN, _SCREEN_STEPS = 64, 4
_HIDDEN, _DEPTH, _BAYES_CLUSTERS = 128, 6, 32
_AUTOENCODER = (32, 6)
# In training, the share of cells that a token is not shown, and of those whose exact value it is not told.
_HIDDEN_CELLS, _INEXACT_CELLS = 0.08, 0.2


class CellEmbedding(nn.Module):
    """Bends each column freely between its knots, and knows its common values one by one, as a tree's splits do."""

    starts: Tensor

    def __init__(self, columns: Sequence[Column], tokens: int) -> None:
        super().__init__()
        depth = tokens * _DEPTH
        *starts, total = accumulate((len(column.common) + 1 for column in columns), initial=0)
        self.register_buffer("starts", torch.tensor(starts, dtype=torch.int32))
        # Steps from knot to knot, so that neighbouring knots learn together.
        self.steps = nn.Parameter(torch.randn(len(columns), KNOTS + 1, depth) / 4)
        self.values = nn.Parameter(torch.zeros(total, depth))

    def forward(self, ranks: Tensor, codes: Tensor) -> Tensor:
        """[row, column, token, depth]"""
        levels, below = self.steps.cumsum(1), ranks.floor()
        levels = (levels - levels.mean(1, keepdim=True)).flatten(0, 1)
        knots = below.long() + torch.arange(len(self.steps)) * (KNOTS + 1)
        slopes = nn.functional.embedding(knots, self.steps.roll(-1, 1).flatten(0, 1))
        bent = nn.functional.embedding(knots, levels) + slopes * (ranks - below)[..., None]
        exact = nn.functional.embedding(codes + self.starts, self.values)
        bent, exact = (torch.unflatten(part, -1, (-1, _DEPTH)) for part in (bent, exact))
        if not self.training:
            return bent + exact
        lots = torch.rand(*bent.shape[:-1], 1)
        return (bent + exact * (lots > _INEXACT_CELLS)) * (lots < 1 - _HIDDEN_CELLS)


class RowHybrid(Reasoner):
    """After the kinds of attack comes one more output: the log-odds that the row's cells do not belong together."""

    def __init__(self, preset: Preset, columns: Sequence[Column], features: int, kinds: int) -> None:
        assert preset.hybrid is not None
        super().__init__(preset.hybrid, WIDTH, features, kinds + 1, preset.clusters)
        self.cells = CellEmbedding(columns, preset.tokens) if preset.embedded else None
        # With fewer features than tokens, some are shown twice.
        groups = np.array_split(np.arange(max(features, preset.tokens)) % features, preset.tokens)
        views = [np.arange(features)] * preset.tokens if preset.embedded else groups
        more = len(columns) * _DEPTH * preset.embedded
        self.encoders = nn.ModuleList(blocks.SourceEncoder(view.tolist(), 1, _HIDDEN, WIDTH, more) for view in views)
        self.alone = blocks.perceptron(WIDTH, WIDTH // 2, 1)
        if self.history is not None and not preset.attentive:
            for layer in (self.history.context, self.history.scales):
                nn.init.zeros_(layer.weight).requires_grad_(False)

    def encode(self, shown: Shown, ranks: Tensor, codes: Tensor) -> Tensor:
        cells = [] if self.cells is None else [own.flatten(1) for own in self.cells(ranks, codes).unbind(2)]
        return torch.stack([encoder(*shown, *cells[n : n + 1]) for n, encoder in enumerate(self.encoders)], 1)

    def forward(self, shown: Shown, ranks: Tensor, codes: Tensor) -> Opinion:
        encoded = self.encode(shown, ranks, codes)
        tokens = _all_of(encoded)
        # A row has no neighbours but the clusters of the training rows.
        centres = tokens if self.relations is None else _all_of(self.relations.centres[None])
        shown = Shown(shown.types, shown.values[:, None], shown.known[:, None])
        sources = torch.arange(len(self.encoders))[None]
        return self.weigh(shown, tokens, sources, self.alone(encoded)[..., 0], tokens, centres)


class RowScreen(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.padding = -features % _SCREEN_STEPS
        self.reader = blocks.CnnLstm((features + self.padding) // _SCREEN_STEPS, _SCREEN)
        self.head = nn.Linear(_SCREEN, 1)

    def forward(self, values: Tensor) -> Tensor:
        folded = torch.unflatten(nn.functional.pad(values, (0, self.padding)), 1, (_SCREEN_STEPS, -1))
        return torch.as_tensor(self.head(self.reader(folded))[:, 0])


class RowBayes(Clusterings):
    """The chain of the three clusterings. A row has no companion and no host."""

    def __init__(self, features: int, clusterings: int) -> None:
        super().__init__(1, features, _BAYES_CLUSTERS)
        self.clusterings = clusterings

    def states(self, points: Tensor) -> Tensor:
        types = torch.zeros(1, dtype=torch.long)
        states = torch.stack(self.nearest(types, points), -1)
        return self.places(types, nn.functional.pad(states[:, : METHODS - 1], (1, 0)), states)

    def forward(self, points: Tensor) -> Tensor:
        return self.evidence.flatten()[self.states(points)][:, : self.clusterings].sum(-1)


class RowNetwork(nn.Module):
    """`Encoded` rows in; for each, the log-odds of an attack and its likeliest kind out."""

    def __init__(self, preset: Preset, columns: Sequence[Column], preparation: Preparation, kinds: int) -> None:
        super().__init__()
        self.preparation, places = preparation, sum(column.width for column in columns)
        self.screen = RowScreen(len(preparation.kept)) if preset.screen else None
        self.hybrid = RowHybrid(preset, columns, preparation.components, kinds) if preset.hybrid else None
        self.bayes = RowBayes(places, preset.clusterings) if preset.clusterings else None
        self.autoencoder = Autoencoder(torch.ones(places), *_AUTOENCODER) if preset.autoencoder else None
        # Each output is the log-odds of one way to be an attack. It is fitted last, on the validation rows.
        self.fusion = nn.Linear(1, 1)

    def opinions(self, rows: Tensor, ranks: Tensor, codes: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """What each part says, and the kinds."""
        filled, said, kinds = self.preparation.filled(rows), {}, torch.zeros_like(rows[:, 0])
        if self.screen is not None:
            said["screen"] = self.screen(self.preparation.standard(rows))
        if self.hybrid is not None:
            opinion = self.hybrid(self.preparation(rows), ranks, codes)
            said["hybrid"], said["crossed"] = opinion.log_odds.mean(1), opinion.kinds[..., -1].mean(1)
            kinds = opinion.kinds[..., :-1].softmax(-1).mean(1).argmax(-1).float()
        if self.bayes is not None:
            said["bayes"] = self.bayes(filled)
        if self.autoencoder is not None:
            said["autoencoder"] = (self.autoencoder.error(filled) + 1e-9).log()
        return said, kinds

    def forward(self, rows: Tensor, ranks: Tensor, codes: Tensor) -> Tensor:
        said, kinds = self.opinions(rows, ranks, codes)
        return torch.stack([self.fusion(torch.stack(list(said.values()), 1)).logsumexp(1), kinds], 1)


def _all_of(places: Tensor) -> Masked:
    return Masked(places, torch.ones(1, places.shape[1], dtype=torch.bool))
