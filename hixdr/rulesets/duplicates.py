"""Find rules that raise the same alert twice.

Rules and the embeddings of their descriptions in, remarks out. Words alone would call thousands of indicator rules
duplicates, since they differ only in a domain or a hash. So logic comes first: two rules are compared only if they look
for the same values, bar one test at most, and such pairs are found by hashing. The descriptions must then agree too.
Variants for another port, another parent or another letter case fire on other events, and are no repeats.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.rulesets.remark import Remark, ids, reference
from hixdr.rulesets.searches import plain, searches_of

SIMILAR = 0.9  # cosine of two descriptions
_MOST_COMPARED = 50  # rules of one essence that another is held against
_DIFFERENCES_SHOWN = 4

_HEADER = re.compile(r"(?P<over>\S+) (?P<from>\S+) (?P<from_port>\S+) \S+ (?P<to>\S+) (?P<to_port>\S+)")
_SEARCHING = ("content:", "pcre:", "match", "regex", "field")
_LINEAGE = ("if_", "level ", "frequency:", "noalert")  # With one of these more, a rule has another job.
_LONGEST_ESSENCE = 200


def duplicates(rules: pl.DataFrame) -> Iterator[Remark]:
    """The largest group first. Each is listed under the rule that Wazuh tries first, or under Suricata's gravest."""
    conditions, level, in_wazuh = pl.col("conditions"), pl.col("level"), pl.col("source") == "wazuh"
    groups = (
        # A Wazuh rule with no condition is a placeholder, and one with `noalert` lets the next have its turn.
        rules.filter(conditions.list.len() > 0, ~(in_wazuh & conditions.list.contains("noalert")))
        .filter(pl.struct("source", "conditions").is_duplicated())
        .sort(in_wazuh & (level == 0), level, descending=True, maintain_order=True)
        .group_by("source", "conditions", maintain_order=True)
        .agg(reference(), level.max(), alerting=(~pl.col("silent")).all())
        .sort(pl.col("reference").list.len(), "level", descending=True, maintain_order=True)
    )
    for source, (first, *others), alerting in groups.select("source", "reference", "alerting").iter_rows():
        text = f"It has the same conditions as {ids(others)}."
        if source == "wazuh":
            text += f" Wazuh tries this one first, so the other{'s never fire' if others[1:] else ' never fires'}."
        elif alerting:
            text += " Each of them alerts on the same traffic."
        yield Remark("duplicate", first, text, others)


def near_duplicates(rules: pl.DataFrame, embeddings: NDArray[np.float32]) -> list[Remark]:
    """Each rule is listed once, under the broadest rule that it repeats. The closest wording comes first."""
    conditions = rules["conditions"].to_list()
    essences = [
        _signature_essence(tests) if source == "suricata" else _host_rule_essence(tests, level)
        for source, level, tests in zip(rules["source"], rules["level"], conditions, strict=True)
    ]
    heads: dict[frozenset[str], list[int]] = defaultdict(list)
    repeats: dict[int, list[tuple[float, int]]] = defaultdict(list)
    distinct = np.flatnonzero(rules.select(pl.struct("source", "conditions").is_first_distinct()).to_series())
    for rule in sorted(distinct.tolist(), key=lambda rule: len(essences[rule])):
        essence = essences[rule]
        broader = [head for shorter in _without_one(essence) for head in heads.get(shorter, ())]
        alike = heads.get(essence, []) + broader
        if candidates := [head for head in alike if not _exclusive(conditions[head], conditions[rule])]:
            similarities = embeddings[candidates] @ embeddings[rule]
            if similarities.max() >= SIMILAR:
                repeats[candidates[similarities.argmax()]].append((min(float(similarities.max()), 1.0), rule))
                continue
        if len(heads[essence]) < _MOST_COMPARED:
            heads[essence].append(rule)

    references = rules.select(reference()).to_series()
    remarks = []
    for head, found in repeats.items():
        found.sort(key=lambda repeat: -repeat[0])
        similarity, closest = found[0]
        others = [references[rule] for _, rule in found]
        text = (
            f"Nearly the same as {ids(others)}. {_difference(conditions[head], conditions[closest], others[0]['id'])}"
        )
        remarks.append(Remark("near_duplicate", references[head], text, others, {"similarity": similarity}))
    return sorted(remarks, key=lambda remark: -remark.facts["similarity"])


def _without_one(essence: frozenset[str]) -> Iterator[frozenset[str]]:
    """What is left must still look for something: a rule with no test is the parent of all and the twin of none."""
    if len(essence) > _LONGEST_ESSENCE:
        return iter(())
    searching = {test for test in essence if test.startswith(_SEARCHING)}
    return (essence - {test} for test in sorted(essence) if searching - {test} and not test.startswith(_LINEAGE))


def _signature_essence(conditions: list[str]) -> frozenset[str]:
    header, *options = conditions
    searches, others = searches_of(options)
    parts = _HEADER.fullmatch(header)
    if not (parts and searches):
        return frozenset({header, *options})  # The addresses and ports are what it looks for.
    ends = {f"{name} {value}" for name, value in parts.groupdict().items() if value != "any"}
    return frozenset({*ends, *others, *(search.key for search in searches)})


def _exclusive(broad: list[str], narrow: list[str]) -> bool:
    """Whether two signatures want the same text in another letter case, or at another place."""
    wanted = {search.key: search for search in searches_of(narrow)[0]}
    return any(search.key in wanted and search.excludes(wanted[search.key]) for search in searches_of(broad)[0])


def _host_rule_essence(conditions: list[str], level: int) -> frozenset[str]:
    """A narrower sibling of another level is how Wazuh's rules are meant to be written."""
    tests = (re.sub(r" type=\w+|[\^$]", "", test.lower()).strip() for test in conditions)
    return frozenset({f"level {level}", *tests})


def _difference(own: list[str], other: list[str], other_id: str) -> str:
    def lacking(tests: list[str], others: list[str]) -> list[str]:
        known = set(map(plain, others))
        return [test.strip() for test in tests if plain(test) not in known]

    sides = {"Only this one has": lacking(own, other), f"Only {other_id} has": lacking(other, own)}
    said = [
        f"{side}: {'; '.join(test[:80] for test in tests[:_DIFFERENCES_SHOWN])}."
        for side, tests in sides.items()
        if tests
    ]
    return " ".join(said) or "They have the same tests, in another order or spelling."
