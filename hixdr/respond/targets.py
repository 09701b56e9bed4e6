"""Find what each action could be aimed at in an incident.

A soft rule's `action` says which end of its finding is to blame, so a machine that was scanned or flooded is never a
target. Nothing disruptive is aimed by a finding that a stranger could have forged.
"""

from collections.abc import Collection
from dataclasses import dataclass

from hixdr.incidents.model import Finding, Incident
from hixdr.respond.measures import spelled

ACTIONS = (
    *("observe", "notify", "collect_evidence", "watch_peer"),
    *("rate_limit_peer", "block_peer", "block_domain", "ban_peer", "isolate_host", "disable_account"),
)
DISRUPTIVE = ACTIONS[4:]
LASTING = ACTIONS[7:]

# Of the thousands of findings that an incident may have, so many are looked at.
STRONGEST = 50


@dataclass(frozen=True, slots=True)
class Aim:
    target: str | None
    finding: str | None


def aims_of(incident: Incident, own_rules: Collection[str] = ()) -> dict[str, Aim]:
    """For each action that has a target, the one named by the strongest finding."""
    lead, *others = incident.findings[:STRONGEST]
    aims = {"observe": Aim(None, None), "notify": Aim(None, None), "collect_evidence": Aim(lead.host, lead.id)}
    # A weaker finding may be the unrelated habit of a busy host.
    for finding in (lead, *(other for other in others if other.severity in ("high", "critical"))):
        for name, target in _blamed(finding, finding.rule in own_rules).items():
            if _is_target(name, target) and (finding.grounds.proven or name not in DISRUPTIVE):
                aims.setdefault(name, Aim(target, finding.id))
    return aims


def _blamed(finding: Finding, is_own: bool) -> dict[str, str | None]:
    grounds, remedy = finding.grounds, finding.grounds.remedy
    peer = None if grounds.peer_inside or grounds.via_hub else finding.peer
    if remedy not in DISRUPTIVE:
        return {"watch_peer": peer if remedy == "watch_peer" else None}

    blamed: dict[str, str | None] = {}
    # A rule that isolates a flooding host also fires when the host is the one flooded.
    if remedy == "block_peer" or (remedy == "isolate_host" and not grounds.outbound):
        blamed |= dict.fromkeys(("watch_peer", "rate_limit_peer", "block_peer", "ban_peer"), peer)
    # Malware may claim any name to its own server, but a proxy goes where the name says.
    if remedy == "block_domain" or (remedy == "block_peer" and grounds.proxy):
        blamed["block_domain"] = finding.domain
    if grounds.outbound or (is_own and remedy == "isolate_host"):
        blamed["isolate_host"] = finding.host
    if finding.kind == "login_after_guessing":
        blamed["disable_account"] = finding.user
    return blamed


def _is_target(name: str, text: str | None) -> bool:
    try:
        spelled(name, text or "")
    except ValueError:
        return False
    return True
