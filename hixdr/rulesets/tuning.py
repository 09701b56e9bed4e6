"""Turn the noise in the logs into lines to paste.

Rules, alerts and the allowlist in; the noisiest rules out, each with its lines or the reason why it has none. The
alerts are read twice: once to find who makes the noise, and once to try every proposed line on them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import polars as pl

from hixdr.config.site import Allowance
from hixdr.rulesets import child_rules, threshold_lines
from hixdr.rulesets.links import names_group
from hixdr.rulesets.noise import RULE_KEY, Census, Noise, alerts_of, take_census
from hixdr.rulesets.proposal import Proposal
from hixdr.schema import GRAVE_LEVEL

RULES_RANKED = 50
# A line that saves fewer alerts, or a smaller share of its rule's, is not worth keeping.
LEAST_REMOVED, LEAST_SHARE = 20, 0.02

_NEARLY_AS_GOOD = 0.8
_LOWEST_ALERT_LEVEL = 3
_FIRST_ID, _OWN_IDS = 110_000, range(100_000, 120_001)


@dataclass(frozen=True)
class Line:
    action: str  # "suppress" or "rate_limit"
    target: str
    text: str
    effect: str
    removed: int
    caution: str | None


@dataclass
class NoisyRule:
    noise: Noise
    rule: dict[str, Any] | None  # the definition, if it is among the files
    lines: list[Line] = field(default_factory=list)
    refusal: str | None = None  # why it has no line


@dataclass(frozen=True)
class Tuning:
    census: Census
    rules: list[NoisyRule]


def tune(
    rules: pl.DataFrame,
    events: Callable[[], Iterable[pl.DataFrame]],
    originals: Callable[[Iterable[int]], dict[int, str]],
    allow: Sequence[Allowance],
) -> Tuning:
    """`events` gives all events in order of time, anew at each call."""
    census = take_census(map(alerts_of, events()), RULES_RANKED)
    noisy = [NoisyRule(noise, _definition(rules, noise.ruleset, noise.rule)) for noise in census.noisiest]
    in_wazuh = (noise for noise in census.noisiest if noise.log == "wazuh")
    records = originals(origin for noise in in_wazuh for origin in noise.talkers["origin"][: child_rules.TALKERS_TRIED])

    proposed: dict[tuple[str, ...], list[Proposal]] = {}
    for entry in noisy:
        entry.refusal = _untouchable(entry)
        if not entry.refusal:
            proposed[_key(entry)], entry.refusal = _propose(entry, rules, records, allow)
    if any(proposed.values()):
        for alerts in map(alerts_of, events()):
            for key, of_rule in alerts.partition_by(RULE_KEY, as_dict=True).items():
                _try(proposed.get(key, []), of_rule)

    taken = census.wazuh_ids | set(rules.filter(source="wazuh")["id"])
    # People number their own rules upwards from the bottom of the range.
    preferred = chain(range(_FIRST_ID, _OWN_IDS.stop), reversed(range(_OWN_IDS.start, _FIRST_ID)))
    unused_ids = (number for number in preferred if str(number) not in taken)
    for entry in noisy:
        worthwhile = _worthwhile(proposed.get(_key(entry), []), entry.noise.alerts)
        entry.lines = [_line(proposal, unused_ids) for proposal in worthwhile]
        entry.refusal = None if entry.lines else entry.refusal or "Its alerts come in bursts or seldom repeat."
    return Tuning(census, noisy)


def _key(entry: NoisyRule) -> tuple[str, ...]:
    return entry.noise.ruleset, entry.noise.rule, entry.noise.log


def _definition(rules: pl.DataFrame, ruleset: str, number: str | None) -> dict[str, Any] | None:
    """An alert's id has no gid. One that fits several gids is as good as unknown."""
    found = rules.filter(pl.col("id").str.replace(r"^\d+:", "") == pl.lit(number, pl.String), source=ruleset)
    return found.sort("in_force").row(-1, named=True) if found["id"].n_unique() == 1 else None


def _untouchable(entry: NoisyRule) -> str | None:
    noise, rule = entry.noise, entry.rule or {}
    if noise.dropped or (rule.get("action") or "").startswith(("drop", "reject")):
        return "It blocks traffic, and without its alerts it would do so unseen."
    if max(noise.level, rule.get("level", 0)) >= GRAVE_LEVEL:
        return "It is a grave rule. Find the cause of its alerts."
    if rule and not rule["in_force"]:
        return "It is disabled already."
    if noise.alerts < LEAST_REMOVED:
        return "It has too few alerts."
    if noise.ruleset == "suricata" and noise.talkers["source"].is_null().all():
        return "Its alerts name no address, so no line could be narrow."
    return None


