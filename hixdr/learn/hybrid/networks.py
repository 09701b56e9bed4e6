"""The sieve, the screen and the hybrid network, made of the shared blocks."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hixdr.detect.cascade import ATTACKS
from hixdr.detect.scenes import SUMMARY
from hixdr.detect.tokens import COLUMN, FEATURES, SHOWN, SOURCE_OF, SOURCE_OF_TYPE, SOURCES, STEPS, SUBJECTS, TYPES
from hixdr.learn.hybrid import blocks


@dataclass(frozen=True)
class Architecture:
    """Which blocks follow the encoders."""

    sequence: bool = False
    history: bool = False
    cross_modal: bool = False
    graph: bool = False


PRESETS = {
    "damlan": Architecture(history=True, graph=True),
    "two-stage": Architecture(sequence=True),
    "multimodal": Architecture(cross_modal=True, graph=True),
    "hixdr": Architecture(sequence=True, history=True, cross_modal=True, graph=True),
}

WIDTH, CLUSTERS = 48, 16
_HIDDEN = {"traffic": 128, "alerts": 64, "host": 32}
_HISTORY, _MEMORY_SLOTS, _HEAD, _LATENT, _SCREEN = 24, 16, 64, 12, 16
# Values run from 0 to 1 and differ by hundredths, which a network learns slowly.
_MIDDLE, _STRETCH = 0.35, 3.0


class Shown(NamedTuple):
    """Tokens as a network takes them. `values` run from 0 to 1 where `known` is 1."""

    types: Tensor
    values: Tensor
    known: Tensor

    @classmethod
    def of(cls, codes: Tensor) -> "Shown":
        features = codes[..., 1:].float()
        return cls(codes[..., 0].long(), (features - 1).relu() / STEPS, features.clamp(max=1))


class Encoders(nn.Module):
    sources: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("sources", torch.from_numpy(SOURCE_OF_TYPE))
        self.each = nn.ModuleList()
        for source in SOURCES:
            names = {name for subject in SUBJECTS if SOURCE_OF[subject] == source for name in SHOWN[subject]}
            columns = sorted(COLUMN[name] - 1 for name in names)
            self.each.append(blocks.SourceEncoder(columns, len(TYPES) + 1, _HIDDEN[source], WIDTH))

    def forward(self, shown: Shown) -> Tensor:
        values, sources = (shown.values - _MIDDLE) * _STRETCH, self.sources[shown.types][..., None]
        parts = [encoder(shown.types, values, shown.known) * (sources == n) for n, encoder in enumerate(self.each)]
        return torch.as_tensor(sum(parts[1:], parts[0]))


class Sieve(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoders, self.head = Encoders(), blocks.perceptron(WIDTH, WIDTH // 2, 1)

    def judge(self, shown: Shown) -> Tensor:
        return torch.as_tensor(self.head(self.encoders(shown))[..., 0])

    def forward(self, tokens: Tensor) -> Tensor:
        return self.judge(Shown.of(tokens))


class Screen(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader, self.head = blocks.CnnLstm(SUMMARY, _SCREEN), nn.Linear(_SCREEN, 1)

    def forward(self, summaries: Tensor) -> Tensor:
        return torch.as_tensor(self.head(self.reader(_scaled(summaries)))[:, 0])


class Opinion(NamedTuple):
    log_odds: Tensor
    kinds: Tensor
    novelty: Tensor
    divergence: Tensor
    encoded: Tensor


class Masked(NamedTuple):
    places: Tensor
    filled: Tensor


class Reasoner(nn.Module):
    """What follows the encoders, for scenes and for a table's rows alike."""

    def __init__(self, architecture: Architecture, summary: int, features: int, kinds: int, clusters: int) -> None:
        super().__init__()
        self.sequence = blocks.BiLstmTransformer(WIDTH) if architecture.sequence else None
        self.cross_modal = blocks.CrossModalMemory(WIDTH, _MEMORY_SLOTS) if architecture.cross_modal else None
        self.relations = blocks.GraphAttention(summary, WIDTH, clusters) if architecture.graph else None
        self.history = blocks.AttentiveGru(summary, _HISTORY) if architecture.history else None
        wide = WIDTH * (1 + architecture.sequence + architecture.cross_modal + architecture.graph)
        self.join = nn.Sequential(nn.Linear(wide + _HISTORY * architecture.history, _HEAD), nn.SiLU())
        self.head, self.kinds = blocks.VariationalHead(_HEAD, _LATENT, features), nn.Linear(_HEAD, kinds)

    def weigh(
        self, shown: Shown, tokens: Masked, sources: Tensor, prior: Tensor, past: Masked, neighbours: Masked
    ) -> Opinion:
        """`tokens` are what the encoders made of `shown`, and `prior` is the log-odds of each by itself."""
        encoded = tokens.places
        parts = [encoded]
        if self.sequence is not None:
            parts.append(self.sequence(*tokens))
        if self.cross_modal is not None:
            parts.append(self.cross_modal(encoded, sources, tokens.filled))
        if self.relations is not None:
            parts.append(self.relations(encoded, *neighbours))
        if self.history is not None:
            parts.append(self.history(*past)[:, None].expand(-1, encoded.shape[1], -1))
        state = self.join(torch.cat(parts, -1))
        log_odds, novelty, divergence = self.head(state, prior, shown.values, shown.known)
        return Opinion(log_odds, self.kinds(state), novelty, divergence, encoded)


class Hybrid(Reasoner):
    """Corrects what its own copy of the sieve makes of each token, in the light of the whole scene."""

    def __init__(self, architecture: Architecture) -> None:
        sieve = Sieve()
        super().__init__(architecture, SUMMARY, len(FEATURES), len(ATTACKS), CLUSTERS)
        self.sieve = sieve

    def judge(self, shown: Shown, past: Tensor, neighbours: Tensor) -> Opinion:
        encoded, sources = self.sieve.encoders(shown), self.sieve.encoders.sources[shown.types]
        around = (Masked(_scaled(summaries), summaries[..., -1] > 0) for summaries in (past, neighbours))
        return self.weigh(shown, Masked(encoded, shown.types > 0), sources, self.sieve.head(encoded)[..., 0], *around)

    def forward(self, tokens: Tensor, past: Tensor, neighbours: Tensor) -> Tensor:
        opinion = self.judge(Shown.of(tokens), past, neighbours)
        return torch.stack([opinion.log_odds, opinion.kinds.argmax(-1).float(), opinion.novelty], -1)


def _scaled(summaries: Tensor) -> Tensor:
    return summaries.float() * (_STRETCH / STEPS)
