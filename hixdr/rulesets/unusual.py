"""Find rules whose parts do not fit together, and say why.

Rules and their embeddings in, scores and reasons out. The autoencoder says how surprising a rule is, and rebuilds it as
it would expect it. The unusualness is that surprise over the threshold for the rule's source. With the expected rule as
the baseline and five fields as players, Shapley values are exact at 32 runs of the network.
"""

from math import comb

import numpy as np
import polars as pl

from hixdr.models.bundle import load_model
from hixdr.models.network import Floats
from hixdr.rulesets.meaning import Encoder, SmallEncoder
from hixdr.rulesets.rule_features import FIELDS, HIGHEST_LEVEL, LABELLED, SOURCES, Layout, judged_labels
from hixdr.rulesets.suricata import priority_of

REASONS = pl.List(pl.Struct({"feature": pl.String, "shap": pl.Float64, "text": pl.String}))

# Fields with less than this share of the largest value are told as one.
_MINOR = 0.15
_NAMED_LABELS = 3
_LEVELS_APART, _LEAST_GAP = 2, 0.1
# Putting one field right changes what the model expects of the others.
_REPAIRS = 3
_NOUNS = {"category": ("class", "classes"), "groups": ("group", "groups"), "techniques": ("technique", "techniques")}


class RuleModel:
    def __init__(self, encoder: SmallEncoder) -> None:
        self.network = load_model(encoder.folder, "rules", encoder=encoder.network.checksum)
        self.layout = Layout(**self.network.facts["layout"])
        self._thresholds = np.array([self.network.facts["thresholds"][source] for source in SOURCES], np.float32)

    def unusualness(self, rows: Floats) -> Floats:
        """Above 1 is unusual."""
        return self.network.run("error", rows=rows) / self._thresholds[self.layout.sources(rows)]

    def expected(self, rows: Floats) -> Floats:
        for _ in range(_REPAIRS):
            rows = self.network.run("rebuilt", rows=rows)
        return rows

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


def find_unusual(rules: pl.DataFrame, embeddings: Floats, encoder: Encoder, explain: int) -> pl.DataFrame:
    """For each rule, its `unusualness`, whether that is above 1 and so `unusual`, and for the top such `reasons`."""
    if not isinstance(encoder, SmallEncoder):
        # The model knows only the embeddings that it was trained on.
        encoder = SmallEncoder()
        embeddings = encoder.embed(rules["description"].to_list())
    model = RuleModel(encoder)
    rows = model.layout.rows(rules, embeddings)
    unusualness = model.unusualness(rows)

    top = np.argsort(-unusualness, kind="stable")[: min(explain, np.count_nonzero(unusualness > 1))]
    labels = rules[top].select(judged_labels(field) for field in LABELLED).to_dicts()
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
    if SOURCES[layout.sources(row[None])[0]] == "suricata":
        if priority_of(level) != priority_of(usual):
            texts["level"] = f"priority {priority_of(level)}, where rules like it have {priority_of(usual)}"
    elif abs(level - usual) >= _LEVELS_APART:
        texts["level"] = f"level {level}, where rules like it have about {usual}"
    for field in LABELLED:
        known = layout.labels[field]
        *gaps, rare_gap = (row - expected)[layout.columns[field]]
        # Where the model doubts a field and cannot tell what belongs there, its gaps stay small.
        least = max(np.abs([*gaps, rare_gap]).max() / 2, _LEAST_GAP)
        odd = [label for gap, label in sorted(zip(gaps, known, strict=True), reverse=True) if gap > least]
        odd += [label for label in own[field] if label not in known and rare_gap > least]
        missing = [label for gap, label in sorted(zip(gaps, known, strict=True)) if gap < -least]
        if odd and missing:
            texts[field] = f"{_listing(field, odd)}, where rules like it have {_listing(field, missing)}"
        elif odd:
            texts[field] = f"the rest of the rule does not fit the {_listing(field, odd)}"
        elif missing:
            texts[field] = f"it lacks the {_listing(field, missing)}, which rules like it have"
    return texts


def _listing(field: str, labels: list[str]) -> str:
    noun, plural = _NOUNS[field]
    more = f" and {len(labels) - _NAMED_LABELS} more" if len(labels) > _NAMED_LABELS else ""
    return f"{noun if len(labels) == 1 else plural} {', '.join(labels[:_NAMED_LABELS])}{more}"
