"""Train the heads that name a description's themes and technique.

Rules and phrases in, the `meaning` model out. One telling word must count in a long text, so the heads read the
strongest match of any pair of neighbouring words beside the embedding of the whole.
"""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from hixdr.learn.encoder import WIDTH
from hixdr.learn.export import to_onnx
from hixdr.learn.families import PREFIX, TRAINING, evened
from hixdr.learn.labels import label_rules, read_phrases
from hixdr.learn.seed import reseed
from hixdr.models.bundle import save_model
from hixdr.models.pieces import INNER, MOST_PIECES, PADDING
from hixdr.rulesets.meaning import THEMES, SmallEncoder
from hixdr.rulesets.rule_features import labels_of

_PATTERNS, _HIDDEN, _BATCH = 192, 192, 128
# Examples of each origin in one epoch.
_DRAWN = {"phrase": 4000, "suricata": 2500, "wazuh": 2500, "noise": 600}
_LEAST_FAMILIES = 5
# Wazuh fills these in before anyone sees the alert.
_PLACEHOLDER = r"\$\([^)]*\)"
_INPUTS = ("sentence", "words")
# A rule that names no technique may still have one, so it is weak evidence for "none".
_SILENCE_WEIGHT = 0.15
_SETTINGS = """detected|observed|found|reported|possible|suspected|alert|warning|custom rule|event|on the server|on a
workstation|on endpoint|by user|for account|from address|in production|on linux|windows|host|seen|has been|was|again
today|at night|critical|notice|local|company|network|process|activity|attempt|of the|in the office|agent|system"""
_FILLERS = " ".join(_SETTINGS.split()).split("|")


