"""The safety gate: a proposed action, the settings, some facts and the time in; a decision with its reasons out.

It does no I/O and no model has a say in it. It takes nothing on trust from the policy, not even that the target has
anything to do with the incident. `_refusals` lists what is never done, and `_doubts` what is never done unasked.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from hixdr.config.response import ResponseSettings
from hixdr.detect.severity import SEVERITIES
from hixdr.features.knowledge import KNOWLEDGE
from hixdr.incidents.model import Action, Finding, Incident
from hixdr.incidents.wording import counted
from hixdr.respond.measures import BUILT_IN_ACCOUNTS, ON_ADDRESSES, Protected, protection, spelled

# These change nothing, and have nothing to undo.
ERRANDS = ("notify", "collect_evidence")
HARMLESS = (*ERRANDS, "watch_peer")
LASTING = ("ban_peer", "isolate_host", "disable_account")
# What is done meanwhile, when an action waits for a person or cannot be done here.
_MILDER = {
    "ban_peer": "block_peer",
    "block_peer": "watch_peer",
    "rate_limit_peer": "watch_peer",
    **dict.fromkeys(("block_domain", "isolate_host", "disable_account"), "collect_evidence"),
}


@dataclass(frozen=True)
class Facts:
    """What is known of one target, and of the site."""

    # Beside those in the settings: this machine's own, those of the servers that hixdr talks to, those seen in logs.
    protected: Protected = field(default_factory=list)
    # The names of the servers that hixdr talks to, each with whether its address is known.
    servers: Mapping[str, bool] = field(default_factory=dict)
    # How many hosts have been served by it.
    users: int = 0
    # When DHCP last gave the address to another machine.
    moved_at: datetime | None = None
    # A person has lately rejected or undone something against it.
    overruled: bool = False
    automatic_in_last_hour: int = 0
    paused: bool = False


@dataclass(frozen=True)
class Decision:
    verdict: Literal["allow", "ask", "refuse"]
    reasons: tuple[str, ...]
    host: str
    # The time of the newest record that names the target.
    evidence_at: datetime
    # How many people must approve it.
    needed: int = 0
    milder: Action | None = None


def judge(
    action: Action, incident: Incident, settings: ResponseSettings, facts: Facts, now: datetime | None
) -> Decision:
    """With no `now`, the age of the records does not count: a person has read them since."""
    grounds = naming(action, incident)
    host = grounds[0].host if grounds else incident.host
    newest = max((finding.end for finding in grounds), default=incident.end)
    if refusal := next(_refusals(action, grounds, newest, settings, facts, now), None):
        return Decision("refuse", (refusal,), host, newest)
    if action.name in HARMLESS:
        return Decision("allow", ("It disturbs nobody.",), host, newest)

    name = _MILDER[action.name]
    milder = Action(name, host if name in ERRANDS else action.target, reason="It is the milder step.")
    if doubts := tuple(_doubts(action, incident, grounds, settings, facts, now)):
        return Decision("ask", doubts, host, newest, settings.approvers if action.name in LASTING else 1, milder)
    reason = "The evidence is strong, recent and cannot have been forged, and the target is not protected."
    return Decision("allow", (reason,), host, newest, milder=milder)


def forbidden(name: str, target: str, since: datetime, settings: ResponseSettings, facts: Facts) -> str | None:
    """Why the target must not be touched, whatever it did up to `since`. It also holds for what is in force."""
    try:
        target = spelled(name, target)
    except ValueError as error:
        return f"{error}."
    if name == "disable_account":
        spared = map(str.lower, (*BUILT_IN_ACCOUNTS, *settings.never_disable))
        return f"The account {target} is never disabled." if target.lower() in spared else None
    if name == "block_domain":
        return _spared_domain(target, [*settings.never_block_domains, *facts.servers])
    lists = ("never_block", "gateways", "resolvers", "proxies", "management")
    listed = [(network, f"is listed in {name}") for name in lists for network in getattr(settings, name)]
    if why := protection(target, [*listed, *facts.protected]):
        return why
    return f"{target} has gone to another machine since." if facts.moved_at and facts.moved_at > since else None


def naming(action: Action, incident: Incident) -> list[Finding]:
    """The findings that name the target in the part that the action is meant for, strongest first."""
    if action.name in ERRANDS:
        return [finding for finding in incident.findings if action.target in (None, finding.host)]
    part = {"block_domain": "domain", "isolate_host": "host", "disable_account": "user"}.get(action.name, "peer")
    wanted = in_one_spelling(action.name, action.target)
    return [
        finding
        for finding in incident.findings
        if wanted and in_one_spelling(action.name, getattr(finding, part)) == wanted
    ]


def in_one_spelling(name: str, target: str | None) -> str | None:
    """Text that is no target stays as it is, for the gate to refuse."""
    try:
        return target and spelled(name, target)
    except ValueError:
        return target


def _refusals(
    action: Action,
    grounds: Sequence[Finding],
    newest: datetime,
    settings: ResponseSettings,
    facts: Facts,
    now: datetime | None,
) -> Iterator[str]:
    name, target = action.name, action.target or ""
    if name not in ERRANDS and (why := forbidden(name, target, newest, settings, facts)):
        yield why
    if not grounds:
        yield "No finding of the incident names the target."
    if not any(_is_recent(finding, settings, now) for finding in grounds):
        yield "The records are older than max_age, or their clock is wrong."
    if name in ("rate_limit_peer", "block_peer", "ban_peer", "block_domain"):
        if name in ON_ADDRESSES and any(finding.grounds.via_hub for finding in grounds):
            yield f"{target} is a resolver, a time server or a proxy in these records."
        if _bystanders(grounds, facts) >= settings.many_hosts:
            yield f"{counted(settings.many_hosts, 'other host')} or more rely on {target}."


def _doubts(
    action: Action,
    incident: Incident,
    grounds: Sequence[Finding],
    settings: ResponseSettings,
    facts: Facts,
    now: datetime | None,
) -> Iterator[str]:
    if action.name in LASTING:
        yield "It does not end by itself, so it always needs a person."
    elif settings.mode == "approve":
        yield "The mode is approve."

    # One and the same finding must be recent, strong and proven.
    strong = [
        finding
        for finding in grounds
        if _is_recent(finding, settings, now)
        and (finding is incident.findings[0] or SEVERITIES[finding.severity] >= SEVERITIES[settings.sure_from])
    ]
    if not strong or incident.mixed or SEVERITIES[incident.severity] < SEVERITIES[settings.sure_from]:
        yield f"The evidence against it is less than {settings.sure_from}."
    if not any(finding.grounds.proven for finding in strong or grounds):
        yield "A stranger could have forged the evidence: it shows no completed handshake."
    if action.name == "block_domain" and not any(finding.grounds.proxy for finding in strong or grounds):
        yield "Anybody can make a host look up a name, and a client can claim any name."
    if action.name == "isolate_host" and facts.users >= settings.many_hosts:
        yield "It serves other hosts, which would lose it."
    if action.name.endswith("_peer") and any(finding.grounds.peer_inside for finding in grounds):
        yield "It is one of the site's own machines."

    if facts.overruled:
        yield "A person has lately rejected or undone an action against it."
    if facts.paused:
        yield "Automatic actions are paused. `hixdr respond resume` ends that."
    if facts.automatic_in_last_hour >= settings.per_hour:
        yield f"The budget of {counted(settings.per_hour, 'automatic action')} an hour is spent."
    if unknown := [server for server, is_known in facts.servers.items() if not is_known]:
        yield f"It might be {unknown[0]}, which hixdr talks to, and whose address is not known."


def _is_recent(finding: Finding, settings: ResponseSettings, now: datetime | None) -> bool:
    return now is None or abs((now - finding.end).total_seconds()) <= settings.max_age


def _bystanders(grounds: Sequence[Finding], facts: Facts) -> int:
    return facts.users - len(
        {finding.host for finding in grounds if finding.grounds.outbound and finding.severity != "low"}
    )


def _spared_domain(domain: str, spared: Sequence[str]) -> str | None:
    first, _, rest = domain.partition(".")
    if len(rest) == 2 and first in KNOWLEDGE["registry_levels"]:
        return f"{domain} is a registry, not one owner's domain."
    if domain.rpartition(".")[2] in KNOWLEDGE["local_suffixes"]:
        return f"{domain} is a local name."
    # A block covers all subdomains.
    overlapping = (name for name in spared if f".{name}".endswith(f".{domain}") or domain.endswith(f".{name}"))
    return next((f"{domain} overlaps the protected name {name}." for name in overlapping), None)
