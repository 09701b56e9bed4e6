"""Attacks, each with wide random variation. A victim's attack begins at `start`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hixdr.features.memory import Array
from hixdr.learn.simulator.alerts import log_in, raise_alert, request_pages, some_alert
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.rhythms import DAY, HOUR, MINUTE, followed_up, in_spells, scattered, thinned, timer
from hixdr.learn.simulator.world import RESOLVER, Host, Service, World

_MOST_CALLS = 5000
_ROUND_SLEEPS = (5, 10, 15, 20, 30, 30, 45, 60, 60, 60, 90, 120, 180, 300)
_WORM_PORTS = {23: 5, 22: 3, 445: 3, 2323: 1, 3389: 1, 80: 1, 8080: 1, 443: 0.5, 1433: 0.5, 5555: 0.5, 0: 3}


def _controller(world: World) -> Service:
    """One campaign often has several victims at a site."""
    if not (world.controllers and world.dice.chance(0.3)):
        world.controllers.append(_new_controller(world.dice))
    return world.controllers[-1]


def _new_controller(dice: Dice) -> Service:
    port = dice.weighted({443: 32, 80: 26, 8080: 5, 8443: 2, 53: 1, dice.odd_port(): 34})
    return Service(
        dice.outside(dice.weighted({1: 9, dice.count(2, 6): 1})),
        port,
        dice.domain() if dice.chance(0.55 if port in (80, 443) else 0.35) else None,
        "udp" if dice.chance(0.04) else "tcp",
        size=dice.between(400, 15_000),
        spread=dice.between(0.002, 1),
        speaks=dice.weighted({None: 8, "": 1, "http": 0.7, "tls": 0.3}),
        from_page=dice.chance(0.05),
    )


def _paced(world: World, start: float, count: int, shortest: float, longest: float) -> Array:
    """So many moments, within a time that the log has room for."""
    length = min(world.dice.between(shortest, longest), max(world.span - start, 1))
    if world.dice.chance(0.5):
        return scattered(world.dice, start, start + length, count)
    return start + np.linspace(0, length, count) + world.dice.many.uniform(0, 0.01, count)


def beacon(world: World, host: Host, start: float) -> None:
    dice = world.dice
    left = max(world.span - start, MINUTE) * host.awake / DAY
    # A beacon that calls only a few times within the log is beyond any detector.
    periods = {dice.choice(_ROUND_SLEEPS): 4, dice.between(10, 600): 4, dice.between(2, 2400): 2}
    period = min(dice.weighted(periods), left / 25)
    jitter = dice.weighted({0: 3, dice.uniform(0, 0.3): 3, dice.uniform(0.3, 0.6): 2, dice.uniform(0.6, 1): 0.7})
    length = world.span if dice.chance(0.75) else max(dice.between(HOUR / 2, DAY), 60 * period)
    times = timer(dice, start, min(start + min(length, _MOST_CALLS * period), world.span), period, jitter)
    if dice.chance(0.15):
        times = followed_up(dice, times, dice.count(1, 4), dice.between(0.3, 10))
    if dice.chance(0.1):
        times = thinned(dice, times, dice.uniform(0.5, 0.95))
    if dice.chance(0.1):
        times = in_spells(dice, times, dice.between(HOUR / 4, 3 * HOUR), 0.7)
    service = _controller(world)
    world.call(host, service, host.when_on(times))
    if dice.chance(0.1):
        alerted = times[: dice.count(1, 100)]
        raise_alert(world, host, some_alert(dice, "malware", 20), alerted, called=service.addresses[0])


def dead_controller(world: World, host: Host, start: float) -> None:
    dice = world.dice
    service = _controller(world)
    service = replace(service, serves=dice.weighted({0: 3, dice.uniform(0, 0.6): 2}))
    service = replace(service, fails=dice.choice(["silent", "refused"]), keeps_port=dice.chance(0.05))
    period = min(dice.between(3, 2 * HOUR), max(world.span - start, MINUTE) / 12)
    times = timer(dice, start, min(start + _MOST_CALLS / 4 * period, world.span), period, dice.random())
    times = followed_up(dice, times, dice.weighted({0: 2, 3: 1}), dice.between(3, 100))
    world.call(host, service, host.when_on(times))


def operator(world: World, host: Host, start: float) -> None:
    """Somebody at the keyboard of an implant: fast, uneven and brief."""
    dice = world.dice
    service = replace(_new_controller(dice), name=None, spread=1, speaks=dice.choice(["http", "http", None]))
    world.call(host, service, scattered(dice, start, start + dice.between(5 * MINUTE, 2 * HOUR), dice.count(30, 1500)))


def session(world: World, host: Host, start: float) -> None:
    """A reverse shell or a bot that stays connected, and reconnects."""
    dice = world.dice
    service = replace(_new_controller(dice), transport="tcp")
    if service.port in (53, 80, 443):
        service = replace(service, speaks="", name=None) if dice.chance(0.6) else replace(service, port=dice.odd_port())
    length = min(dice.between(10 * MINUTE, DAY), max(world.span - start, 10 * MINUTE))
    times = timer(dice, start, min(start + length * dice.count(1, 20), world.span), length, 0.7)
    seconds = np.diff(times, append=times[-1:] + length) * dice.uniform(0.5, 1)
    world.hold(host, service, times, seconds, seconds * dice.between(0.3, 3000), seconds * dice.between(0.3, 500))
    if dice.chance(0.4):
        world.call(host, replace(service, serves=0), _paced(world, start, dice.count(3, 100), MINUTE, DAY))


def sweep(world: World, host: Host, start: float) -> None:
    dice = world.dice
    count, port = dice.count(40, 4000), dice.weighted(_WORM_PORTS) or dice.odd_port()
    inside = dice.chance(0.45)
    peers = [f"10.{8 + n // 250}.0.{1 + n % 250}" for n in range(min(count, 1000))] if inside else dice.outside(count)
    serves = dice.between(0.005, 0.8 if inside and port in (22, 445, 3389) else 0.3)
    service = Service([], port, None, dice.weighted({"tcp": 12, "udp": 1, "icmp": 1}), 400, serves=serves)
    times = _paced(world, start, len(peers), 2, 2 * HOUR if count < 100 else DAY)
    world.connect(times, host.address, peers, port, replace(service, fails=dice.weighted({"silent": 4, "refused": 1})))


def port_scan(world: World, host: Host, start: float) -> None:
    dice = world.dice
    ports = dice.many.permutation(10_000)[: dice.count(30, 3000)] + 1
    service = Service([], size=300, serves=0.01, fails=dice.choice(["silent", "refused"]), speaks="")
    for _ in range(dice.count(1, 3)):
        ends = (host.address, world.neighbour(host) if dice.chance(0.75) else dice.outside()[0])
        # A public address is scanned all day. From outside, only a look at a machine that nobody else finds is news.
        ends = (dice.outside()[0], host.address) if host.role == "server" and dice.chance(0.4) else ends
        world.connect(_paced(world, start, len(ports), 1, HOUR if len(ports) < 150 else DAY / 2), *ends, ports, service)


def noticed_scan(world: World, host: Host, start: float) -> None:
    """A scan as only its targets' alerts show it."""
    dice = world.dice
    scanner, named = world.neighbour(host), dice.chance(0.6)
    alerts = [some_alert(dice, "probing", 3) for _ in range(dice.randint(1, 4))]
    for target in {host.address: host, **{h.address: h for h in dice.choices(world.hosts, k=4)}}.values():
        for alert in alerts:
            caller = scanner if named or alert.ruleset == "suricata" else None
            raise_alert(world, target, alert, scattered(dice, start, start + 20, dice.count(1, 10)), caller)


