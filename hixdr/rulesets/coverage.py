"""Which ATT&CK techniques the rules name, and which tactics that leaves thin.

Rules in, counts out. Only a rule that can raise an alert counts, and a suggested technique never does.
"""

import json
from dataclasses import dataclass
from importlib.resources import files

import polars as pl

_MATRIX = json.loads(files("hixdr.rulesets").joinpath("attack.json").read_text("utf-8"))
ATTACK_VERSION: str = _MATRIX["version"]
ATTACK_CREDIT: str = _MATRIX["credit"]


@dataclass(frozen=True)
class Technique:
    technique: str
    name: str | None  # a sub-technique has its parent's; None for an id that this version of ATT&CK lacks
    tactics: list[str]
    suricata: int
    wazuh: int

    @property
    def rules(self) -> int:
        return self.suricata + self.wazuh


@dataclass(frozen=True)
class Tactic:
    tactic: str
    covered: list[str]  # techniques that a rule names, itself or through a sub-technique
    uncovered: list[str]


def technique_name(technique: str) -> str | None:
    return _MATRIX["techniques"].get(_parent(technique), {}).get("name")  # type: ignore[no-any-return]


def techniques(rules: pl.DataFrame) -> list[Technique]:
    """The most named first."""
    named = rules.filter("in_force", ~pl.col("silent")).select("source", "techniques").explode("techniques")
    counts = (
        named.drop_nulls()
        .group_by("techniques")
        .agg((pl.col("source") == source).sum().alias(source) for source in ("suricata", "wazuh"))
        .sort(pl.col("suricata") + pl.col("wazuh"), "techniques", descending=[True, False])
    )
    return [
        Technique(technique, technique_name(technique), _tactics_of(technique), suricata, wazuh)
        for technique, suricata, wazuh in counts.iter_rows()
    ]


def tactics(named: list[Technique]) -> list[Tactic]:
    """In the order of an attack."""
    covered = {_parent(technique.technique) for technique in named}
    found = []
    for tactic in _MATRIX["tactics"]:
        members = {technique for technique in _MATRIX["techniques"] if tactic in _tactics_of(technique)}
        found.append(Tactic(tactic, sorted(members & covered), sorted(members - covered)))
    return found


def _tactics_of(technique: str) -> list[str]:
    return list(_MATRIX["techniques"].get(_parent(technique), {}).get("tactics", []))


def _parent(technique: str) -> str:
    return technique.partition(".")[0]
