"""Logs with what is known of the attacks in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hixdr.adapters.tally import Tally
from hixdr.config.values import IPNetwork
from hixdr.errors import HixdrError
from hixdr.features.home import HomeSurvey
from hixdr.inputs.reading import Reading
from hixdr.labels import Attack, Labels, load_labels

# Training holds all events in memory at once.
MOST_RECORDS = 5_000_000
SLACK_SECONDS, UNDECIDED_SLACK_SECONDS = 60, 600
_ENDS = ("source.ip", "destination.ip", "host.ip", "host.name")
_MOMENT = pl.col("@timestamp").dt.epoch("us") / 1e6


@dataclass(frozen=True)
class Scenario:
    events: pl.DataFrame
    home_nets: list[IPNetwork]
    labels: Labels
    logs: list[Tally]

    def attack(self) -> pl.Expr:
        """The place among the labels of the attack that an event is part of, or null."""
        marks = [pl.when(_part_of(attack)).then(place) for place, attack in enumerate(self.labels.attacks)]
        return pl.coalesce(*marks, pl.repeat(None, pl.len(), dtype=pl.Int32))

    def doubtful(self) -> pl.Expr:
        """Whether an event is one that the labels leave open, or lies near an attack that they mark only in part."""
        undecided = self.labels.undecided
        spans = [
            _MOMENT.is_between(a - UNDECIDED_SLACK_SECONDS, b + UNDECIDED_SLACK_SECONDS) for a, b in undecided.spans
        ]
        near = [_part_of(attack, UNDECIDED_SLACK_SECONDS) for attack in self.labels.attacks]
        return pl.any_horizontal(_touches(undecided.addresses), *spans, *near)


def read_scenario(paths: Sequence[str], home_nets: Sequence[IPNetwork], labels_file: Path | None) -> Scenario:
    """The home networks are those given, or else those of the labels, or else those that `scan` would assume."""
    labels, survey = load_labels(labels_file) if labels_file else Labels(attacks=()), HomeSurvey()
    home_nets = home_nets or labels.home_nets
    with Reading(paths) as reading:
        reading.load(lambda _: None, (lambda _: None) if home_nets else survey.observe)
        if (records := sum(log.used for log in reading.logs)) > MOST_RECORDS:
            raise HixdrError(f"The logs hold {records:,} records, and the limit is {MOST_RECORDS:,}. Give fewer days.")
        events = pl.concat(reading.batches())
    for place, attack in enumerate(labels.attacks, 1):
        if not events.select(_part_of(attack).any()).item():
            name = f'"{attack.name}"' if attack.name else f"attack {place}"
            raise HixdrError(f"{labels_file}: no record is part of {name}. Check its addresses and time zone.")
    return Scenario(events, list(home_nets) or [network for network, _ in survey.networks()], labels, reading.logs)


def scenario_folders(data: Path) -> list[Path]:
    if not (truths := sorted(data.glob("scenarios/*/truth.json"))):
        raise HixdrError(f"{data / 'scenarios'}: holds no folder with a truth.json.")
    return [truth.parent for truth in truths]


def load_scenario(folder: Path) -> Scenario:
    """From a folder with `logs/` and `truth.json`."""
    return read_scenario([str(folder / "logs")], (), folder / "truth.json")


def _touches(addresses: Sequence[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col(_ENDS).is_in(list(addresses))).fill_null(False)


def _part_of(attack: Attack, slack: float = SLACK_SECONDS) -> pl.Expr:
    ends = _touches(attack.hosts) & _touches(attack.peers) if attack.peers else _touches(attack.hosts)
    return ends & _MOMENT.is_between(attack.start - slack, attack.end + slack)