def flood(world: World, host: Host, start: float) -> None:
    dice = world.dice
    service = Service(dice.outside(), dice.choice([80, 443, 53, 22, dice.odd_port()]), size=700, speaks="")
    if dice.chance(0.5):
        count = dice.count(1500, 12_000)
        times = scattered(dice, start, start + count / dice.between(8, 3000), count)
        world.call(host, replace(service, serves=dice.weighted({0: 3, 0.2: 1, 1: 1})), times)
    else:
        seconds = dice.between(10, 20 * MINUTE)
        service = replace(service, transport="udp")
        world.hold(host, service, np.array([start]), seconds, max(seconds * dice.between(3e5, 1e8), 3e7), 0)


def generated_domains(world: World, host: Host, start: float) -> None:
    dice = world.dice
    count, length, wordy = dice.count(25, 2000), dice.randint(6, 24), dice.chance(0.25)
    times = _paced(world, start, count, 10, HOUR if count < 100 else DAY)
    names = [dice.domain("" if wordy else dice.noise(length)) for _ in times]
    world.look_up(host, times, names, code=np.where(dice.many.random(count) < 0.95, "NXDOMAIN", "NOERROR"))


def dns_tunnel(world: World, host: Host, start: float) -> None:
    dice = world.dice
    count, domain, length, parts = dice.count(150, 3000), dice.domain(), dice.count(14, 62), dice.count(1, 3)
    times = _paced(world, start, count, MINUTE, 2 * HOUR if count < 400 else DAY)
    names = [".".join([*(dice.noise(length, "0123456789abcdef") for _ in range(parts)), domain]) for _ in times]
    world.look_up(host, times, names, question_type=dice.choice(["A", "A", "TXT", "TXT", "NULL", "CNAME", "MX"]))
    world.connect(times, host.address, RESOLVER, 53, Service([], 53, transport="udp", size=300))


