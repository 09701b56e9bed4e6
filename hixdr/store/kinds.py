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
            found[example.name, int(example.token[0])].append(example.token)
    return found


def unfinished(store: Store) -> dict[str, int]:
    """The kinds that are not looked for yet, and how many more examples each needs."""
    most: dict[str, int] = defaultdict(int)
    for (name, _), tokens in examples_of(store).items():
        most[name] = max(most[name], len(tokens))
    named = (name for (name,) in store.db.execute("SELECT DISTINCT name FROM verdicts WHERE name IS NOT NULL"))
    return {name: LEAST_EXAMPLES - most[name] for name in named if most[name] < LEAST_EXAMPLES}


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
