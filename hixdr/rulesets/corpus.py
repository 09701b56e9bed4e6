"""Read Suricata and Wazuh rules as one corpus.

Paths in, one frame out, with the columns of `rule.RULE` and `in_force`. Every definition is kept, the disabled and the
superseded too; `in_force` marks the one definition of an id that the sensor would use.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from hixdr.errors import HixdrError
from hixdr.rulesets import classes, suricata, wazuh
from hixdr.rulesets.files import Search
from hixdr.rulesets.rule import Problem

_FORMATS = {"wazuh": wazuh.recognises, "suricata": suricata.recognises, "classes": classes.recognises}


@dataclass(frozen=True)
class Corpus:
    rules: pl.DataFrame
    problems: list[Problem]
    files: list[str]  # the rule files and archives that were read
    other_files: list[str]  # those among the paths that hold no rules


def read_rules(paths: Sequence[str]) -> Corpus:
    search = Search(_format)
    search.run(paths)
    priorities = classes.priorities(search.found.get("classes", []))
    signatures, broken_signatures = suricata.parse(search.found.get("suricata", []), priorities)
    host_rules, broken_host_rules = wazuh.parse(search.found.get("wazuh", []))
    problems = search.problems + broken_signatures + broken_host_rules
    rules = pl.concat([signatures, host_rules], rechunk=True)
    if rules.is_empty():
        advice = "Give Suricata rule files or Wazuh rule XML: as files, folders, .gz or tar archives."
        reason = f"The first fault is {problems[0]}" if problems else advice
        raise HixdrError(f"{', '.join(paths)}: no usable rule. {reason}")
    return Corpus(rules.with_columns(in_force=_in_force()), problems, search.read, search.others)


def _format(head: str) -> str | None:
    return next((name for name, recognises in _FORMATS.items() if recognises(head)), None)


def _in_force() -> pl.Expr:
    """Suricata keeps the highest revision and Wazuh the last overwrite. Otherwise both keep the first."""
    position = pl.int_range(pl.len())
    claim = pl.when("overwrite").then(position + 1).otherwise(pl.col("revision").fill_null(0))
    strongest_first = pl.arg_sort_by(~pl.col("enabled"), -claim, position)
    wins = pl.struct("source", "id").gather(strongest_first).is_first_distinct()
    return pl.col("enabled") & wins.gather(strongest_first.arg_sort())
