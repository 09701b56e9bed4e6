"""The kinds of value that settings have, read as people write them."""

import ipaddress
import os
import re
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo, model_validator

from hixdr.errors import HixdrError
from hixdr.yaml_file import Strict

IPNetwork = ipaddress.IPv4Network | ipaddress.IPv6Network
Item = TypeVar("Item")

_UNITS = {
    ",s,sec,second,seconds": 1,
    "m,min,minute,minutes": 60,
    "h,hour,hours": 3600,
    "d,day,days": 86_400,
    "w,week,weeks": 604_800,
}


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


def parse_seconds(text: object) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([a-z]*)", str(text).strip().lower())
    unit = match and next((size for names, size in _UNITS.items() if match[2] in names.split(",")), None)
    if not match or not unit:
        raise ValueError(f'"{text}" is not a length of time. Write it as 90s, 15m, 12h or 30d')
    return float(match[1]) * unit


def _beside_settings(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "") / path.expanduser()


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Network = Annotated[IPNetwork, PlainValidator(parse_network)]
Address = Annotated[str, PlainValidator(_address)]
OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Lower = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)
Domain = Annotated[str, AfterValidator(_domain)]
Severity = Annotated[Literal["low", "medium", "high", "critical"], Lower]
Seconds = Annotated[float, PlainValidator(parse_seconds)]
# Relative to the settings file's folder.
Place = Annotated[Path, AfterValidator(_beside_settings)]


class Secret(Strict):
    """Where a password or token is kept. It never stands in the settings, which get copied and shared."""

    env: str | None = None
    file: Place | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_no_plain_text(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError("a secret does not belong in this file. Write {env: NAME} or {file: PATH}")
        return value

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if (self.env is None) == (self.file is None):
            raise ValueError("give either env or file")
        return self

    def reveal(self) -> str:
        try:
            text = self.file.read_text("utf-8-sig").strip() if self.file else os.environ.get(self.env or "", "")
        except (OSError, UnicodeError) as error:
            raise HixdrError(
                f"{self.file}: the secret cannot be read ({getattr(error, 'strerror', 'not UTF-8')})."
            ) from None
        if not text:
            raise HixdrError(f"{self.file or f'The environment variable {self.env}'} holds no secret.")
        return text
