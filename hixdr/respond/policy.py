"""Choose what to do about each incident, and in which order a person should read them."""

from collections.abc import Sequence
from dataclasses import replace

from hixdr.config import Settings
from hixdr.detect.severity import SEVERITIES
from hixdr.incidents.model import Action, Incident


class Policy:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def advise(self, incidents: Sequence[Incident]) -> list[Incident]:
        """The incidents with their `action` and `priority`, highest priority first. Each is judged by itself."""
        advised = [replace(one, action=_action(one), priority=one.log_odds) for one in incidents]
        return sorted(advised, key=lambda incident: -incident.priority)

    def decide(self, incident: Incident, taken: Sequence[str]) -> Action:
        """The next action. `taken` names those already carried out for it, and none but `observe` comes twice."""
        action = _action(incident)
        return Action("observe", None) if action.name in taken else action


def _action(incident: Incident) -> Action:
    """Advice only. Nothing stronger than telling a person is advised on doubtful or forgeable evidence."""
    if incident.log_odds < SEVERITIES["medium"]:
        return Action("observe", None)
    lead = incident.findings[0]
    grounds = lead.grounds
    peer = None if grounds.peer_inside or grounds.via_hub or not grounds.proven else lead.peer
    targets = {"block_peer": peer, "watch_peer": peer, "block_domain": lead.domain}
    name = "block_domain" if grounds.remedy == "block_peer" and grounds.proxy else grounds.remedy
    target = targets.get(name, lead.host)
    if incident.log_odds < SEVERITIES["high"] or target is None or name == "notify":
        return Action("notify", None)
    return Action(name, target)
