"""Simulated sensor rules, and the records that logins and web requests leave."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from hixdr.features.memory import Array
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.world import Host, Service, World

_RULES = yaml.load(files(__package__).joinpath("alerts.yaml").read_bytes(), yaml.CSafeLoader)
# A sensor raises its summary rule once for so many single events.
_PER_SUMMARY = 12


@dataclass(frozen=True)
class Alert:
    ruleset: str
    rule: str
    level: int
    category: str | None
    technique: str | None
    text: str


def some_alert(dice: Dice, about: str, variants: int = 1) -> Alert:
    """With more `variants`, it is less likely that the site has seen the same rule before."""
    number, variant = dice.randrange(len(_RULES[about])), dice.randrange(variants)
    ruleset, level, category, technique, text = _RULES[about][number]
    rule = f"{about} {number} {variant}"
    if variant:
        own = Dice(number * 1000 + variant)
        level = min(max(level + own.randint(-2, 1), 3), 11)
        category, technique = (None, None) if own.chance(0.15) else (category, technique)
    return Alert(ruleset, rule, level, category, technique, text)


def raise_alert(
    world: World, host: Host, alert: Alert, times: Array, caller: Any = None, called: Any = None, **fields: Any
) -> None:
    """`caller` is the peer that set it off, or `called` the one that the host turned to."""
    if alert.ruleset == "wazuh":
        ends = {"host": host.address, "source": caller}
    elif caller is None:
        ends = {"source": host.address, "destination": called or world.dice.outside()[0], "transport": "tcp"}
    else:
        ends = {"source": caller, "destination": host.address, "transport": "tcp"}
    port = None if alert.ruleset == "wazuh" else world.dice.choice([80, 443])
    world.recorder.add("alert", times, **vars(alert), **ends, **{"port": port, **fields}, module=alert.ruleset)


def log_in(world: World, host: Host, caller: str, times: Array, users: Any, succeeds: bool) -> None:
    outcome = "success" if succeeds else "failure"
    world.connect(times, caller, host.address, 22, Service([host.address], 22, size=4000, spread=0.05))
    world.recorder.add("ssh", times, source=caller, destination=host.address, port=22, transport="tcp", outcome=outcome)
    # A machine has one kind of login, so the same rule tells of all.
    alert = some_alert(Dice(sum(host.address.encode())), "good_login" if succeeds else "failed_login")
    raise_alert(world, host, alert, times, caller, outcome=outcome, user=users)
    if not succeeds:
        summary = some_alert(world.dice, "many_failed_logins")
        raise_alert(world, host, summary, _crowded(times), caller, outcome=outcome)


def request_pages(world: World, host: Host, caller: str, times: Array, pages: int, refused: float) -> None:
    """Requests for up to `pages` different pages, of which a share is refused."""
    many = world.dice.many
    urls = np.array([f"/{page}" for page in many.integers(pages, size=len(times)).tolist()], object)
    missing = many.random(len(times)) < refused
    ends = {"source": caller, "destination": host.address, "port": 80, "transport": "tcp"}
    world.connect(times[:: world.dice.count(1, 100)], caller, host.address, 80, Service([host.address], 80))
    world.recorder.add("http", times, url=urls, status=np.where(missing, 404, 200), domain="www.example.org", **ends)
    # Some decoders leave out the client and the page.
    told = {"caller": caller, "url": urls[missing], "status": 404} if sum(host.address.encode()) % 4 else {}
    raise_alert(world, host, some_alert(world.dice, "refused_page"), times[missing], **told)
    raise_alert(world, host, some_alert(Dice(1), "probing"), _crowded(times[missing]), told.get("caller"))


def _crowded(times: Array) -> Array:
    every = times[::_PER_SUMMARY]
    return np.asarray(every[1:][np.diff(every) < 240])
