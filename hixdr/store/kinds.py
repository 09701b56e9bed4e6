"""Kinds of attack that analysts have named. From a few examples, each becomes a soft rule."""

from collections import defaultdict
from pathlib import Path

import yaml

from hixdr.detect.likeness import LEAST_EXAMPLES, rule_from
from hixdr.detect.tokens import Codes
from hixdr.store import examples
from hixdr.store.database import Store

_FOLDER = "kinds"
_HEADER = "# Written anew from the verdicts. To change it, copy it to your `soft_rules`, under another id.\n"


def examples_of(store: Store) -> dict[tuple[str, int], list[Codes]]:
    """By name and type of token. Of an incident, only the findings of its strongest's type are what was named."""
    found, named = defaultdict(list), dict[str, int]()
    for example in examples.listed(store, "name IS NOT NULL"):
        if example.name and named.setdefault(example.verdict, example.token[0]) == example.token[0]:
            found[example.name.replace("-", " "), int(example.token[0])].append(example.token)
    return found


def lacking(store: Store, name: str) -> int:
    """How many more examples it takes before the kind is looked for."""
    counts = (len(tokens) for (own, _), tokens in examples_of(store).items() if own == name.replace("-", " "))
    return max(LEAST_EXAMPLES - max(counts, default=0), 0)


def write_rules(store: Store) -> list[Path]:
    """For the holder of the state's lock."""
    folder = store.folder / _FOLDER
    rules = [rule_from(name, own) for (name, _), own in examples_of(store).items() if len(own) >= LEAST_EXAMPLES]
    files = {
        folder / f"{rule['id']}.yaml": yaml.safe_dump(rule, default_flow_style=None, sort_keys=False) for rule in rules
    }
    for stale in set(folder.glob("taught_*.yaml")) - files.keys():
        stale.unlink()
    for path, text in files.items():
        folder.mkdir(exist_ok=True)
        path.write_text(_HEADER + text)
    return list(files)
