"""What hixdr may do about an incident, and through which tools."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from hixdr.config.values import Domain, Lower, Network, OneOrMore, Place, Seconds, Secret, Severity
from hixdr.yaml_file import Strict

_HOUR, _DAY = 3600, 86_400


def _https(url: str) -> str:
    parts = urlsplit(url)
    if parts.username is not None or parts.scheme != "https" or not parts.hostname:
        raise ValueError('write it as "https://manager.example:55000", with no user or password in it')
    return url.rstrip("/")


def _agent(id: str) -> str:
    if not (id.isascii() and id.isdigit() and len(id) <= 8):
        raise ValueError(f'"{id}" is not an agent\'s id. Write it as 007')
    if not int(id):
        raise ValueError("Wazuh's API cannot reach the manager, agent 000. Use wazuh_orders for it")
    return id.zfill(3)


# The state remembers these, so that an undo needs neither the settings nor the service's working folder.
Remembered = Annotated[Place, AfterValidator(Path.absolute)]
Agents = OneOrMore[Annotated[str, AfterValidator(_agent)]]


class WazuhApi(Strict):
    url: Annotated[str, AfterValidator(_https)]
    user: str
    password: Secret
    ca_file: Remembered | None = None
    # Those with hixdr's script. They get every block, and the isolation or the accounts of their own machine.
    agents: Agents = ()
    # Those with the script and an inline Suricata.
    suricata_agents: Agents = ()
    windows_agents: Agents = ()
    # Its name ends in its timeout. One that starts with "!" would block for good, with no undo.
    windows_command: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z_.-]*[1-9][0-9]*$")] = "netsh3600"

    @field_validator("password")
    @classmethod
    def _is_found_from_anywhere(cls, secret: Secret) -> Secret:
        return secret.model_copy(update={"file": secret.file and secret.file.absolute()})

    @model_validator(mode="after")
    def _names_agents(self) -> Self:
        if not (self.agents or self.suricata_agents or self.windows_agents):
            raise ValueError("give agents, suricata_agents or windows_agents. hixdr never addresses all agents")
        return self


class Actuators(Strict):
    suricata_socket: Remembered | None = None
    suricata_rule_file: Remembered | None = None
    nftables: bool = False
    wazuh_orders: Remembered | None = None
    wazuh_api: WazuhApi | None = None
    zeek_watch_list: Remembered | None = None


class ResponseSettings(Actuators):
    mode: Annotated[Literal["shadow", "approve", "automatic"], Lower] = "shadow"

    never_block: OneOrMore[Network] = ()
    gateways: OneOrMore[Network] = ()
    resolvers: OneOrMore[Network] = ()
    proxies: OneOrMore[Network] = ()
    # An isolated machine can still talk to these.
    management: OneOrMore[Network] = ()
    never_block_domains: OneOrMore[Domain] = ()
    never_disable: OneOrMore[str] = ()

    # Wazuh's own timer, which backs up hixdr's, is set to a day.
    block_for: Annotated[Seconds, Field(ge=1, le=_DAY)] = _HOUR
    watch_for: Annotated[Seconds, Field(ge=1, le=30 * _DAY)] = _DAY
    approvers: Annotated[int, Field(ge=1, le=2)] = 1
    answer_within: Annotated[Seconds, Field(ge=1, le=7 * _DAY)] = 4 * _HOUR
    per_hour: Annotated[int, Field(ge=0, le=1000)] = 10
    max_age: Annotated[Seconds, Field(ge=1, le=_DAY)] = 45 * 60
    many_hosts: Annotated[int, Field(ge=1, le=20)] = 3
    sure_from: Severity = "high"

    # The folder of Suricata's pcap-log.
    packets: Place | None = None
