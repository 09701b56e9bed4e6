"""Load the shipped soft rules and the user's own."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import polars as pl

from hixdr import yaml_file
from hixdr.detect.severity import SEVERITIES
from hixdr.detect.soft_rule import Facts, SoftRule
from hixdr.errors import HixdrError


def load_rules(own: Iterable[Path] = ()) -> dict[str, SoftRule]:
    """By id. A user's rule replaces a shipped one with the same id, and must pass its own examples."""
    shipped = [yaml_file.load(path, SoftRule) for path in _rule_files(Path(str(files("hixdr.rules"))))]
    added: dict[str, SoftRule] = {}
    problems = []
    for path in dict.fromkeys(path for place in own for path in _rule_files(place)):
        try:
            rule = yaml_file.load(path, SoftRule)
        except HixdrError as error:
            problems.append(str(error))
            continue
        problems += [f"{path}: {problem}" for problem in failed_examples(rule)]
        if added.setdefault(rule.id, rule) is not rule:
            problems.append(f'{path}: another of your rules already has the id "{rule.id}".')
    if problems:
        raise HixdrError(" ".join(problems))
    return {rule.id: rule for rule in shipped} | added


def failed_examples(rule: SoftRule) -> Iterator[str]:
    for example in rule.examples:
        values = {name: [example.given.get(name)] for name in (*rule.features, *rule.when)}
        facts = Facts(pl.DataFrame(values))
        log_odds = rule.fused(facts).item()
        fired = rule.applies(facts).item() and log_odds >= SEVERITIES["low"]
        outcome = "nothing" if not fired else "read" if log_odds >= SEVERITIES["medium"] else "low"
        if outcome != example.expect:
            yield f'the example "{example.about}" expects {example.expect} but gives {outcome} ({log_odds:+.1f}).'


def _rule_files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    found = sorted(path for path in place.rglob("*") if path.suffix.lower() in (".yaml", ".yml"))
    if not found:
        raise HixdrError(f"{place}: holds no soft rules. They are files that end in .yaml.")
    return found
