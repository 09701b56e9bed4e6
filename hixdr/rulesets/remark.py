"""What the audit says about one rule."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

_NAMING = ("source", "id", "description", "file", "line")


@dataclass(frozen=True)
class Remark:
    type: str
    rule: dict[str, Any]  # as `reference` gives it
    text: str
    related: list[dict[str, Any]] = field(default_factory=list)  # the other rules that it concerns
    facts: dict[str, Any] = field(default_factory=dict)  # what `text` says, for programs
    own: bool = False  # it concerns a rule that the user wrote


def reference() -> pl.Expr:
    """What a person needs to know a rule and find it."""
    return pl.struct(_NAMING).alias("reference")


def ids(rules: list[dict[str, Any]], most: int = 4) -> str:
    shown = ", ".join(rule["id"] for rule in rules[:most])
    return shown if len(rules) <= most else f"{shown} and {len(rules) - most:,} more"


def place(rule: dict[str, Any]) -> str:
    return f"{rule['file']}:{rule['line']}"
