"""What the user says about the site's machines and their harmless habits."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, PlainValidator, model_validator

from hixdr.config.values import Address, Domain, Lower, Network, OneOrMore, parse_time
from hixdr.yaml_file import Strict


class Allowance(Strict):
    """Behaviour that the user calls harmless. Every field that is given must match."""

    address: Network | None = None
    network: Network | None = None
    domain: Domain | None = None
    rule: Annotated[str, Field(min_length=1)] | None = None
    kind: Annotated[str, Lower, Field(min_length=1)] | None = None
    hosts: OneOrMore[Network] = ()
    until: Annotated[datetime, PlainValidator(lambda text: parse_time(text))] | None = None
    reason: str = ""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.address or self.network or self.domain or self.rule or self.kind):
            raise ValueError("an entry needs one of address, network, domain, rule or kind")
        if self.address and self.network:
            raise ValueError("give address or network, not both. To narrow an entry to some machines, use hosts")
        return self


class Marked(Allowance):
    """What an analyst's mark silences. It comes from the state, and never from the settings file."""

    # Columns of a rule's result, with the value that each must have. None asks for there to be none.
    like: dict[str, str | int | bool | None]
    # In log-odds. A stronger result is not what was marked.
    ceiling: float | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        return self


class Machine(Strict):
    name: Annotated[str, Field(min_length=1)]
    addresses: OneOrMore[Address]