class Heads(nn.Module):
    def __init__(self, techniques: int) -> None:
        super().__init__()
        self.patterns = nn.Linear(2 * WIDTH, _PATTERNS, bias=False)
        self.judge = nn.Sequential(
            nn.Dropout(0.15),
            nn.Linear(WIDTH + _PATTERNS, _HIDDEN),
            nn.ReLU(),
            nn.Dropout(0.15),
            # The last output stands for "no technique".
            nn.Linear(_HIDDEN, len(THEMES) + techniques + 1),
        )

    def logits(self, embedding: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        # Padding is zero, and without a bias it matches nothing.
        matches = self.patterns(torch.cat([words[:, :-1], words[:, 1:]], dim=2)).amax(dim=1).relu()
        logits = self.judge(torch.cat([embedding, matches], dim=1) * 4)
        return logits[:, : len(THEMES)], logits[:, len(THEMES) :]

    def forward(self, embedding: Tensor, words: Tensor) -> Tensor:
        themes, techniques = self.logits(embedding, words)
        return torch.cat([themes.sigmoid(), techniques.softmax(dim=1)[:, :-1]], dim=1)


def train_heads(encoder: SmallEncoder, rules: pl.DataFrame, epochs: int) -> tuple[Heads, list[str]]:
    """The heads, and the techniques that they can name."""
    phrases, rules = read_phrases(), label_rules(rules).with_columns(labels_of("techniques"))
    named = rules.explode("techniques").drop_nulls("techniques").group_by("techniques").agg(pl.n_unique("family"))
    common = named.filter(pl.col("family") >= _LEAST_FAMILIES)["techniques"]
    techniques = sorted({*common, *phrases["techniques"].explode().drop_nulls()})
    noise = pl.DataFrame({"description": "", "family": "", "source": "noise"} | dict.fromkeys(THEMES, False))
    examples = pl.concat([rules, phrases.with_columns(source=pl.lit("phrase")), noise], how="diagonal_relaxed")

    themes = torch.from_numpy(examples.select(pl.col(THEMES).cast(pl.Float32)).to_numpy(writable=True))
    wanted_techniques, chances = _technique_targets(examples, techniques), _chances(examples)
    texts, sources = examples["description"].to_list(), examples["source"].to_list()
    strangers = [piece.removeprefix(INNER) for piece in encoder.network.facts["vocabulary"].split()]
    heads, drawn = Heads(len(techniques)), min(sum(_DRAWN.values()), len(examples))
    optimiser = torch.optim.AdamW(heads.parameters(), 3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for batch in torch.split(torch.multinomial(chances, drawn, replacement=True), _BATCH):
            pieces = encoder.tokenise([_reworded(texts[row], sources[row], strangers) for row in batch.tolist()])
            embedding, words = (torch.from_numpy(encoder.network.run(name, pieces=pieces)) for name in _INPUTS)
            words = words[:, : (pieces != PADDING).sum(axis=1).max() + 1]
            # Shaken vectors stand in for the synonyms that the examples lack.
            words = words + torch.randn_like(words) * 0.05 * words.any(dim=2, keepdim=True)
            theme_logits, technique_logits = heads.logits(embedding, words)
            misses = nn.functional.binary_cross_entropy_with_logits(
                theme_logits, themes[batch].nan_to_num(), ~themes[batch].isnan(), reduction="sum"
            ) + nn.functional.cross_entropy(technique_logits, wanted_techniques[batch], reduction="sum")
            optimiser.zero_grad()
            torch.autograd.backward(misses / len(batch))
            optimiser.step()
        schedule.step()
    return heads.eval(), techniques


def _technique_targets(examples: pl.DataFrame, techniques: Sequence[str]) -> Tensor:
    held = examples["techniques"].fill_null([])
    targets = np.column_stack([held.list.contains(technique) for technique in techniques]).astype(np.float32)
    harmless = examples.select(pl.col("housekeeping").fill_null(False) | (pl.col("source") == "noise")).to_series()
    none = np.where(targets.any(axis=1), 0, np.where(harmless, 1, _SILENCE_WEIGHT))
    return torch.tensor(np.column_stack([targets / targets.sum(axis=1, keepdims=True).clip(1), none])).float()


def _chances(examples: pl.DataFrame) -> Tensor:
    """Large families and common themes are drawn less often than their size would have it."""
    weighed = examples.with_columns(weight=pl.len().over("source", "family") ** -0.5)
    weight = pl.col("weight") / pl.col("weight").sum().over("source", *THEMES).sqrt()
    weighed = weighed.with_columns(weight=weight)
    share = pl.col("weight") / pl.col("weight").sum().over("source") * pl.col("source").replace_strict(_DRAWN)
    return torch.tensor(weighed.select(share).to_series().to_list())


def _reworded(text: str, source: str, strangers: Sequence[str]) -> str:
    """As another author might put it: without the publisher's prefix, and among names that mean nothing."""

    def name() -> str:
        return "".join(random.choices(strangers, k=random.randint(1, 2)))

    if source == "noise":
        foreign = "".join(chr(random.randrange(0x400, 0x9FFF)) for _ in range(random.choice((0, 0, 0, 12))))
        return " ".join(
            [foreign, *random.choices([name(), name(), *random.sample(_FILLERS, 3)], k=random.randrange(6))]
        )
    text = re.sub(_PLACEHOLDER, lambda _: name(), text)
    words = (re.sub(PREFIX, "", text) if random.random() < 0.6 else text).split()
    for _ in range(random.randrange(5 if source == "phrase" else 2)):
        place = random.choice((0, len(words), len(words), random.randint(0, len(words))))
        words.insert(place, random.choice(_FILLERS) if random.random() < 0.6 else name())
    return " ".join(words)


def export_heads(heads: Heads, techniques: Sequence[str], encoder: SmallEncoder) -> bytes:
    examples = {"sentence": torch.zeros(2, WIDTH), "words": torch.zeros(2, MOST_PIECES, WIDTH)}
    facts = {"themes": THEMES, "techniques": techniques, "encoder": encoder.network.checksum}
    return to_onnx(heads, examples, ["probabilities"], facts)


def build_meaning(rules: pl.DataFrame, output: Path, seed: int = 1, epochs: int = 30) -> dict[str, object]:
    """The bundle `output` already holds the encoder."""
    reseed(seed)
    encoder, rules = SmallEncoder(output), evened(rules.filter(TRAINING))
    heads, techniques = train_heads(encoder, rules, epochs)
    facts: dict[str, object] = {"seed": seed, "rules": len(rules), "techniques": len(techniques)}
    save_model(output, "meaning", export_heads(heads, techniques, encoder), facts)
    return facts