def data_theft(world: World, host: Host, start: float) -> None:
    dice = world.dice
    service, size = replace(_new_controller(dice), transport="tcp"), dice.between(1e8, 2e10)
    times = _paced(world, start, dice.weighted({1: 2, dice.count(2, 200): 2}), MINUTE, DAY / 2)
    each = size / len(times)
    world.hold(host, service, times, each / dice.between(1e6, 3e7), each, each * dice.between(1e-4, 0.02))


def guessing(world: World, host: Host, start: float) -> None:
    dice = world.dice
    exposed = host.role == "public server"
    caller = world.neighbour(host) if dice.chance(0.6) else dice.outside()[0]
    count = dice.count(25, 1500)
    names = [dice.word() for _ in range(dice.weighted({1: 1, dice.count(3, 200): 2}))]
    times = _paced(world, start, count, 10, HOUR if len(names) < 15 and count < 300 else DAY / 2)
    succeeds = dice.chance(0.4)
    # The Internet's guesses at a public server matter only if one is right.
    if exposed and not caller.startswith(("10.", "fd")) and not succeeds:
        caller = world.neighbour(host)
    log_in(world, host, caller, times, dice.choices(names, k=count), False)
    if succeeds:
        log_in(world, host, caller, times[-1:] + 2, names[0], True)


def guessing_outward(world: World, host: Host, start: float) -> None:
    dice = world.dice
    for target in dice.outside(dice.count(1, 10)):
        times = _paced(world, start, dice.count(20, 300), 10, HOUR)
        world.connect(times, host.address, target, 22, Service([], 22, size=4000, spread=0.05))
        ends = {"source": host.address, "destination": target, "port": 22, "transport": "tcp"}
        world.recorder.add("ssh", times, outcome="failure", **ends)


def web_attack(world: World, host: Host, start: float) -> None:
    dice = world.dice
    outsider = dice.chance(0.4)
    caller = dice.outside()[0] if outsider else world.neighbour(host)
    times = _paced(world, start, dice.count(1500 if outsider and host.role == "public server" else 80, 5000), 5, HOUR)
    request_pages(world, host, caller, times, 100_000, dice.uniform(0.6, 1))
    for _ in range(dice.randint(0, 4)):
        raise_alert(world, host, some_alert(dice, "exploit", 5), thinned(dice, times, dice.between(0.005, 0.2)), caller)


def lateral_movement(world: World, host: Host, start: float) -> None:
    dice = world.dice
    for _ in range(dice.count(1, 4)):
        ends = {"source": host.address, "destination": world.neighbour(host), "port": 445, "transport": "tcp"}
        times = start + dice.uniform(0, 10 * MINUTE) + scattered(dice, 0, MINUTE, dice.count(1, 12))
        world.connect(times[:1], host.address, ends["destination"], 445, Service([], 445, size=2e5))
        if dice.chance(0.75):
            path = "tool.exe" if dice.chance(0.7) else None
            world.recorder.add("share", times, resource="\\\\pc\\ADMIN$", path=path, **ends)
        action = dice.choice(["CreateServiceW", "SchRpcRegisterTask", "ExecMethod"])
        world.recorder.add("rpc", times[:4] + 2, resource="svcctl", action=action, **ends)


def peer_to_peer(world: World, host: Host, start: float) -> None:
    dice = world.dice
    count = dice.count(40, 1500)
    chosen = dice.many.integers(count, size=count * dice.count(1, 3))
    peers, ports = np.array(dice.outside(count), object)[chosen], dice.many.integers(1025, 65_000, count)[chosen]
    service = Service([], 0, None, dice.weighted({"udp": 3, "tcp": 1}), 600, serves=dice.uniform(0.05, 0.8))
    world.connect(
        _paced(world, start, len(chosen), MINUTE, HOUR if count < 150 else DAY), host.address, peers, ports, service
    )


