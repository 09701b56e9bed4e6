"""The settings file. Flags override it."""

import ipaddress
import re
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from hixdr import yaml_file
from hixdr.yaml_file import Strict

IPNetwork = ipaddress.IPv4Network | ipaddress.IPv6Network
Item = TypeVar("Item")


def parse_network(text: object) -> IPNetwork:
    try:
        network = ipaddress.ip_network(str(text).strip(), strict=False)
    except ValueError:
        raise ValueError(
            f'"{text}" is not an address or a network. Write it as "10.0.0.5", "10.0.0.0/8" or "2001:db8::/32"'
        ) from None
    if isinstance(network, ipaddress.IPv6Network) and (mapped := network.network_address.ipv4_mapped):
        return ipaddress.IPv4Network((mapped, network.prefixlen - 96))
    return network


def _address(text: object) -> str:
    try:
        network = parse_network(text)
    except ValueError:
        raise ValueError(f'"{text}" is not an address. Write it as "10.0.0.5" or "2001:db8::5"') from None
    if network.num_addresses > 1:
        raise ValueError(f'"{text}" is a network, and a machine has single addresses')
    return str(network.network_address)


def _domain(text: str) -> str:
    name = text.strip().lower().removeprefix("*.").strip(".")
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name):
        raise ValueError(f'"{text}" is not a domain. Write it as "example.com", which covers its subdomains')
    return name.encode("idna").decode()


def parse_time(text: object, of_bare_date: time = time.max) -> datetime:
    """A time with no zone is UTC."""
    spelled = str(text).strip()
    try:
        if len(spelled) <= len("2026-01-31"):
            return datetime.combine(date.fromisoformat(spelled), of_bare_date, UTC)
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        raise ValueError(f'"{text}" is not a date. Write it as 2026-01-31 or 2026-01-31T18:00:00Z') from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Network = Annotated[IPNetwork, PlainValidator(parse_network)]
Address = Annotated[str, PlainValidator(_address)]
OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Lower = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)


class Allowance(Strict):
    """Behaviour that the user calls harmless. Every field that is given must match."""

    address: Network | None = None
    network: Network | None = None
    domain: Annotated[str, AfterValidator(_domain)] | None = None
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


class Machine(Strict):
    name: Annotated[str, Field(min_length=1)]
    addresses: OneOrMore[Address]


class Settings(Strict):
    home_nets: OneOrMore[Network] = ()
    allow: tuple[Allowance, ...] = ()
    inventory: tuple[Machine, ...] = ()
    soft_rules: OneOrMore[Path] = ()
    min_severity: Annotated[Literal["low", "medium", "high", "critical"], Lower] = "medium"
    daily_budget: Annotated[int, Field(ge=1)] = 5
    rules: OneOrMore[Path] = ()
    models: Path | None = None
    max_state_rows: Annotated[int, Field(ge=100)] = 1_000_000


def load_settings(path: Path) -> Settings:
    settings = yaml_file.load(path, Settings)

    def beside(place: Path) -> Path:
        return path.parent / place.expanduser()

    places = {name: tuple(map(beside, getattr(settings, name))) for name in ("soft_rules", "rules")}
    return settings.model_copy(update=places | {"models": settings.models and beside(settings.models)})
