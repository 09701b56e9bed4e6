"""The blocks of every network. Sequences are [batch, place, width], and a mask is true where a place is filled."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


def perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """All zero where nothing is there to attend to."""
    return scores.masked_fill(~mask, -1e4).softmax(-1) * mask


class Attention(nn.Module):
    def __init__(self, width: int, heads: int = 2) -> None:
        super().__init__()
        self.heads, self.query, self.key_value = heads, nn.Linear(width, width), nn.Linear(width, 2 * width)

    def forward(self, askers: Tensor, places: Tensor, mask: Tensor) -> Tensor:
        """`mask` is [batch, asker or 1, place]."""
        parts = (self.query(askers), *self.key_value(places).chunk(2, -1))
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        weights = masked_softmax(query @ key.transpose(2, 3) / math.sqrt(key.shape[-1]), mask[:, None])
        return torch.matmul(weights, value).transpose(1, 2).flatten(2)


class SourceEncoder(nn.Module):
    """Reads the features of one source. Whether a feature is known is an input too, so a missing one is not a zero."""

    columns: Tensor

    def __init__(self, columns: Sequence[int], types: int, hidden: int, width: int, more: int = 0) -> None:
        super().__init__()
        self.register_buffer("columns", torch.tensor(columns))
        self.features, self.subject = nn.Linear(2 * len(columns) + more, hidden), nn.Embedding(types, hidden)
        self.out = nn.Sequential(nn.SiLU(), nn.Linear(hidden, width), nn.SiLU())
        nn.init.normal_(self.subject.weight, std=0.3)

    def forward(self, types: Tensor, values: Tensor, known: Tensor, *more: Tensor) -> Tensor:
        own = torch.cat([*(part.index_select(-1, self.columns) for part in (values * known, known)), *more], -1)
        return torch.as_tensor(self.out(self.features(own) + self.subject(types)))


class CnnLstm(nn.Module):
    """A convolution finds local patterns and an LSTM follows them. One vector for the sequence."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.convolution, self.lstm = nn.Conv1d(inputs, width, 2, padding=1), nn.LSTM(width, width, batch_first=True)

    def forward(self, sequence: Tensor) -> Tensor:
        local = self.convolution(sequence.transpose(1, 2))[..., :-1].relu().transpose(1, 2)
        return torch.as_tensor(self.lstm(local)[0][:, -1] + local[:, -1])


class BiLstmTransformer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.attention, self.feed = Attention(width), perceptron(width, width, width)
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])

    def forward(self, sequence: Tensor, mask: Tensor) -> Tensor:
        state = self.lstm(sequence)[0]
        state = self.norms[0](state + self.attention(state, state, mask[:, None]))
        return torch.as_tensor(self.norms[1](state + self.feed(state)))


class AttentiveGru(nn.Module):
    """A GRU whose states are pooled by context attention, and by attention at two scales: the latest, and all."""

    _LATEST = 2

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)
        self.context, self.scales = nn.Linear(width, 1), nn.Linear(2 * width, 2)

    def forward(self, sequence: Tensor, mask: Tensor) -> Tensor:
        states = self.gru(sequence)[0]
        context = masked_softmax(self.context(states).transpose(1, 2), mask[:, None]) @ states
        scores = nn.functional.leaky_relu(self.scales(torch.cat([states, context.expand_as(states)], -1)))
        latest = torch.arange(mask.shape[1]) >= mask.shape[1] - self._LATEST
        weights = masked_softmax(scores.transpose(1, 2), torch.stack([mask & latest, mask], 1))
        return torch.as_tensor(context[:, 0] + (weights @ states).sum(1))


class CrossModalMemory(nn.Module):
    """Each token attends to those of the other sources, then looks the result up in a learned key-value memory."""

    def __init__(self, width: int, slots: int) -> None:
        super().__init__()
        self.attention, self.norm = Attention(width), nn.LayerNorm(width)
        self.keys, self.values = nn.Linear(width, slots, bias=False), nn.Linear(slots, width, bias=False)

    def forward(self, tokens: Tensor, sources: Tensor, mask: Tensor) -> Tensor:
        fused = tokens + self.attention(tokens, tokens, mask[:, None] & (sources[:, :, None] != sources[:, None]))
        return torch.as_tensor(self.norm(fused + self.values(self.keys(fused).softmax(-1))))


class GraphAttention(nn.Module):
    """Each token is a node, with edges to its host's neighbours as they last were and to every cluster's centre."""

    centres: Tensor

    def __init__(self, inputs: int, width: int, clusters: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(clusters, width))
        self.neighbour = perceptron(inputs, width, width)
        self.to_neighbours, self.to_clusters = Attention(width), nn.Linear(clusters, width)
        self.closeness = nn.Parameter(torch.tensor(0.0))

    def forward(self, tokens: Tensor, neighbours: Tensor, mask: Tensor) -> Tensor:
        nearness = (2 * tokens @ self.centres.T - self.centres.square().sum(-1)) * self.closeness.exp()
        near = self.to_neighbours(tokens, self.neighbour(neighbours), mask[:, None])
        return torch.as_tensor(near + self.to_clusters(nearness.softmax(-1)))


class VariationalHead(nn.Module):
    """Judges through a Gaussian latent. Its spread tempers the verdict, and what it cannot rebuild is new to it."""

    def __init__(self, inputs: int, latent: int, features: int) -> None:
        super().__init__()
        self.posterior, self.decoder = nn.Linear(inputs, 2 * latent), perceptron(latent, inputs, features)
        self.verdict = nn.Linear(latent, 1)
        nn.init.zeros_(self.verdict.bias)
        nn.init.normal_(self.verdict.weight, std=0.02)

    def forward(self, state: Tensor, prior: Tensor, values: Tensor, known: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Log-odds that correct `prior`, the error in rebuilding the known `values`, and the latent's divergence."""
        mean, log_variance = self.posterior(state).chunk(2, -1)
        variance = (log_variance - 2).clamp(max=2).exp()
        # The mean of the logistic over the latent, by the probit approximation: the same every time, unlike sampling.
        spread = variance @ self.verdict.weight[0].square()
        log_odds = (prior + self.verdict(mean)[..., 0]) / (1 + math.pi / 8 * spread).sqrt()
        drawn = mean + variance.sqrt() * torch.randn_like(mean) if self.training else mean
        error = ((self.decoder(drawn) - values).square() * known).sum(-1) / known.sum(-1).clamp(min=1)
        return log_odds, error, (mean.square() + variance - variance.log() - 1).mean(-1) / 2
