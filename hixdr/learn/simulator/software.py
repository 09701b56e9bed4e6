"""Ordinary software that calls home on a timer, or holds a connection open."""

from dataclasses import dataclass

import numpy as np

from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.rhythms import DAY, HOUR, followed_up, in_spells, thinned, timer
from hixdr.learn.simulator.world import Host, Service, World

_PERIODS = {
    30: 0.3,
    60: 1,
    120: 1,
    180: 1,
    240: 1,
    300: 6,
    600: 7,
    900: 9,
    1200: 3,
    1800: 12,
    3600: 22,
    7200: 8,
    14_400: 6,
}
_HELD_PORTS = {443: 60, 80: 4, 5228: 8, 5223: 5, 5222: 3, 993: 6, 8883: 3, 22: 3, 1194: 1, 0: 2}
UPDATERS = ("Debian APT-HTTP/1.3", "Windows-Update-Agent", "Microsoft-CryptoAPI/10.0", "libdnf")


@dataclass(frozen=True)
class Program:
    service: Service
    # Between calls. A program with none holds one connection open instead.
    period: float | None
    jitter: float = 0.0


def servers(dice: Dice) -> list[str]:
    """One address, a few side by side, or a content network's scattered ones."""
    if dice.chance(0.6):
        return dice.outside()
    network = dice.outside()[0].rpartition(".")[0]
    count = dice.count(2, 8)
    return [f"{network}.{last}" for last in range(10, 10 + count)] if dice.chance(0.6) else dice.outside(count)


def some_program(dice: Dice) -> Program:
    # A lookup may be cached from before the log began, or encrypted.
    name = f"{dice.word()}.{dice.domain()}" if dice.chance(0.95) else None
    if dice.chance(0.2):
        port = dice.weighted(_HELD_PORTS) or dice.odd_port()
        return Program(Service(dice.outside(), port, name, speaks="" if dice.chance(0.1) else None), None)
    period = dice.weighted(_PERIODS) * (1 if dice.chance(0.85) else dice.uniform(0.8, 1.5))
    port = dice.weighted({443: 80, 80: 15, 993: 2, 8883: 1, 8080: 0.5, 8443: 0.5, dice.odd_port(): 0.7})
    updates = port == 80 and dice.chance(0.5)
    service = Service(
        servers(dice),
        port,
        name,
        transport="udp" if port == 443 and dice.chance(0.1) else "tcp",
        size=dice.between(600, 40_000),
        spread=dice.between(0.005, 1.5),
        serves=dice.weighted({1: 90, 0.95: 6, 0.6: 1.5, 0: 2 if period >= 300 else 0}),
        agent=dice.choice(UPDATERS) if updates else "Mozilla/5.0",
    )
    return Program(service, period, 0 if dice.chance(0.65) else dice.between(0.01, 0.7))


def run(world: World, host: Host, program: Program, start: float = 0) -> None:
    dice, service = world.dice, program.service
    if program.period is None:
        length = min(dice.between(600, 2 * DAY), host.awake, world.span)
        times = host.when_on(timer(dice, start + dice.uniform(0, min(length, HOUR)), world.span, length, 0.5))
        seconds = np.minimum(np.diff(times, append=world.span), length) * dice.uniform(0.7, 1)
        world.hold(host, service, times, seconds, seconds * dice.between(0.5, 200), seconds * dice.between(0.5, 2000))
        return
    times = host.when_on(
        timer(dice, start + dice.uniform(0, program.period), world.span, program.period, program.jitter)
    )
    if dice.chance(0.25):
        times = thinned(dice, times, dice.uniform(0.6, 1))
    # What polls every few minutes or faster mostly does so only while somebody uses it.
    if dice.chance(0.6 if program.period < 300 else 0.1):
        times = in_spells(dice, times, dice.between(HOUR / 2, 4 * HOUR), dice.uniform(0.15, 0.6))
    if dice.chance(0.2):
        times = followed_up(dice, times, dice.count(1, 4), dice.between(0.2, 30))
    world.call(host, service, times)