def spam(world: World, host: Host, start: float) -> None:
    dice = world.dice
    times = _paced(world, start, dice.count(40, 1500), MINUTE, 2 * HOUR)
    service = Service([], 25, size=4000, serves=dice.random())
    world.connect(times, host.address, dice.outside(len(times)), 25, service)


def intrusion(world: World, host: Host, start: float) -> None:
    dice = world.dice
    length = dice.between(MINUTE, 2 * HOUR)
    later = dice.choices(["intrusion", "doubtful", "theft", "malware"], [3, 3, 1, 1], k=dice.count(1, 9) - 1)
    for about in [dice.choice(["intrusion", "theft"]), *later]:
        times = start + dice.uniform(0, length) + scattered(dice, 0, MINUTE, dice.count(1, 6))
        raise_alert(world, host, some_alert(dice, about, 20), times)
    if dice.chance(0.2):
        times = timer(dice, start, start + 4 * length, 5 * MINUTE)
        world.recorder.add("metric", times, cpu=dice.uniform(0.8, 1), host=host.address, module="wazuh")


def escalation(world: World, host: Host, start: float) -> None:
    dice = world.dice
    user = dice.choice(["www-data", "tomcat", "postgres", dice.word()])
    command = dice.choice(["/bin/bash", "/bin/cat /etc/shadow", "/usr/bin/id" if user == "www-data" else "/bin/sh"])
    for _ in range(dice.randint(1, 3)):
        times = scattered(dice, start, start + MINUTE, dice.count(1, 4))
        raise_alert(world, host, some_alert(dice, "sudo"), times, user=user, command=command)


def faint_implant(world: World, host: Host, start: float) -> None:
    """Calls that could be any program's, which begin with alerts that could be any administrator's."""
    dice = world.dice
    service = Service(dice.outside(), 443, dice.domain(), size=dice.between(1000, 10_000))
    world.call(
        host, service, host.when_on(timer(dice, start, world.span, dice.between(100, 600), dice.uniform(0, 0.4)))
    )
    for _ in range(dice.randint(1, 2)):
        times = start + dice.uniform(0, HOUR) + scattered(dice, 0, MINUTE, dice.count(1, 2))
        raise_alert(world, host, some_alert(dice, "doubtful", 20), times)


@dataclass(frozen=True)
class Attack:
    play: Callable[[World, Host, float], None]
    # One of the hybrid network's kinds.
    kind: str
    # The subjects in which it shows. Its traces in others are neither attack nor harmless.
    shows_in: tuple[str, ...]
    # It can be played on a host of which one of these kinds of record is logged.
    needs: tuple[str, ...]
    weight: float


_WIRE, _ALERTS = ("flow", "http", "tls"), ("alert", "new_alerts")
_CONTROL, _ON_HOST = "command and control", "an intrusion on the host"
REPERTOIRE = (
    Attack(beacon, _CONTROL, ("calls", "alert"), _WIRE, 13),
    Attack(dead_controller, _CONTROL, ("calls",), ("flow",), 3),
    Attack(operator, _CONTROL, ("calls",), _WIRE, 1),
    Attack(session, _CONTROL, ("pair",), ("flow",), 3),
    Attack(sweep, "scanning", ("sweep",), ("flow",), 3),
    Attack(port_scan, "scanning", ("ports",), ("flow",), 1.5),
    Attack(noticed_scan, "scanning", _ALERTS, ("alert",), 0.7),
    Attack(flood, "a flood", ("pair",), ("flow",), 1.2),
    Attack(generated_domains, "generated domains", ("domains",), ("dns",), 1.5),
    Attack(dns_tunnel, "a DNS tunnel", ("subdomains",), ("dns",), 1.5),
    Attack(data_theft, "data theft", ("pair", "pair_history"), ("flow",), 1.5),
    Attack(guessing, "password guessing", ("logins", "login_success"), ("ssh", "alert"), 2),
    Attack(guessing_outward, "password guessing", ("logins",), ("ssh",), 0.5),
    Attack(web_attack, "a web attack", ("web", *_ALERTS), ("http", "alert"), 1.5),
    Attack(lateral_movement, "lateral movement", ("remote_control",), ("rpc",), 1.5),
    Attack(peer_to_peer, "a peer-to-peer bot", ("swarm",), ("flow",), 1),
    Attack(spam, "spam", ("sweep",), ("flow",), 0.5),
    Attack(intrusion, _ON_HOST, _ALERTS, ("alert",), 3.5),
    Attack(escalation, _ON_HOST, ("alert",), ("alert",), 1.2),
    Attack(faint_implant, _CONTROL, ("calls", *_ALERTS), ("alert",), 1.5),
)
