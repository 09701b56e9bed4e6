"""The papers' preprocessing, fitted on training rows and exported with the network: medians, scales, selection, PCA."""

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from torch import Tensor, nn

from hixdr.features.memory import Array
from hixdr.learn.hybrid.networks import Shown
from hixdr.learn.tables.presets import Preset

# Or a flag that is seldom set would outweigh all else when it is.
_LEAST_SPREAD = 0.1
_TREES, _ROWS_PER_TREE = 40, 4000


class Preparation(nn.Module):
    medians: Tensor
    kept: Tensor
    means: Tensor
    spreads: Tensor
    axes: Tensor | None

    def __init__(self, preset: Preset, rows: Array, classes: Array, seed: int) -> None:
        super().__init__()
        self.register_buffer("medians", torch.from_numpy(np.nanmedian(rows, 0)))
        filled, kept = self.filled(torch.from_numpy(rows)).numpy(), np.arange(rows.shape[1])
        if preset.selected:
            forest = RandomForestClassifier(_TREES, max_samples=min(_ROWS_PER_TREE, len(rows)), random_state=seed)
            kept = np.sort(forest.fit(filled, classes).feature_importances_.argsort()[-preset.selected :])
        self.register_buffer("kept", torch.from_numpy(kept))
        self.register_buffer("means", torch.from_numpy(filled.mean(0)))
        self.register_buffer("spreads", torch.from_numpy(filled.std(0).clip(_LEAST_SPREAD)))
        self.register_buffer("axes", None)
        self.components = len(kept)
        if preset.variance:
            pca = PCA(preset.variance, svd_solver="covariance_eigh").fit(self.standard(torch.from_numpy(rows)).numpy())
            self.axes, self.components = torch.from_numpy(pca.components_.T.copy()), int(pca.n_components_)

    def filled(self, rows: Tensor) -> Tensor:
        return torch.where(rows.isnan(), self.medians, rows)

    def standard(self, rows: Tensor) -> Tensor:
        return ((self.filled(rows) - self.means) / self.spreads).index_select(1, self.kept)

    def forward(self, rows: Tensor) -> Shown:
        values, types = self.standard(rows), torch.zeros(1, dtype=torch.long)
        if self.axes is None:
            return Shown(types, values, (~rows.isnan()).float().index_select(1, self.kept))
        values = values @ self.axes
        return Shown(types, values, torch.ones_like(values))
