"""The one frame that both rule parsers yield, and what they say about a rule that they cannot use."""

from dataclasses import dataclass

import polars as pl

TECHNIQUE = r"T\d{4}(?:\.\d{3})?"

RULE = pl.Schema(
    {
        "source": pl.String(),  # "suricata" or "wazuh"
        "id": pl.String(),  # the sid, "gid:sid" when gid is not 1, or Wazuh's id
        "enabled": pl.Boolean(),  # not commented out
        "description": pl.String(),
        "category": pl.String(),  # Suricata's classtype
        "level": pl.Int8(),  # on the scale of `hixdr.level` in events
        "groups": pl.List(pl.String()),
        "techniques": pl.List(pl.String()),
        "action": pl.String(),  # Suricata only
        "file": pl.String(),
        "line": pl.Int64(),
        "revision": pl.Int64(),  # Suricata only
        "overwrite": pl.Boolean(),  # a Wazuh rule that replaces an earlier one of its id
        "silent": pl.Boolean(),  # it never raises an alert of its own
        "throttled": pl.Boolean(),  # it limits its own alerts, or fires only on repeats
        "conditions": pl.List(pl.String()),  # all that decides whether it matches, in one spelling
        "parents": pl.List(pl.String()),  # Wazuh's `if_sid` and `if_matched_sid`
        "parent_groups": pl.List(pl.String()),  # Wazuh's `if_group` and `if_matched_group` patterns
    }
)


@dataclass(frozen=True)
class RuleFile:
    name: str  # a member of an archive is "archive/member"
    text: str


@dataclass(frozen=True)
class Problem:
    file: str
    line: int | None  # None when it concerns the whole file
    cause: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"
