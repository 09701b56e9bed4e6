"""Examples of each theme: our own phrases, and public rules labelled by their class, groups and techniques."""

import itertools
import re
from importlib.resources import files
from typing import Any

import polars as pl
import yaml

from hixdr.rulesets.meaning import ROUTINE, THEMES
from hixdr.rulesets.rule_features import labels_of

THREATS = [theme for theme in THEMES if theme != "housekeeping"]
# From this level on, a Wazuh rule reports a threat.
_THREAT_LEVEL = 8


def read_phrases() -> pl.DataFrame:
    """Every spelling of the phrases, with themes and techniques. A pattern with many spellings shares one `family`."""
    rows = [
        {"description": text, "family": pattern, "techniques": [entry["technique"]] if "technique" in entry else []}
        | {theme: theme in entry["themes"] for theme in THEMES}
        for entry in _read_yaml("phrases.yaml")
        for pattern in entry["phrases"].split(";")
        for text in _spellings(pattern.strip())
    ]
    return pl.DataFrame(rows, schema_overrides={"techniques": pl.List(pl.String)})


def _read_yaml(name: str) -> Any:
    return yaml.safe_load(files("hixdr.learn").joinpath(name).read_bytes())


def _spellings(pattern: str) -> list[str]:
    return ["".join(parts) for parts in itertools.product(*(part.split("|") for part in re.split("[()]", pattern)))]


def label_rules(rules: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each theme, null where the rule's own labels do not settle it."""
    said = {
        theme: pl.any_horizontal(
            labels_of(field).list.eval(pl.element().is_in(names)).list.any() for field, names in fields.items()
        )
        for theme, fields in _read_yaml("labels.yaml").items()
    }
    rules = rules.with_columns(**said)
    on_host, level = pl.col("source") == "wazuh", pl.col("level")
    # Wazuh tags routine, such as a stopped service, with the technique that it could be part of.
    routine = ROUTINE & ~pl.any_horizontal("privilege", "failed_login")
    rules = rules.with_columns(pl.col(THREATS) & ~routine)
    threat = pl.any_horizontal(THREATS)
    upkeep = ~threat & (pl.col("housekeeping") | routine & (pl.col("techniques").list.len() == 0))
    settled = threat | upkeep | on_host & (level < _THREAT_LEVEL)
    return rules.with_columns(
        pl.when(settled).then(pl.col(THREATS)), housekeeping=pl.when(threat | upkeep).then(upkeep)
    ).with_columns(
        # Suricata's classes know nothing of these, so their silence is no denial.
        pl.when(on_host | pl.col(theme) | pl.col("housekeeping")).then(theme)
        for theme in ("privilege", "foothold", "failed_login")
    )
