"""Find rules whose parts do not fit together, and say why.

Rules and their embeddings in, scores and reasons out. The autoencoder rebuilds each rule as it would expect it; the
unusualness is the gap between the two, over the threshold for the rule's source. With the expected rule as the baseline
and five fields as players, Shapley values are exact at 32 runs of the network.
"""

from collections.abc import Callable
from math import comb

import numpy as np
import polars as pl

from hixdr.models.bundle import SHIPPED, load_model
from hixdr.models.network import Floats, Network
from hixdr.rulesets.meaning import Encoder, SmallEncoder
from hixdr.rulesets.rule_features import HIGHEST_LEVEL, LABELLED, SOURCES, Layout, labels_of

FIELDS = ("description", "level", *LABELLED)
REASONS = pl.List(pl.Struct({"feature": pl.String, "shap": pl.Float64, "text": pl.String}))

# Fewer rules than this cannot teach a model what is usual.
_LEAST_RULES_TO_LEARN = 2000
# Fields with less than this share of the largest value are told as one.
_MINOR = 0.15
_NAMED_LABELS = 3
_NOUNS = {"category": "class", "groups": "group", "techniques": "technique"}


class RuleModel:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.layout = Layout(**network.facts["layout"])
        self._thresholds = np.array([network.facts["thresholds"][source] for source in SOURCES], np.float32)

    @classmethod
    def for_encoder(cls, encoder: SmallEncoder) -> "RuleModel":
        return cls(load_model(encoder.folder, "rules", encoder=encoder.network.checksum))

    def unusualness(self, rows: Floats) -> Floats:
        """Above 1 is unusual."""
        source = rows[:, self.layout.columns["source"].start].astype(int)
        return self._network.run("error", rows=rows) / self._thresholds[source]

    def expected(self, rows: Floats) -> Floats:
        rebuilt, source = self._network.run("rebuilt", rows=rows), self.layout.columns["source"]
        rebuilt[:, source] = rows[:, source]
        return rebuilt

    def shapley_values(self, rows: Floats) -> Floats:
        """What each of `FIELDS` adds to the unusualness of the expected rule."""
        expected, columns, count = self.expected(rows), self.layout.columns, len(FIELDS)
        values = np.zeros((len(rows), count), np.float32)
        for coalition in range(1 << count):
            mixed, size = expected.copy(), coalition.bit_count()
            inside = [bool(coalition >> player & 1) for player in range(count)]
            for field in np.compress(inside, FIELDS):
                mixed[:, columns[field]] = rows[:, columns[field]]
            shares = [1 / comb(count - 1, size - 1) if plays else -1 / comb(count - 1, size) for plays in inside]
            values += np.outer(self.unusualness(mixed), shares) / count
        return values


def find_unusual(
    rules: pl.DataFrame,
    embeddings: Floats,
    encoder: Encoder,
    explain: int = 100,
    learn: Callable[[pl.DataFrame, Floats], RuleModel] | None = None,
) -> pl.DataFrame:
    """For each rule, its `unusualness`, whether that is above 1 and so `unusual`, and for the top ones `reasons`.

    The shipped model fits only the shipped encoder. For another, pass `hixdr.learn.rule_model.learn_rules` as `learn`,
    which this layer may not import. Without it, or with too few rules, the shipped encoder reads the rules again.
    """
    if isinstance(encoder, SmallEncoder):
        model = RuleModel.for_encoder(encoder)
    elif learn and len(rules) >= _LEAST_RULES_TO_LEARN:
        model = learn(rules, embeddings)
    else:
        shipped = SmallEncoder(SHIPPED)
        model, embeddings = RuleModel.for_encoder(shipped), shipped.embed(rules["description"].fill_null("").to_list())
    rows = model.layout.rows(rules, embeddings)
    unusualness = model.unusualness(rows)

    top = np.argsort(-unusualness, kind="stable")[: max(explain, 0)]
    labels = rules[top].select(labels_of(field) for field in LABELLED).to_dicts()
    reasons: list[list[dict[str, object]]] = [[] for _ in range(len(rules))]
    for place, own, expected, values in zip(
        top, labels, model.expected(rows[top]), model.shapley_values(rows[top]), strict=True
    ):
        reasons[place] = _reasons(_departures(model.layout, own, rows[place], expected), values)
    return pl.DataFrame(
        {"unusualness": unusualness, "unusual": unusualness > 1, "reasons": reasons},
        schema={"unusualness": pl.Float64, "unusual": pl.Boolean, "reasons": REASONS},
    )


def _reasons(departures: dict[str, str], values: Floats) -> list[dict[str, object]]:
    """The largest first. The last stands for all that is too small to tell, so that the values still add up."""
    shares = dict(zip(FIELDS, values.tolist(), strict=True))
    told = sorted(departures, key=shares.__getitem__, reverse=True)
    told = [field for field in told if shares[field] >= _MINOR * shares[told[0]]]
    reasons: list[dict[str, object]] = [
        {"feature": field, "shap": shares[field], "text": departures[field]} for field in told
    ]
    rest = sum(share for field, share in shares.items() if field not in told)
    return [*reasons, {"feature": "rest", "shap": rest, "text": "the rest of the rule"}]


def _departures(layout: Layout, own: dict[str, list[str]], row: Floats, expected: Floats) -> dict[str, str]:
    """In words, how each field differs from what the model expected. One that does not is left out."""
    texts = {"description": "its wording is unlike that of rules with these labels"}
    level, usual = (round(float(values[layout.columns["level"].start]) * HIGHEST_LEVEL) for values in (row, expected))
    if level != usual:
        texts["level"] = f"level {level}, where rules like it have about {usual}"
    for field, noun in _NOUNS.items():
        known = layout.labels[field]
        *gaps, rare_gap = (row - expected)[layout.columns[field]]
        odd = [label for gap, label in sorted(zip(gaps, known, strict=True), reverse=True) if gap > 0.5]
        missing = [label for gap, label in sorted(zip(gaps, known, strict=True)) if gap < -0.5]
        rare = [label for label in own[field] if label not in known] if rare_gap > 0.5 else []
        phrasings = (
            ("rules like it seldom have the {}", odd),
            ("few rules anywhere have the {}", rare),
            ("it lacks the {}, which rules like it have", missing),
        )
        if said := [phrasing.format(_listing(noun, labels)) for phrasing, labels in phrasings if labels]:
            texts[field] = "; ".join(said)
    return texts


def _listing(noun: str, labels: list[str]) -> str:
    more = f" and {len(labels) - _NAMED_LABELS} more" if len(labels) > _NAMED_LABELS else ""
    return f"{noun}{'s' * (len(labels) > 1)} {', '.join(labels[:_NAMED_LABELS])}{more}"
