"""What is worth an analyst's opinion, though not reported: one of each cluster of new or uncertain behaviours."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from hixdr.detect.likeness import clusters
from hixdr.detect.severity import SEVERITIES, score_of, severity_of
from hixdr.detect.tokens import TYPES, values_of
from hixdr.errors import HixdrError
from hixdr.features.catalogue import CIRCUMSTANCES, features_of
from hixdr.features.clock import start_of
from hixdr.incidents.wording import fill
from hixdr.store import examples, kinds, samples, verdicts
from hixdr.store.database import Store, lookup_key
from hixdr.store.samples import Sample

_TOLD = 5
# What a behaviour that the networks have never seen counts for, beside the score of an uncertain one.
_NOVELTY = 0.2


@dataclass(frozen=True)
class Question:
    id: str
    time: datetime
    score: float
    # The hybrid network cannot rebuild it, so it is unlike all that the network was trained on.
    new: bool
    # How many behaviours an answer speaks for, and on how many hosts.
    alike: int
    hosts: int
    summary: str


def is_question(id: str) -> bool:
    return lookup_key(id).startswith("q")


def listed(store: Store, limit: int = 10) -> list[Question]:
    """Those whose answers would teach most come first. What is like a judged example is not asked."""
    where = "doubtful AND log_odds < ? AND id NOT IN (SELECT subject FROM verdicts) ORDER BY log_odds DESC, id"
    unsure = samples.select(store, where, [SEVERITIES["medium"]])
    if not unsure:
        return []
    # What looks like a kind that lacks examples is asked about again, since that is where they will come from.
    wanted = kinds.unfinished(store)
    judged = [example.token for example in examples.listed(store) if example.name not in wanted]
    leaders = clusters(np.array([*judged, *(sample.token for sample in unsure)]))[len(judged) :] - len(judged)
    members = defaultdict(list)
    for sample, leader in zip(unsure, leaders, strict=True):
        members[leader].append(sample)
    asked = [_question(own) for leader, own in members.items() if leader >= 0]
    return sorted(asked, key=lambda one: -max(one.score, _NOVELTY * one.new) * math.log2(1 + one.alike))[:limit]


def answer(store: Store, id: str, attack: bool, who: str, note: str = "", *, name: str | None = None) -> verdicts.Given:
    """It teaches, and silences nothing."""
    wanted = lookup_key(id)
    with store.transaction():
        found = samples.select(store, "id >= ? AND id < ? LIMIT 2", [wanted, wanted + "~"])
        if len(found) != 1:
            raise HixdrError(f'There is no single question "{id}" in {store.folder}. `hixdr questions` lists them.')
        (sample,) = found
        seen = (False, TYPES[sample.token[0] - 1][0], severity_of(sample.log_odds), sample.log_odds, _summary(sample))
        verdict = verdicts.put(
            store, verdicts.Verdict(sample.id, None, attack, name, note, who, datetime.now(UTC), *seen)
        )
        features = json.dumps(values_of(sample.token) | {"networks": sample.log_odds - sample.apart})
        row = [sample.id, sample.id, sample.rule, sample.log_odds, features, sample.slot, sample.scene.tobytes()]
        store.db.execute("INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    return verdicts.Given(verdict, [], 0)


def _question(members: list[Sample]) -> Question:
    first, hosts = members[0], len({sample.asset for sample in members})
    seen = (start_of(first.window), score_of(first.log_odds), bool(first.novel))
    return Question(first.id, *seen, len(members), hosts, _summary(first))


def _summary(sample: Sample) -> str:
    texts = features_of(TYPES[sample.token[0] - 1][0])
    own = {name: value for name, value in values_of(sample.token).items() if value and name not in CIRCUMSTANCES}
    told = "; ".join(fill(texts[name], value=value) for name, value in list(own.items())[:_TOLD])
    return f"{sample.about}: {told}."
