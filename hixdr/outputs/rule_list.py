"""Print a corpus, one rule a line.

Lines are neither wrapped nor coloured, so that `grep` works on them and fifty thousand print at once.
"""

import json
import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

import polars as pl

from hixdr.outputs.text import visible
from hixdr.outputs.words import counted
from hixdr.rulesets.rule import Problem

PROBLEMS_SHOWN = 20

_FIELDS = ("source", "id", "enabled", "in_force", "description", "category", "level", "groups", "techniques", "action")
_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")


def print_problems(problems: list[Problem]) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        print(f"warning: {visible(str(problem))}", file=sys.stderr)
    if len(problems) > PROBLEMS_SHOWN:
        rest = counted(len(problems) - PROBLEMS_SHOWN, "more fault")
        print(f"warning: and {rest}; `hixdr rules audit --format json` names them all", file=sys.stderr)


def print_passed_over(given: Iterable[str], without_rules: Collection[str]) -> None:
    """Only files that the user named: folders hold licences and settings too."""
    for name in given:
        if str(Path(name)) in without_rules:
            print(f"warning: {visible(name)}: holds no Suricata or Wazuh rule", file=sys.stderr)


def print_json(rules: pl.DataFrame) -> None:
    lines = rules.select(*_FIELDS, "revision", "file", "line").write_ndjson()
    sys.stdout.write(_NOT_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], lines))


def print_table(rules: pl.DataFrame) -> None:
    state = pl.when("in_force").then(pl.lit("enabled")).when("enabled").then(pl.lit("replaced"))
    columns = rules.select("source", "id", state.otherwise(pl.lit("disabled")).alias("state"), "level", "description")
    width = max(2, *map(len, rules["id"]))
    lines = [
        f"{source:8}  {identifier:{width}}  {state:8}  {level:>5}  {visible(description)}\n"
        for source, identifier, state, level, description in [map(str.upper, columns.columns), *columns.rows()]
    ]
    sys.stdout.write("".join(lines).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
