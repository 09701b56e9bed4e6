"""What one healthy machine does that looks like an attack."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hixdr.learn.simulator.alerts import log_in, raise_alert, request_pages, some_alert
from hixdr.learn.simulator.rhythms import DAY, HOUR, MINUTE, at_rate, followed_up, scattered, timer
from hixdr.learn.simulator.software import UPDATERS, servers
from hixdr.learn.simulator.world import Host, Role, Service, World

Habit = Callable[[World, Host], None]


def time_sync(world: World, host: Host) -> None:
    dice = world.dice
    period, keeps_port = dice.choice([16, 64, 256, 1024, 2048, HOUR]), dice.chance(0.5)
    for _ in range(dice.count(1, 4) if period > 64 else 1):
        name = "pool.ntp.example.org" if dice.chance(0.5) else None
        peers, serves = dice.outside(dice.weighted({1: 4, 30: 1})), dice.weighted({1: 8, 0.5: 1, 0: 1})
        service = Service(peers, 123, name, "udp", 152, 0, serves, keeps_port=keeps_port)
        world.call(host, service, host.when_on(timer(dice, 0, world.span, max(period, world.span / 1500), 0.02)))


def keep_alive(world: World, host: Host) -> None:
    """One quiet session, which the sensor logs again after each pause."""
    dice = world.dice
    transport, port = dice.choice([("tcp", 443), ("tcp", 8883), ("tcp", 5223), ("udp", 3478), ("udp", 4500)])
    port = dice.odd_port() if dice.chance(0.1) else port
    service = Service(dice.outside(), port, None, transport, dice.between(200, 900), 0.05, speaks="", keeps_port=True)
    period = dice.between(300, 1800) if transport == "tcp" else dice.between(61, 600)
    world.call(host, service, host.when_on(timer(dice, 0, world.span, period, 0.02)))


def browsing(world: World, host: Host) -> None:
    dice = world.dice
    for _ in range(dice.count(2, 10)):
        service = Service(servers(dice), dice.weighted({443: 9, 80: 1}), f"www.{dice.domain()}", size=2e4, spread=1.5)
        visits = host.when_on(at_rate(dice, 0, world.span, dice.between(3, 150)))
        world.call(host, replace(service, from_page=True), followed_up(dice, visits, 3, dice.between(1, 120)))
    typos = host.when_on(at_rate(dice, 0, world.span, dice.between(0.5, 25)))
    world.look_up(host, typos, [dice.domain() for _ in typos], code="NXDOMAIN")
    found = host.when_on(at_rate(dice, 0, world.span, dice.between(10, 600)))
    world.look_up(host, found, [dice.domain() for _ in found])


def open_tab(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    end, period = start + dice.between(5 * MINUTE, 3 * HOUR), dice.choice([5, 10, 15, 30, 30, 60, 60, 120])
    service = Service(servers(dice), dice.weighted({443: 12, 80: 1}), f"api.{dice.domain()}", from_page=True)
    times = timer(dice, start, min(end, start + 250 * period), period, dice.between(0.001, 0.8))
    world.call(host, replace(service, size=dice.between(800, 1e5), spread=dice.between(0.01, 1)), times)


def content_network(world: World, host: Host) -> None:
    """Many machine-made names under one domain."""
    dice, start, domain = world.dice, world.moment(host), world.dice.domain()
    times = scattered(dice, start, start + dice.between(MINUTE, 8 * HOUR), dice.count(10, 90))
    length, parts = dice.count(4, 32), dice.count(1, 2)
    names = ["-".join(dice.noise(length, "0123456789abcdef") for _ in range(parts)) + f".{domain}" for _ in times]
    world.look_up(host, times, names)


def meeting(world: World, host: Host) -> None:
    dice, start = world.dice, np.array([world.moment(host)])
    seconds, port = dice.between(5 * MINUTE, 2 * HOUR), dice.choice([3478, 3479, 19302, 443, 8801, dice.odd_port()])
    service = Service(dice.outside(), port, dice.domain() if dice.chance(0.5) else None, "udp", speaks="")
    sent = seconds * dice.between(4e3, 2e5)
    world.hold(host, service, start, seconds, sent, sent * dice.between(0.5, 4))
    tries = scattered(dice, start[0], start[0] + 5, dice.count(1, 12))
    ports = dice.many.integers(10_000, 65_000, len(tries))
    world.connect(tries, host.address, dice.outside(len(tries)), ports, replace(service, size=300, serves=0.3))


def upload(world: World, host: Host) -> None:
    dice = world.dice
    service, size = Service(dice.outside(), 443, f"files.{dice.domain()}"), dice.between(2e6, 3e7 * dice.between(1, 30))
    times = world.moment(host) + scattered(dice, 0, dice.between(10, 2 * HOUR), dice.count(1, 30))
    world.hold(host, service, times, size / len(times) / 1e6, size / len(times), size / len(times) / 100)


def speed_test(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    service = Service(dice.outside(), dice.choice([443, 8080, 5201]), dice.domain() if dice.chance(0.8) else None)
    times, size = scattered(dice, start, start + 30, dice.count(1, 16)), dice.between(2e7, 6e8)
    each = size / len(times)
    world.hold(host, service, times, dice.uniform(10, 30), each, each * dice.between(0.01, 2))


def lingering(world: World, host: Host) -> None:
    """Connections that idle for minutes before they close. A sensor that lost their start knows nothing of them."""
    dice = world.dice
    for _ in range(dice.count(1, 6)):
        name, speaks = dice.domain() if dice.chance(0.6) else None, "" if dice.chance(0.3) else None
        service = Service(dice.outside(), dice.weighted({443: 6, 80: 2}), name, speaks=speaks)
        times = world.moment(host) + scattered(dice, 0, dice.between(10, 4 * HOUR), dice.count(1, 4))
        world.hold(host, service, times, dice.between(150, 1500), dice.between(800, 1e5), dice.between(800, 1e7))


def stray_packets(world: World, host: Host) -> None:
    """Now and then a try at an address that has gone, or a late answer that the sensor takes for a call."""
    dice, start = world.dice, world.moment(host)
    port, fails = dice.weighted({443: 5, 80: 4, dice.odd_port(): 1}), dice.choice(["silent", "refused"])
    service = Service(dice.outside(), port, size=400, serves=dice.uniform(0, 0.4), fails=fails, speaks="")
    world.call(host, service, scattered(dice, start, start + dice.between(MINUTE, DAY), dice.count(4, 14)))


def download(world: World, host: Host) -> None:
    """Updates, at times from a cache that has no name."""
    dice, start = world.dice, world.moment(host)
    service = Service(dice.outside(), 80, dice.domain() if dice.chance(0.7) else None, size=2e5, spread=1.5)
    times = scattered(dice, start, start + dice.between(10, HOUR), dice.count(3, 500))
    world.call(host, replace(service, agent=dice.choice(UPDATERS)), times)


def outage(world: World, host: Host) -> None:
    """A service or the whole line is down for a while, and programs retry."""
    dice, start = world.dice, world.moment(host)
    end, port = start + dice.between(20, HOUR), dice.weighted({443: 6, 80: 3, 993: 1, 53: 1, 7680: 1})
    for _ in range(dice.weighted({1: 3, dice.count(3, 25): 1})):
        name = dice.domain() if port != 7680 and dice.chance(0.9) else None
        service = Service(dice.outside(), port, name, "udp" if port == 53 else "tcp", serves=0)
        world.call(host, service, timer(dice, start, end, (end - start) / dice.count(1, 40), dice.random()))


def retries(world: World, host: Host) -> None:
    """A game, a call or a tool that tries hard for a moment, and gives up."""
    dice, start = world.dice, world.moment(host)
    name, fails = dice.domain() if dice.chance(0.5) else None, dice.choice(["silent", "refused"])
    service = Service(dice.outside(), dice.odd_port(), name, dice.choice(["tcp", "udp"]), serves=0, fails=fails)
    seconds = dice.between(5, 5 * MINUTE)
    world.call(host, service, timer(dice, start, start + seconds, seconds / dice.count(5, 80), dice.random() ** 3))


def nearby_polling(world: World, host: Host) -> None:
    """An agent that reports to a server of the site, or a server that polls one."""
    dice = world.dice
    port, period = (
        dice.choice([80, 443, 8080, dice.odd_port(), dice.odd_port()]),
        dice.choice([10, 30, 60, 60, 120, 300]),
    )
    service = Service([world.neighbour(host)], port, size=dice.between(500, 2e4), spread=dice.between(0.001, 1))
    times = timer(dice, 0, min(world.span, 3000 * period), period, dice.random() ** 4 / 2)
    world.call(host, replace(service, serves=dice.weighted({1: 6, 0: 1})), host.when_on(times))


def nearby_session(world: World, host: Host) -> None:
    """A file share, a desktop, a shell or a database, in use for minutes or all day."""
    dice = world.dice
    service = Service([world.neighbour(host)], dice.choice([445, 445, 3389, 22, 389, 443, 1433, 5432, dice.odd_port()]))
    times = world.moment(host) + scattered(dice, 0, dice.between(10, 4 * HOUR), dice.count(1, 6))
    seconds = dice.between(20, 12 * HOUR)
    world.hold(host, service, times, seconds, dice.between(2e3, 1e9), dice.between(2e3, 1e9))


def streaming(world: World, host: Host) -> None:
    dice = world.dice
    name, transport = dice.domain() if dice.chance(0.85) else None, dice.weighted({"tcp": 3, "udp": 1})
    service, size = Service(dice.outside(), dice.weighted({443: 5, 80: 1}), name, transport), dice.between(2e7, 5e9)
    world.hold(host, service, np.array([world.moment(host)]), dice.between(20, 3 * HOUR), size / 200, size)


def visitors(world: World, host: Host) -> None:
    """Somebody outside who uses the server much: a content network, a crawler, a colleague at home."""
    dice, start = world.dice, world.moment(host)
    visitor = Host(dice.outside()[0], "desktop", {"flow"})
    service = Service([host.address], dice.choice([443, 443, 80, 22, 1194]), size=2e4, spread=1)
    if dice.chance(0.4):
        world.call(
            visitor, service, scattered(dice, start, start + dice.between(5 * MINUTE, HOUR), dice.count(300, 1500))
        )
    else:
        sent, received = dice.between(1e4, 1e8), dice.between(1e4, 2e9)
        world.hold(visitor, service, np.array([start]), dice.between(3 * MINUTE, 8 * HOUR), sent, received)


def trace_route(world: World, host: Host) -> None:
    dice = world.dice
    times = world.moment(host) + scattered(dice, 0, 20, dice.count(10, 90))
    service = Service(dice.outside(), transport="udp", serves=0)
    world.connect(times, host.address, service.addresses[0], 33_434 + np.arange(len(times)), service)


def busy_client(world: World, host: Host) -> None:
    """A program that opens a connection for each query to a server nearby, or streams to one and hears nothing."""
    dice, start = world.dice, world.moment(host)
    service = Service([world.neighbour(host)], dice.choice([53, 80, 389, 443, 3306, 6379, 9200]), size=1500)
    if dice.chance(0.6):
        world.call(host, service, scattered(dice, start, start + dice.between(MINUTE, HOUR), dice.count(300, 2500)))
    else:
        stream = replace(service, port=dice.choice([514, 2055, 5004]), transport="udp")
        world.hold(host, stream, np.array([start]), dice.between(10 * MINUTE, DAY), dice.between(1e6, 1e9), 0)


def mistyped_password(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    caller, user = world.neighbour(host) if dice.chance(0.85) else dice.outside()[0], dice.word()
    if dice.chance(0.7):
        log_in(world, host, caller, at_rate(dice, 0, world.span, dice.between(2, 30)), user, True)
    failures = scattered(dice, start, start + dice.between(10, 300), dice.count(1, 7))
    log_in(world, host, caller, failures, user, False)
    log_in(world, host, caller, failures[-1:] + 8, user, True)


def stale_password(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    times = timer(dice, start, start + dice.between(HOUR / 2, 10 * HOUR), dice.choice([300, 600, 900]))
    log_in(world, host, world.neighbour(host), followed_up(dice, times, dice.randint(0, 1), 3), dice.word(), False)


def dead_links(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    times = scattered(dice, start, start + dice.between(MINUTE, 3 * HOUR), dice.count(30, 600))
    refused = min(dice.between(3, 30) / len(times), 0.5)
    request_pages(world, host, world.neighbour(host), times, dice.count(5, 300), refused)


def routine_alerts(world: World, host: Host) -> None:
    dice = world.dice
    for _ in range(dice.count(2, 8)):
        times = host.when_on(at_rate(dice, 0, world.span, dice.between(0.3, 80)))
        times = followed_up(dice, times, dice.weighted({0: 3, 3: 2, 20: 0.5}), 60)
        raise_alert(world, host, some_alert(dice, "routine", 4), times)
    if dice.chance(0.3):
        times = timer(dice, 0, world.span, 5 * MINUTE)
        load = dice.between(0.02, 0.4) * dice.many.lognormal(0, 0.5, len(times))
        world.recorder.add(
            "metric", host.when_on(times), cpu=load[: len(host.when_on(times))].clip(0, 1), **_agent(host)
        )


def upkeep(world: World, host: Host) -> None:
    dice, start = world.dice, world.moment(host)
    for _ in range(dice.count(1, 5)):
        times = scattered(dice, start, start + dice.between(5, HOUR / 2), dice.weighted({1: 2, dice.count(2, 400): 1}))
        raise_alert(world, host, some_alert(dice, "upkeep", 3), times)


def tinkering(world: World, host: Host) -> None:
    times = world.moment(host) + scattered(world.dice, 0, MINUTE, world.dice.count(1, 3))
    raise_alert(world, host, some_alert(world.dice, "doubtful", 6), times)


def false_alarm(world: World, host: Host) -> None:
    """Any rule may fire in error, once or for a moment."""
    dice = world.dice
    times = world.moment(host) + scattered(dice, 0, MINUTE, dice.weighted({1: 3, dice.count(2, 30): 1}))
    about = dice.weighted({"routine": 8, "probing": 1, "exploit": 0.5, "intrusion": 0.7, "malware": 0.3, "theft": 0.1})
    raise_alert(world, host, some_alert(dice, about, 20), times)


def daily_sudo(world: World, host: Host) -> None:
    dice = world.dice
    for user in dice.sample(["ann", "bo", "cy", "root"], dice.count(1, 2)):
        times = followed_up(dice, at_rate(dice, 0, world.span, dice.between(0.3, 4)), 4, 10 * MINUTE)
        command = dice.weighted({"/usr/bin/apt update": 5, "/usr/bin/systemctl restart app": 5, "/bin/bash": 1})
        raise_alert(world, host, some_alert(dice, "sudo"), times, user=user, command=command)


def internet_noise(world: World, host: Host) -> None:
    """What every public address gets all day."""
    dice = world.dice
    times = at_rate(dice, 0, world.span, dice.between(600, 4000) / max(world.span / DAY, 1) ** 0.5)
    knockers = np.array(dice.outside(len(times) // 2 + 1), object)[
        dice.many.integers(len(times) // 2 + 1, size=len(times))
    ]
    ports = dice.many.choice([22, 23, 80, 443, 445, 3389, *dice.many.integers(1, 65_000, 6)], len(times))
    world.connect(times, knockers, host.address, ports, Service([], serves=0.1, size=700, speaks=""))
    for start in at_rate(dice, 0, world.span, dice.between(2, 25)):
        bot, trade = dice.outside()[0], dice.choice(["logins", "logins", "pages", "ports", "alert", "alert"])
        times = scattered(dice, start, start + dice.between(10, 2 * HOUR), dice.count(3, 400))
        if trade == "logins":
            names = [dice.word() for _ in range(dice.count(1, 40))]
            log_in(world, host, bot, times, dice.choices(names, k=len(times)), False)
        elif trade == "pages":
            request_pages(world, host, bot, times[:150], 10_000, dice.uniform(0.7, 1))
        elif trade == "ports":
            world.connect(times, bot, host.address, dice.many.integers(1, 65_000, len(times)), Service([], serves=0))
        else:
            raise_alert(world, host, some_alert(dice, dice.choice(["probing", "exploit"]), 10), times[:3], bot)


def _agent(host: Host) -> dict[str, str]:
    return {"host": host.address, "module": "wazuh"}


# The share of machines that have each habit.
STANDING: dict[Role, dict[Habit, float]] = {
    "desktop": {
        time_sync: 0.4,
        keep_alive: 0.15,
        browsing: 1,
        nearby_polling: 0.15,
        routine_alerts: 1,
        daily_sudo: 0.1,
    },
    "server": {time_sync: 0.8, keep_alive: 0.05, nearby_polling: 0.4, routine_alerts: 1, daily_sudo: 0.7},
    "public server": {time_sync: 0.8, routine_alerts: 1, daily_sudo: 0.7, internet_noise: 1},
    "device": {time_sync: 0.9, keep_alive: 0.4, nearby_polling: 0.15},
    "copied": {routine_alerts: 0.5},
}
_ON_SERVERS: dict[Habit, float] = {
    download: 0.4, outage: 0.1, busy_client: 0.15, mistyped_password: 0.5, stale_password: 0.08, dead_links: 0.3,
    upkeep: 0.3, tinkering: 0.08, false_alarm: 0.15, nearby_session: 1, streaming: 0.1,
}  # fmt: skip
# How often a day each thing happens to a machine.
PASSING: dict[Role, dict[Habit, float]] = {
    "desktop": {
        open_tab: 1, content_network: 0.7, meeting: 0.4, upload: 0.3, download: 0.4, outage: 0.3, trace_route: 0.02,
        mistyped_password: 0.05, upkeep: 0.2, tinkering: 0.08, false_alarm: 0.15, speed_test: 0.05, lingering: 1,
        stray_packets: 0.4, retries: 0.2, nearby_session: 1, streaming: 0.5,
    },
    "server": _ON_SERVERS,
    "public server": _ON_SERVERS | {visitors: 5},
    "device": {outage: 0.2, download: 0.05, stray_packets: 0.1},
    "copied": {
        open_tab: 0.2, meeting: 0.1, upload: 0.1, outage: 0.1, upkeep: 0.1, tinkering: 0.05,
        false_alarm: 0.1, speed_test: 0.05, lingering: 0.3, retries: 0.1, nearby_session: 0.2,
    },
}  # fmt: skip
