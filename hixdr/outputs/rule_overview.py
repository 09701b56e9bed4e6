"""How an audit is grouped and worded, so that the terminal and the report say the same."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import polars as pl

from hixdr.outputs.words import counted, period
from hixdr.rulesets import child_rules, threshold_lines
from hixdr.rulesets.audit import Audit
from hixdr.rulesets.coverage import ATTACK_VERSION
from hixdr.rulesets.noise import Noise
from hixdr.rulesets.tuning import Line, NoisyRule, Tuning

TALKERS_SHOWN = 3

_FAULTS = {
    "broken_rule": "Broken rules",
    "id_clash": "Clashing ids",
    "missing_reference": "Missing references",
    "unset_flowbit": "Flowbits never set",
}
_ADVICE = {
    "duplicate": "Duplicates",
    "near_duplicate": "Near-duplicates",
    "unusual": "Unusual rules",
    "suggested_technique": "Suggested techniques",
}
MEANINGS = {
    "broken_rule": "The sensor refuses or skips these.",
    "id_clash": "Of several rules with one id, the sensor keeps one.",
    "missing_reference": "Wazuh drops a rule whose parent it has not loaded, with only a warning.",
    "unset_flowbit": "These wait for a mark on the connection that no enabled rule sets.",
    "duplicate": "Rules whose conditions are the same.",
    "near_duplicate": "Rules that say the same, and whose conditions overlap.",
    "unusual": "Their wording, level and labels do not fit together. Unusual does not mean wrong.",
    "suggested_technique": "A model's guess, the surest first. Guesses do not count as coverage.",
}
_WHERE_TO_PASTE = {
    threshold_lines.TARGET: "Paste into Suricata's threshold.config",
    child_rules.TARGET: "Paste at the end of Wazuh's local_rules.xml",
}


@dataclass(frozen=True)
class Entry:
    label: str
    title: str
    text: str
    place: str
    own: bool = False


@dataclass(frozen=True)
class Section:
    type: str
    title: str
    is_fault: bool
    entries: list[Entry]

    @property
    def own(self) -> int:
        return sum(entry.own for entry in self.entries)


def sections(audit: Audit) -> list[Section]:
    entries: dict[str, list[Entry]] = {name: [] for name in _FAULTS | _ADVICE}
    entries["broken_rule"] = [Entry("", problem.place, f"{problem.cause}.", "") for problem in audit.corpus.problems]
    for remark in audit.remarks:
        rule = remark.rule
        # The file's folder matters only where two files disagree.
        file = rule["file"] if remark.type == "id_clash" else PurePosixPath(rule["file"]).name
        place = f"{file}:{rule['line']}"
        entries[remark.type].append(Entry(rule["id"], rule["description"], remark.text, place, remark.own))
    return [Section(name, title, name in _FAULTS, entries[name]) for name, title in (_FAULTS | _ADVICE).items()]


def headline(found: list[Section], audit: Audit) -> str:
    faults = sum(len(section.entries) for section in found if section.is_fault)
    return f"{counted(faults, 'fault') if faults else 'No faults'} in {counted(len(audit.corpus.rules), 'rule')}"


def totals(audit: Audit) -> list[dict[str, int | str]]:
    counts = pl.len().alias("rules"), pl.col("enabled", "in_force").sum(), pl.col("file").n_unique().alias("files")
    return audit.corpus.rules.group_by("source", maintain_order=True).agg(*counts).to_dicts()


def facts(audit: Audit) -> list[tuple[str, str]]:
    lines = [
        (
            str(total["source"]).title(),
            f"{counted(int(total['rules']), 'rule')} in {counted(int(total['files']), 'file')}, "
            f"{total['in_force']:,} in force",
        )
        for total in totals(audit)
    ]
    if audit.tuning:
        lines.append(("Logs", _alerts(audit.tuning)))
    return lines


def _alerts(tuning: Tuning) -> str:
    census = tuning.census
    if not census.noisiest:
        return "no alerts of Suricata or Wazuh, so there is nothing to tune"
    first, last = min(noise.first for noise in census.noisiest), max(noise.last for noise in census.noisiest)
    return f"{counted(census.alerts, 'alert')} of {counted(census.rules, 'rule')}, {period(first, last)} UTC"


def coverage(audit: Audit) -> str:
    covered = {technique for tactic in audit.tactics for technique in tactic.covered}
    known = covered | {technique for tactic in audit.tactics for technique in tactic.uncovered}
    return f"Rules that alert name {len(covered)} of the {len(known)} techniques of ATT&CK {ATTACK_VERSION}"


def talkers(noise: Noise, most: int) -> dict[str, list[tuple[str, int]]]:
    """Who opened the connections, where they went, and on which Wazuh agents the alerts arose."""
    roles = {"sources": "source", "destinations": "destination", "hosts": "host"}
    return {role: noise.leading(pl.col(column), most) for role, column in roles.items()}


def who(noise: Noise) -> list[tuple[str, str]]:
    leading = zip(("From", "To", "On"), talkers(noise, TALKERS_SHOWN).values(), strict=True)
    return [(label, ", ".join(f"{name} ({count:,})" for name, count in some)) for label, some in leading if some]


def name(entry: NoisyRule) -> str:
    return (entry.rule and entry.rule["description"]) or entry.noise.name or ""


def outcome(entry: NoisyRule) -> list[str]:
    """What each of a rule's lines would do, or why it has none."""
    effects = [f"Saves {line.removed:,}: {line.effect}. {line.caution or ''}".strip() for line in entry.lines]
    return effects or [f"None. {entry.refusal}"]


def savings(tuning: Tuning) -> str:
    lines = [line for entry in tuning.rules for line in entry.lines]
    if not lines:
        return "No tuning is proposed"
    removed, alerts = sum(line.removed for line in lines), tuning.census.alerts
    return f"{counted(len(lines), 'change')} would have removed {removed:,} of {alerts:,} alerts"


def pastes(tuning: Tuning) -> dict[str, list[str]]:
    """By where they go, and then by what they save. Each is whole with its comment, which holds no text of a log."""
    lines = sorted(((line, entry) for entry in tuning.rules for line in entry.lines), key=lambda pair: -pair[0].removed)
    by_target = {
        title: [_commented(line, entry.noise) for line, entry in lines if line.target == target]
        for target, title in _WHERE_TO_PASTE.items()
    }
    return {title: texts for title, texts in by_target.items() if texts}


def _commented(line: Line, noise: Noise) -> str:
    comment = f"Would have removed {line.removed:,} of the {noise.alerts:,} alerts of rule {noise.rule}."
    comment = f"{comment} {line.caution}" if line.caution else comment
    return f"# {comment}\n{line.text}" if line.target == threshold_lines.TARGET else f"<!-- {comment} -->\n{line.text}"
