"""A file that says which attacks some logs hold, for training and evaluation."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from hixdr import yaml_file
from hixdr.config import Address, Network, OneOrMore
from hixdr.yaml_file import Strict


def _seconds(text: object) -> float:
    spelled = str(text).strip()
    if spelled.replace(".", "", 1).isdecimal():
        return float(spelled)
    try:
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        raise ValueError(f'"{text}" is not a time. Write it as 2026-01-31T18:00:00Z or in seconds since 1970') from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


Moment = Annotated[float, PlainValidator(_seconds)]


class Attack(Strict):
    name: str = ""
    hosts: Annotated[OneOrMore[Address], Field(min_length=1)]
    # With none, whatever the hosts did in that time may be part of it.
    peers: OneOrMore[Address] = ()
    start: Moment
    end: Moment

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("the attack ends before it starts")
        return self


class Undecided(Strict):
    addresses: OneOrMore[Address] = ()
    spans: tuple[tuple[Moment, Moment], ...] = ()


class Labels(Strict):
    # Published label files also say where they come from.
    model_config = ConfigDict(extra="ignore")

    attacks: tuple[Attack, ...]
    undecided: Undecided = Undecided()
    home_nets: OneOrMore[Network] = ()


def load_labels(path: Path) -> Labels:
    return yaml_file.load(path, Labels)
