"""An ensemble of clusterings, and a Bayesian network over the clusters that a token falls in.

    compromised -> k-means -> mixture -> Ward      the token itself; each node also hangs from `compromised`
    compromised -> companion                       the strongest token of the other source
    compromised -> host                            the host's totals

A node without evidence is summed out, so any subset of sources gives a probability.
"""

import warnings
from collections.abc import Iterable

import numpy as np
import torch
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from torch import Tensor, nn

from hixdr.detect.tokens import FEATURES, SOURCE_OF_TYPE, TYPES
from hixdr.features.memory import Array
from hixdr.learn.hybrid.networks import Shown

METHODS, _CLUSTERS = 3, 10
_MOST_CLUSTERED = 1500
_LEAST_VARIANCE = 0.02
# Imagined episodes, spread as both classes together are, so that a rare cluster says little.
_PRIOR_EPISODES = 5.0
_MOST_LOG_ODDS = 4.0
# ONNX Runtime adds a row up in an order that depends on its place in the batch. In such steps, sums are exact.
_STEPS_PER_UNIT = 1 << 16


class Clusterings(nn.Module):
    """Three clusterings for each type of point, and what each node's state says for an attack."""

    linear: Tensor
    quadratic: Tensor
    constant: Tensor
    evidence: Tensor

    def __init__(self, types: int, features: int, clusters: int, nodes: int = METHODS) -> None:
        super().__init__()
        # How well a point fits a cluster is a quadratic in it, whichever method found the cluster.
        self.register_buffer("linear", torch.zeros(types, METHODS * clusters, features))
        self.register_buffer("quadratic", torch.zeros(types, clusters, features))
        self.register_buffer("constant", torch.zeros(types, METHODS, clusters))
        # By node, the point's type, the parent's state and the node's own.
        self.register_buffer("evidence", torch.zeros(nodes, types, max(types, clusters), clusters))

    def nearest(self, types: Tensor, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each point's cluster by k-means, by the mixture and by Ward."""
        points = points[..., None]
        fit = torch.unflatten((self.linear[types] @ points)[..., 0], -1, (METHODS, -1)) + self.constant[types]
        mixture = (self.quadratic[types] @ points.square())[..., 0]
        return fit[..., 0, :].argmax(-1), (fit[..., 1, :] + mixture).argmax(-1), fit[..., 2, :].argmax(-1)

    def places(self, types: Tensor, parents: Tensor, states: Tensor) -> Tensor:
        """For each point and node, the place in the flat `evidence`."""
        nodes, all_types, most_parents, clusters = self.evidence.shape
        return ((torch.arange(nodes) * all_types + types[..., None]) * most_parents + parents) * clusters + states

    def cluster(self, type_: int, points: Array, seed: int) -> None:
        clusters = self.constant.shape[-1]
        with warnings.catch_warnings():
            # A rare type has fewer distinct points than clusters.
            warnings.simplefilter("ignore", ConvergenceWarning)
            means = KMeans(clusters, random_state=seed).fit(points).cluster_centers_
            mixture = GaussianMixture(
                clusters, covariance_type="diag", reg_covar=_LEAST_VARIANCE, random_state=seed + 1
            )
            mixture.fit(points)
        branches = AgglomerativeClustering(clusters).fit_predict(points)
        ward = np.stack([points[branches == branch].mean(0) for branch in range(clusters)])
        centres = np.stack([means, mixture.means_, ward])
        precisions = np.stack([np.ones_like(means), mixture.precisions_, np.ones_like(means)])
        constant = (np.log(precisions) - precisions * centres**2).sum(-1) / 2
        constant[1] += np.log(mixture.weights_)
        self.linear[type_] = torch.from_numpy(precisions * centres).flatten(0, 1)
        self.quadratic[type_] = torch.from_numpy(-mixture.precisions_ / 2)
        self.constant[type_] = torch.from_numpy(constant)

    def count(self, batches: Iterable[tuple[Tensor, Tensor, Tensor]]) -> None:
        """Learn the evidence from `places`, a label for each point, and a weight for each place."""
        counts = torch.zeros(2, self.evidence.numel())
        for places, attacked, weights in batches:
            counts.index_put_((attacked[..., None].long().expand_as(places), places), weights, accumulate=True)
        counts = counts.reshape(2, *self.evidence.shape)
        together = counts.sum(0) + 1e-3
        smoothed = counts + _PRIOR_EPISODES * together / together.sum(-1, keepdim=True)
        harmless, attack = (smoothed / smoothed.sum(-1, keepdim=True)).log()
        self.evidence = attack - harmless


class BayesianNetwork(Clusterings):
    """For each token of a scene, the log of how much likelier its evidence is on a compromised host."""

    sources: Tensor

    def __init__(self) -> None:
        super().__init__(len(TYPES) + 1, len(FEATURES), _CLUSTERS, nodes=METHODS + 2)
        self.register_buffer("sources", torch.from_numpy(SOURCE_OF_TYPE))

    def forward(self, tokens: Tensor) -> Tensor:
        places, observed = self._states(tokens)
        evidence = (self.evidence.flatten() * _STEPS_PER_UNIT).round() / _STEPS_PER_UNIT
        return (evidence[places] * observed).sum(-1).clamp(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)

    def fit(self, tokens: Tensor, attacked: Tensor, weights: Tensor, seed: int) -> None:
        """Scenes' tokens, with a label and a weight for each."""
        rng = np.random.default_rng(seed)
        for type_ in np.setdiff1d(tokens[..., 0], [0]).tolist():
            chosen = (tokens[..., 0] == type_).nonzero()
            # Attacks are few, and would get no clusters of their own.
            odds = (weights[*chosen.T] * (1 + 4 * attacked[*chosen.T]) + 1e-6).double().numpy()
            drawn = chosen[rng.choice(len(chosen), _MOST_CLUSTERED, p=odds / odds.sum())]
            self.cluster(type_, _points(Shown.of(tokens[*drawn.T])).double().numpy(), seed)

        def batch(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            places, observed = self._states(tokens[rows])
            return places, attacked[rows], weights[rows, :, None] * observed

        self.count(map(batch, torch.arange(len(tokens)).tensor_split(len(tokens) // 1024 + 1)))

    def _states(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """For each token and node, the place in the flat `evidence`, and whether the node is observed."""
        shown = Shown.of(tokens)
        types = shown.types
        first, second, third = self.nearest(types, _points(shown))

        sources, slots = self.sources[types], torch.arange(types.shape[1])
        other = (sources[:, :, None] != sources[:, None]) & (types[:, None] > 0) & (slots > 0)
        # Slots are filled strongest first.
        companion = (other * (len(slots) - slots)).argmax(-1)
        none, filled = torch.zeros_like(types), types > 0
        parents = torch.stack([none, first, second, types.gather(1, companion), none], -1)
        states = torch.stack([first, second, third, first.gather(1, companion), first[:, :1].expand_as(types)], -1)
        observed = torch.stack([filled, filled, filled, companion > 0, filled], -1)
        return self.places(types, parents, states), observed.float()


def _points(shown: Shown) -> Tensor:
    return (shown.values + 0.25) * shown.known
