"""Harmless work that spans a site: shared software, monitoring, backups, Windows upkeep and vulnerability scans."""

import numpy as np

from hixdr.learn.simulator.alerts import log_in, raise_alert, request_pages, some_alert
from hixdr.learn.simulator.rhythms import DAY, HOUR, MINUTE, at_rate, followed_up, scattered, timer
from hixdr.learn.simulator.software import UPDATERS, run, servers, some_program
from hixdr.learn.simulator.world import Host, Service, World

_PROGRAMS_ON = {"desktop": 1.0, "server": 0.25, "public server": 0.25, "device": 0.2, "copied": 0.1}
_MOST_MONITORING_RECORDS = 40_000


def software(world: World) -> None:
    """A few programs are on every machine, and a long tail is on one or two."""
    dice, popular = world.dice, world.dice.uniform(2, 5)
    for rank in range(1, 20 + 2 * len(world.hosts) // 3):
        program = some_program(dice)
        for host in world.hosts:
            if dice.chance(min(popular / rank ** (1 + rank / 300), 1) * _PROGRAMS_ON[host.role]):
                world.act(host)
                run(world, host, program, 0 if dice.chance(0.8) else world.moment(host))


def noisy_rules(world: World) -> None:
    """Untuned rules, grave as they may sound, that the site's own scripts set off on every machine and every day."""
    dice = world.dice
    kinds = dice.choices(["doubtful", "intrusion", "routine"], [5, 2, 3], k=dice.count(1, 10))
    alerts, per_day = [some_alert(dice, about, 20) for about in kinds], dice.between(1, 12)
    for host in world.hosts:
        world.act(host)
        # A log often begins as the machines start.
        first = np.array([dice.uniform(0, 5 * MINUTE)] * dice.chance(0.6))
        starts = np.append(first, host.when_on(at_rate(dice, 0, world.span, per_day)))
        for alert in (alert for alert in alerts if dice.chance(0.8)):
            times = followed_up(dice, starts + dice.uniform(0, 2 * MINUTE), dice.count(1, 25) - 1, dice.between(1, 90))
            raise_alert(world, host, alert, times)


def monitoring(world: World, monitor: Host) -> None:
    dice = world.dice
    world.act(monitor)
    transport, port = dice.choice(
        [("icmp", 0), ("udp", 161), ("tcp", 9100), ("tcp", 10_050), ("tcp", 22), ("tcp", 5985)]
    )
    watched = [*(host for host in world.hosts if host is not monitor), Host("10.9.0.1", "device", ())]
    period = max(dice.choice([15, 60, 300]), world.span * len(watched) / _MOST_MONITORING_RECORDS)
    for host in watched:
        service = Service([host.address], port, None, transport, 1500, 0.02, serves=dice.weighted({1: 9, 0: 1}))
        world.call(monitor, service, timer(dice, dice.uniform(0, period), world.span, period))


def backups(world: World, server: Host) -> None:
    dice = world.dice
    world.act(server)
    away = Service(dice.outside(), dice.weighted({443: 6, 22: 1}), f"backup.{dice.domain()}")
    service = away if dice.chance(0.4) else Service([world.neighbour(server)], dice.choice([22, 445, 873, 2049]))
    size, times = dice.between(2e7, 2e10), timer(dice, dice.uniform(0, DAY), world.span, DAY)
    sizes = size * dice.many.lognormal(0, 0.2, len(times))
    world.hold(server, service, times, sizes / dice.between(2e6, 5e7), sizes, sizes / 500)


def windows_domain(world: World, controller: Host) -> None:
    dice = world.dice
    desktops = [host for host in world.hosts if host.role == "desktop"]
    for host in desktops:
        world.act(host)
        policies = host.when_on(timer(dice, dice.uniform(0, HOUR), world.span, 105 * MINUTE, 0.15))
        for port in (88, 389, 445):
            world.call(host, Service([controller.address], port, size=5000), policies)
        ends = {"source": host.address, "destination": controller.address, "port": 445, "transport": "tcp"}
        world.recorder.add("share", policies, resource="\\\\dc\\sysvol", **ends)
    world.act(controller)
    # Inventory tools read administrative shares from the first day on, and the help desk now and then.
    visited = dice.sample(desktops, min(len(desktops), dice.count(1, 20)))
    for host in visited:
        ends = {"source": controller.address, "destination": host.address, "port": 445, "transport": "tcp"}
        times = timer(dice, dice.uniform(0, 4 * HOUR), world.span, dice.choice([4, 8, 12]) * HOUR)
        world.recorder.add("share", times, resource="\\\\pc\\C$", **ends)
        world.call(controller, Service([host.address], 3389, size=1e6), at_rate(dice, 0, world.span, 0.3))


def patch_day(world: World) -> None:
    dice = world.dice
    start = dice.uniform(0, world.span * 0.8)
    source = Service(servers(dice), 80, f"download.{dice.domain()}", size=3e6, spread=1, agent=UPDATERS[1])
    alerts = [some_alert(dice, about, 20) for about in ("doubtful", "routine", *["upkeep"] * dice.randint(2, 6))]
    for host in (host for host in world.hosts if host.role != "device"):
        world.act(host)
        soon = host.when_on(scattered(dice, start, start + DAY / 2, 10))
        for begins in soon[:1]:
            world.call(host, source, scattered(dice, begins, begins + 20 * MINUTE, dice.count(10, 100)))
            # Windows fetches parts of an update from its neighbours, of which most are off.
            tries = scattered(dice, begins, begins + 10 * MINUTE, dice.count(2, 20))
            peers = [world.neighbour(host) for _ in tries]
            world.connect(tries, host.address, peers, 7680, Service([], 7680, serves=0.4))
            for alert in alerts:
                raise_alert(world, host, alert, scattered(dice, begins, begins + HOUR / 2, dice.count(1, 20)))


def rollout(world: World) -> None:
    """A new setting or program sets off the same new alert on several machines."""
    dice = world.dice
    alert, start = some_alert(dice, "routine", 40), dice.uniform(0, world.span)
    for host in dice.sample(world.hosts, dice.count(1, len(world.hosts))):
        world.act(host)
        raise_alert(world, host, alert, scattered(dice, start, start + dice.between(10, 2 * HOUR), dice.count(1, 4)))


def vulnerability_scan(world: World, scanner: Host, start: float) -> None:
    """It is an attack in all but its purpose, so no training site has one."""
    dice = world.dice
    ports = np.array([22, 80, 135, 443, 445, 3389, *dice.sample(range(1, 10_000), 150)])
    for place, host in enumerate(host for host in world.hosts if host is not scanner):
        world.act(host)
        begins = start + 3 * HOUR * place / len(world.hosts)
        times = scattered(dice, begins, begins + MINUTE, len(ports))
        world.connect(times, scanner.address, host.address, ports, Service([], serves=0.03, fails="refused"))
        raise_alert(world, host, some_alert(dice, "probing"), times[:2], scanner.address)
        if host.role != "desktop":
            request_pages(world, host, scanner.address, times + MINUTE, 10_000, 0.95)
            log_in(world, host, scanner.address, times[:12] + MINUTE, [dice.word() for _ in range(12)], False)
