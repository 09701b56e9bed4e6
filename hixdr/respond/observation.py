"""What the policies see of an incident. Training and the product both get it from here."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from hixdr.config.policy import Asset
from hixdr.detect.severity import SEVERITIES
from hixdr.incidents.model import Incident
from hixdr.models.network import Floats
from hixdr.respond.measures import address_of
from hixdr.respond.targets import ACTIONS, DISRUPTIVE, LASTING, STRONGEST

Flags = NDArray[np.bool_]

# A kind of the user's own is none of these.
KINDS = (
    *("alert_burst", "beacon", "bulk_upload", "dns_tunnel", "flood", "generated_domains", "grave_alert"),
    *("lateral_movement", "login_after_guessing", "long_connection", "many_new_alerts", "password_guessing"),
    *("peer_to_peer", "privilege_use", "probing", "rare_alert", "scan", "spam", "surge", "web_scan"),
)
# Counts and the machine's value are logarithms.
FACTS = ("log_odds", "value", "kinds", "hosts", "outbound", "peer_inside", "mixed", *KINDS)
FEATURES = (*FACTS, *(f"{state} {name}" for state in ("taken", "open") for name in ACTIONS))
LOG_ODDS, VALUE = FACTS.index("log_odds"), FACTS.index("value")
TAKEN, OPEN = slice(len(FACTS), -len(ACTIONS)), slice(-len(ACTIONS), None)
ACTION = {name: place for place, name in enumerate(ACTIONS)}

# The detector's scores go higher, but an incident gets no surer.
_SUREST = 10.0


def flags_of(names: Collection[str]) -> Flags:
    return np.array([name in names for name in ACTIONS])


_DISRUPTIVE, _LASTING, _BLOCKS = flags_of(DISRUPTIVE), flags_of(LASTING), flags_of(("block_peer", "block_domain"))


def facts_of(incident: Incident, assets: Sequence[Asset] = ()) -> Floats:
    lead = incident.findings[0]
    facts = {
        "log_odds": incident.log_odds,
        "value": math.log(_value(incident.host, assets)),
        "kinds": math.log(len({finding.kind for finding in incident.findings[:STRONGEST]})),
        "hosts": math.log(min(len(incident.hosts), STRONGEST) or 1),
        "outbound": lead.grounds.outbound,
        "peer_inside": lead.grounds.peer_inside,
        "mixed": incident.mixed,
    }
    return np.array([facts.get(name, name == lead.kind) for name in FACTS], np.float32)


def observe(facts: Floats, aimed: Flags, taken: Flags) -> Floats:
    """A row of `FEATURES` for each incident, from its facts, the actions that have a target, and those carried out."""
    log_odds = facts[:, [LOG_ODDS]]
    is_open = aimed & ~taken & (log_odds >= np.where(_DISRUPTIVE, np.float32(SEVERITIES["high"]), SEVERITIES["medium"]))
    # The milder step comes first, and none follows a stronger one of its kind.
    is_open[:, _LASTING] &= ~is_open[:, _BLOCKS].any(axis=1, keepdims=True)
    is_open[:, ACTION["rate_limit_peer"]] &= ~taken[:, ACTION["block_peer"]]
    is_open[:, ACTION["observe"]] = True
    rows = np.hstack([facts, taken, is_open], dtype=np.float32)
    rows[:, LOG_ODDS] = rows[:, LOG_ODDS].clip(max=_SUREST)
    rows[:, TAKEN.start + ACTION["observe"]] = 0
    return rows


def _value(host: str, assets: Sequence[Asset]) -> float:
    try:
        address = address_of(host)
    except ValueError:  # It is known only by its name.
        return 1.0
    return next((asset.value for asset in assets if any(address in network for network in asset.hosts)), 1.0)
