"""A file that says which attacks some logs hold, for training and evaluation."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from hixdr import yaml_file
from hixdr.config.values import Address, Network, OneOrMore, parse_time
from hixdr.yaml_file import Strict


def _seconds(text: object, of_bare_date: time) -> float:
    spelled = str(text).strip()
    return float(spelled) if re.fullmatch(r"\d{1,10}(\.\d*)?", spelled) else parse_time(text, of_bare_date).timestamp()


Start = Annotated[float, PlainValidator(lambda text: _seconds(text, time.min))]
End = Annotated[float, PlainValidator(lambda text: _seconds(text, time.max))]


class Attack(Strict):
    name: str = ""
    hosts: Annotated[OneOrMore[Address], Field(min_length=1)]
    # With none, whatever the hosts did in that time may be part of it.
    peers: OneOrMore[Address] = ()
    start: Start
    end: End

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("the attack ends before it starts")
        return self


class Undecided(Strict):
    addresses: OneOrMore[Address] = ()
    spans: tuple[tuple[Start, End], ...] = ()


class Labels(Strict):
    # Published label files also say where they come from.
    model_config = ConfigDict(extra="ignore")

    attacks: tuple[Attack, ...]
    undecided: Undecided = Undecided()
    home_nets: OneOrMore[Network] = ()


def load_labels(path: Path) -> Labels:
    return yaml_file.load(path, Labels)
