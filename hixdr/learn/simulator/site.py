"""Put a whole site together: real backgrounds, simulated machines, their chores, and a few attacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from hixdr import schema
from hixdr.learn.simulator import chores
from hixdr.learn.simulator.attacks import REPERTOIRE, Attack
from hixdr.learn.simulator.background import Background
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.harmless import PASSING, STANDING
from hixdr.learn.simulator.recorder import HARMLESS
from hixdr.learn.simulator.rhythms import DAY, HOUR, MINUTE
from hixdr.learn.simulator.shapes import Shapes
from hixdr.learn.simulator.world import Host, Role, World

WIRE = frozenset({"flow", "dns", "http", "tls", "ssh", "rpc", "share"})
AGENTS = frozenset({"alert", "metric"})
# What users bring, and how often.
_SOURCES = {
    WIRE | AGENTS: 4,
    WIRE: 2.5,
    frozenset({"flow"}): 2.5,
    AGENTS: 1.5,
    WIRE - {"flow"}: 0.4,
    WIRE - {"dns"}: 0.6,
}
_ROLES: dict[Role, float] = {"desktop": 6, "server": 2, "public server": 0.4, "device": 1.6}
_MOST_COPIED_RECORDS = 60_000


@dataclass(frozen=True)
class Plan:
    machines: int
    span: float
    logged: frozenset[str]
    # How many stretches of real traffic it holds.
    copies: int
    victims: int
    roles: dict[Role, float]
    has_patch_day: bool
    has_vulnerability_scan: bool = False


@dataclass(frozen=True)
class Planted:
    attack: Attack
    host: str


@dataclass(frozen=True)
class Simulated:
    # From 1970 on and in order, with `attack`: a place in `planted`, or `HARMLESS`.
    events: pl.DataFrame
    planted: list[Planted]
    plan: Plan


def some_plan(dice: Dice) -> Plan:
    size = dice.weighted({1: 4, dice.count(2, 8): 4, dice.count(8, 40): 1.2, dice.count(40, 300): 0.25})
    logged = dice.weighted(_SOURCES)
    span = dice.weighted({dice.between(20 * MINUTE, 8 * HOUR): 3, DAY: 5, dice.between(DAY, 3 * DAY): 1})
    span = dice.between(DAY / 2, 6 * DAY) if logged == AGENTS else min(span, 150 * DAY / size)
    copies = dice.randint(0, min(size, 12))
    # A large site has more victims than a small one, but far from in proportion.
    victims = dice.count(1, 1 + int(2.5 * size**0.5)) if dice.chance(0.9) else 0
    return Plan(size - copies, span, logged, copies, victims, _ROLES, dice.chance(0.15))


class Simulator:
    def __init__(self, backgrounds: Sequence[Background]) -> None:
        self._backgrounds = backgrounds
        self._shapes = Shapes([schema.EVENT.to_frame(), *(background.events for background in backgrounds)])

    def site(self, dice: Dice, plan: Plan, more: Callable[[World], None] = lambda _: None) -> Simulated:
        """`more` adds harmless doings, and leaves all else as it would have been."""
        world = World(dice, self._shapes, plan.span, has_proxy="http" in plan.logged and dice.chance(0.12))
        copies = self._copies(world, plan)
        _populate(world, plan)
        _live(world, plan)
        planted = _attack(world, plan)
        more(world)
        simulated = (
            frame.with_columns(pl.col("event.end").alias("hixdr.seen")) for frame in world.recorder.frames(plan.span)
        )
        events = pl.concat([schema.EVENT.to_frame().with_columns(attack=HARMLESS), *copies, *simulated], how="diagonal")
        return Simulated(events.sort("hixdr.seen", maintain_order=True), planted, plan)

    def _copies(self, world: World, plan: Plan) -> list[pl.DataFrame]:
        dice, copies = world.dice, list[pl.DataFrame]()
        fitting = [background for background in self._backgrounds if background.kinds & plan.logged]
        # Copies with the same peers are machines with the same software.
        chosen, same_peers = dice.choices(fitting, k=dice.count(1, 4)) if fitting else [], dice.chance(0.6)
        for number in range(plan.copies if chosen else 0):
            background = dice.choice(chosen)
            events, machines = background.copy(dice, number, plan.span, same_peers)
            copies.append(events.filter(pl.col("hixdr.kind").is_in(list(plan.logged))).with_columns(attack=HARMLESS))
            # Otherwise an attack would stand out by kinds of record that the capture lacks.
            logged = plan.logged & (background.kinds | AGENTS | {"ssh", "rpc", "share"})
            world.hosts += [Host(address, "copied", logged) for address in machines]
            if sum(map(len, copies)) > _MOST_COPIED_RECORDS:
                break
        return copies


def _populate(world: World, plan: Plan) -> None:
    dice = world.dice
    morning = dice.uniform(-6 * HOUR, 0 if plan.span < DAY else 12 * HOUR)
    for number in range(max(plan.machines, not world.hosts)):
        role = dice.weighted(plan.roles)
        sleeps = role == "desktop" and dice.chance(0.6)
        hours = (morning + dice.gauss(0, HOUR), dice.uniform(8, 12) * HOUR) if sleeps else (0, DAY)
        logged = plan.logged - AGENTS if role == "device" else plan.logged
        world.hosts.append(Host(f"10.1.{number // 250}.{number % 250 + 1}", role, logged, *hours))


def _live(world: World, plan: Plan) -> None:
    dice = world.dice
    for host in world.hosts:
        world.act(host)
        for habit, share in STANDING[host.role].items():
            if dice.chance(share):
                habit(world, host)
        for habit, per_day in PASSING[host.role].items():
            for _ in range(dice.many.poisson(per_day * max(plan.span / DAY, 0.4))):
                habit(world, host)
    chores.software(world)
    servers = [host for host in world.hosts if host.role == "server"]
    for server in servers:
        if dice.chance(0.3):
            chores.backups(world, server)
    for chore in (chores.monitoring, chores.windows_domain):
        if servers and dice.chance(len(world.hosts) / 12):
            chore(world, dice.choice(servers))
    if dice.chance(0.5):
        chores.noisy_rules(world)
    for _ in range(dice.many.poisson(0.7)):
        chores.rollout(world)
    if plan.has_patch_day:
        chores.patch_day(world)
    if plan.has_vulnerability_scan:
        chores.vulnerability_scan(world, servers[0], dice.uniform(0.2, 0.8) * plan.span)


def _attack(world: World, plan: Plan) -> list[Planted]:
    dice, planted = world.dice, list[Planted]()
    for host in dice.sample(world.hosts, min(plan.victims, len(world.hosts))):
        possible = {attack: attack.weight for attack in REPERTOIRE if set(attack.needs) & set(host.logged)}
        # Some machines were infected before the log began.
        start = dice.uniform(0, MINUTE) if dice.chance(0.3) else world.moment(host) * 0.8
        for _ in range(dice.weighted({1: 4, 2: 3, 3: 2, 4: 1}) if possible else 0):
            planted.append(Planted(dice.weighted(possible), host.address))
            world.act(host, len(planted) - 1)
            planted[-1].attack.play(world, host, start)
            start += min(dice.between(MINUTE, 6 * HOUR), dice.random() * (plan.span - start) / 2)
    return planted