def _propose(
    entry: NoisyRule, rules: pl.DataFrame, records: dict[int, str], allow: Sequence[Allowance]
) -> tuple[list[Proposal], str | None]:
    """With the reason to give if none of them proves its worth."""
    noise, rule = entry.noise, entry.rule
    unknown = "Its rule is not among the files given, so what a line would do to it is not known."
    if noise.ruleset == "suricata" and rule:
        suppressions = list(threshold_lines.suppressions(noise, rule, allow))
        if rule["throttled"]:
            return suppressions, "It has a threshold of its own, which a line in threshold.config would replace."
        return [*suppressions, *threshold_lines.limits(rule)], None
    if noise.ruleset == "suricata" and noise.log == "wazuh" and noise.rule.isdecimal():
        record = next((records[origin] for origin in noise.talkers["origin"] if origin in records), "")
        rule = _definition(rules, "wazuh", child_rules.repeating_rule(record))
    return _propose_children(noise, rule, rules, records, allow) if rule else ([], unknown)


def _propose_children(
    noise: Noise, parent: dict[str, Any], rules: pl.DataFrame, records: dict[int, str], allow: Sequence[Allowance]
) -> tuple[list[Proposal], str | None]:
    if not _LOWEST_ALERT_LEVEL <= parent["level"] < GRAVE_LEVEL:
        return [], f"Rule {parent['id']} now has level {parent['level']}."
    counting = _counting(rules, parent)
    if len(grave := counting.filter(pl.col("level") >= GRAVE_LEVEL)):
        return [], f"The grave rule {grave['id'][0]} counts its alerts, and a child rule would hide them from it."
    counters = f"rule{'s' * (len(counting) > 1)} {', '.join(counting['id'])}" if len(counting) else None
    limit = not counters and not parent["throttled"]
    proposals = list(child_rules.proposals(noise, parent, records, allow, limit))
    if counters:
        caution = f"These events will no longer count towards {counters}."
        reason = f"Its alerts count towards {counters}, and a rate limit would stop that."
        return [replace(proposal, caution=caution) for proposal in proposals], reason
    if parent["throttled"]:
        return proposals, "It already fires only on repeats."
    return proposals, None if proposals else "No one host or peer repeats the same alert."


def _counting(rules: pl.DataFrame, parent: dict[str, Any]) -> pl.DataFrame:
    """The rules from whose counts a child would take its events.

    Only the last rule that matched is counted. Sharing the parent's groups does not help the child: a rule that counts
    a group knows only those members that loaded before it.
    """
    tests = rules.filter("in_force", source="wazuh").select("id", "level", "conditions").explode("conditions")
    counts = tests.with_columns(
        sid=pl.col("conditions").str.extract(r"^if_matched_sid:\s*0*(\d+)"),
        group=pl.col("conditions").str.extract(r"^if_matched_group:\s*(.+)"),
    )
    groups = [pattern for pattern in counts["group"].drop_nulls() if names_group(pattern, parent["groups"])]
    return counts.filter((pl.col("sid") == parent["id"]) | pl.col("group").is_in(groups)).unique("id").sort("id")


def _try(proposals: list[Proposal], alerts: pl.DataFrame) -> None:
    """A suppressed alert reaches no rate limit, so no alert is counted as removed twice."""
    for proposal in sorted(proposals, key=lambda proposal: not proposal.suppresses):
        proposal.trial.run(alerts)
        if proposal.suppresses:
            alerts = alerts.filter(~proposal.trial.matches.fill_null(False))


def _worthwhile(proposals: list[Proposal], alerts: int) -> list[Proposal]:
    least = max(LEAST_REMOVED, LEAST_SHARE * alerts)
    suppressions = [proposal for proposal in proposals if proposal.suppresses and proposal.trial.removed]
    limits = [proposal for proposal in proposals if proposal.trial.steady and proposal.trial.removed >= least]
    if limits and limits[0].target == threshold_lines.TARGET:
        enough = _NEARLY_AS_GOOD * max(limit.trial.removed for limit in limits)
        limits = [next(limit for limit in limits if limit.trial.removed >= enough)]
    return suppressions + limits


def _line(proposal: Proposal, unused_ids: Iterator[int]) -> Line:
    action = "suppress" if proposal.suppresses else "rate_limit"
    text = proposal.spell(unused_ids)
    return Line(action, proposal.target, text, proposal.effect, proposal.trial.removed, proposal.caution)
