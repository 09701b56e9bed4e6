"""Distil a sentence-transformers model into a table of word vectors and one small layer.

Descriptions in, the `encoder` model out. Each word starts from the teacher's vector for it alone, which keeps the
teacher's general English; training on whole texts then teaches how much each word weighs among others.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from hixdr.learn.export import to_onnx
from hixdr.learn.families import PREFIX, TRAINING, evened
from hixdr.learn.labels import read_phrases
from hixdr.learn.seed import reseed
from hixdr.models.bundle import save_model
from hixdr.models.pieces import FIRST_PIECE, INNER, PADDING, Tokeniser, words_of
from hixdr.rulesets.meaning import Encoder, FullEncoder

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 128
_HIDDEN, _BATCH = 384, 256
# A word joins the teacher's vocabulary when this many descriptions use it.
_LEAST_USES = 3
# Asking the teacher is most of the time that a build takes.
_MOST_OF_A_FAMILY = 3
_PLAIN_PIECE = re.compile(f"({INNER})?[a-z0-9]+")


class Student(nn.Module):
    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(len(table), WIDTH, mode="sum", sparse=True, padding_idx=PADDING, _weight=table)
        self.mix = nn.Sequential(nn.Linear(WIDTH, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, WIDTH))

    def forward(self, pieces: Tensor) -> Tensor:
        return _finish(self.table(pieces), self.mix)


class Packed(nn.Module):
    """The student with one byte a number. It also gives each piece's direction, for heads that read words."""

    codes: Tensor
    steps: Tensor

    def __init__(self, student: Student) -> None:
        super().__init__()
        table = student.table.weight.detach()
        self.register_buffer("steps", table.abs().amax(dim=1, keepdim=True) / 127)
        self.register_buffer("codes", (table / self.steps.clamp(min=1e-12)).round().to(torch.int8))
        self.mix = student.mix

    def forward(self, pieces: Tensor) -> tuple[Tensor, Tensor]:
        words = nn.functional.embedding(pieces, self.codes).float() * nn.functional.embedding(pieces, self.steps)
        return _finish(words.sum(dim=1), self.mix), nn.functional.normalize(words, dim=2)


def _finish(total: Tensor, mix: nn.Module) -> Tensor:
    direction = nn.functional.normalize(total)
    return nn.functional.normalize(direction + mix(direction))


def choose_vocabulary(pieces: Sequence[str], descriptions: Sequence[str], phrases: Sequence[str]) -> list[str]:
    """The teacher's plain pieces, the trade's common words, and every word of the phrases."""
    uses = Counter(word for text in descriptions for word in set(words_of(text.casefold())))
    common = {word for word, count in uses.items() if count >= _LEAST_USES and word.isalpha()}
    chosen = common.union(pieces, *(words_of(phrase.casefold()) for phrase in phrases))
    return sorted(filter(_PLAIN_PIECE.fullmatch, chosen))


def distil(teacher: Encoder, vocabulary: Sequence[str], descriptions: Sequence[str], epochs: int) -> Packed:
    words = [piece.removeprefix(INNER) for piece in vocabulary]
    whole = [piece for piece in vocabulary if not piece.startswith(INNER)]
    texts = [*descriptions, *whole, *_other_company(descriptions, whole)]
    word_vectors, wanted = torch.from_numpy(teacher.embed([*words, *texts])).tensor_split([len(words)])

    # The directions in which the teacher's vectors vary most. Left uncentred, so cosines stay close to the teacher's.
    projection = torch.linalg.eigh(wanted.T @ wanted).eigenvectors.flip(1)[:, :WIDTH]
    wanted, word_vectors = nn.functional.normalize(wanted @ projection), word_vectors @ projection
    table = torch.cat([torch.randn(FIRST_PIECE, WIDTH) * 0.03, word_vectors - word_vectors.mean(dim=0)])
    table[PADDING] = 0
    student, pieces = Student(table), torch.from_numpy(Tokeniser(vocabulary)(texts))

    optimisers = [torch.optim.SparseAdam(student.table.parameters(), 4e-3), torch.optim.Adam(student.mix.parameters())]
    schedules = [torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs) for optimiser in optimisers]
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(texts)), _BATCH):
            student.zero_grad()
            torch.autograd.backward(-(student(pieces[batch]) * wanted[batch]).sum(dim=1).mean())
            for optimiser in optimisers:
                optimiser.step()
        for schedule in schedules:
            schedule.step()
    return Packed(student).eval()


def _other_company(descriptions: Sequence[str], words: Sequence[str]) -> list[str]:
    """Parts of descriptions and random strings of words, so that no word is learned in one setting only."""
    random = np.random.default_rng(0)
    parts = []
    for index in random.choice(len(descriptions), len(descriptions) // 3, replace=False):
        own = re.sub(PREFIX, "", descriptions[index]).split()
        first = random.integers(len(own) // 2 + 1)
        parts.append(" ".join(own[first : first + random.integers(2, 8)]))
    return parts + [" ".join(words[index] for index in row) for row in random.choice(len(words), (len(words) // 3, 4))]


def export_encoder(packed: Packed, vocabulary: Sequence[str]) -> bytes:
    examples = {"pieces": torch.from_numpy(Tokeniser(vocabulary)(["", ""]))}
    return to_onnx(packed, examples, ["sentence", "words"], {"vocabulary": " ".join(vocabulary)})


def build_encoder(rules: pl.DataFrame, output: Path, seed: int = 1, epochs: int = 12) -> dict[str, object]:
    teacher = FullEncoder(TEACHER)
    reseed(seed)
    descriptions = (
        evened(rules.filter(TRAINING), _MOST_OF_A_FAMILY)["description"].unique(maintain_order=True).to_list()
    )
    phrases = read_phrases()["description"].to_list()
    vocabulary = choose_vocabulary(list(teacher.model.tokenizer.get_vocab()), descriptions, phrases)
    packed = distil(teacher, vocabulary, [*descriptions, *phrases], epochs)
    facts = {"seed": seed, "teacher": TEACHER, "descriptions": len(descriptions), "word_pieces": len(vocabulary)}
    save_model(output, "encoder", export_encoder(packed, vocabulary), facts)
    return facts
