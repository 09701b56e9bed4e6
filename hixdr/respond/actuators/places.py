"""The actuators that the settings name, and those in which something may still be in force."""

from collections.abc import Collection, Sequence
from typing import Protocol

from pydantic import TypeAdapter

from hixdr.config.response import Actuators
from hixdr.respond.actuators.nftables import Nftables
from hixdr.respond.actuators.rule_file import RuleFile
from hixdr.respond.actuators.suricata import Suricata
from hixdr.respond.actuators.wazuh import Agents, Manager, OrderFile, WindowsAgents
from hixdr.respond.actuators.zeek import WatchList
from hixdr.respond.measures import Measure
from hixdr.store.database import Store

_FACT = "actuators"
# By place: the settings that made it, and the management networks.
_REMEMBERED = TypeAdapter(dict[str, tuple[Actuators, list[str]]])


class Actuator(Protocol):
    """Methods raise `OSError` where another try may help, and `NotImplementedError` where it cannot be done here.

    `standing` is all that is to be in force there once the call has ended. Every call is safe to repeat.
    """

    # Seconds from one `restore` to the next.
    refresh: float

    @property
    def place(self) -> str: ...

    @property
    def actions(self) -> Sequence[str]: ...

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        """Returns a note for the ledger."""

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None: ...

    def restore(self, standing: Sequence[Measure]) -> None: ...

    def life(self) -> object:
        """A cheap sign that changes when the tool has started anew."""

    def check(self) -> str:
        """Changes nothing."""


def configured(settings: Actuators, management: Sequence[str] = ()) -> list[Actuator]:
    """The quickest first."""
    found: list[Actuator] = []
    if settings.suricata_socket:
        found.append(Suricata(settings.suricata_socket))
    if settings.nftables:
        found.append(Nftables(management))
    if settings.suricata_rule_file:
        found.append(RuleFile(settings.suricata_rule_file))
    if settings.zeek_watch_list:
        found.append(WatchList(settings.zeek_watch_list))
    if settings.wazuh_orders:
        found.append(OrderFile(settings.wazuh_orders))
    if api := settings.wazuh_api:
        manager = Manager(api)
        if api.agents or api.suricata_agents:
            found.append(Agents(manager, management))
        if api.windows_agents:
            found.append(WindowsAgents(manager))
    return found


def check(settings: Actuators) -> list[tuple[str, bool, str]]:
    """Each actuator's place, whether it is fit, and why. Nothing is changed."""
    results = []
    for actuator in configured(settings):
        try:
            results.append((actuator.place, True, actuator.check()))
        except (OSError, NotImplementedError) as error:
            results.append((actuator.place, False, cause(error)))
    return results


def remember(store: Store, settings: Actuators, management: Sequence[str], in_use: Collection[str]) -> bool:
    """So that a measure can be lifted after its actuator has left the settings, and with no settings at all.

    Returns whether anything has changed.
    """
    known = _REMEMBERED.validate_python(store.fact(_FACT, {}))
    own = Actuators.model_construct(**{name: getattr(settings, name) for name in Actuators.model_fields})
    current = {actuator.place: (own, list(management)) for actuator in configured(settings)}
    kept = current | {place: known[place] for place in known if place in in_use and place not in current}
    spelled = _REMEMBERED.dump_python(kept, mode="json")
    if spelled == store.fact(_FACT, {}):
        return False
    store.set_fact(_FACT, spelled)
    return True


def remembered(store: Store) -> dict[str, Actuator]:
    return {
        place: actuator
        for place, made_by in _REMEMBERED.validate_python(store.fact(_FACT, {})).items()
        for actuator in configured(*made_by)
        if actuator.place == place
    }


def cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
