"""A simulated site's machines, and the ways in which they talk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hixdr.features.memory import Array
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.recorder import HARMLESS, Recorder
from hixdr.learn.simulator.rhythms import DAY
from hixdr.learn.simulator.shapes import FIELDS, Shapes

Role = Literal["desktop", "server", "public server", "device", "copied"]
RESOLVER, PROXY = "10.0.0.1", "10.0.0.2"

_PROTOCOLS = {22: "ssh", 53: "dns", 80: "http", 443: "tls", 445: "smb", 8000: "http", 8080: "http", 8443: "tls"}


@dataclass(frozen=True)
class Host:
    address: str
    role: Role
    # The kinds of record that the sensors write about it.
    logged: Collection[str]
    # It is switched on for `awake` seconds of each day, from `wakes`.
    wakes: float = 0
    awake: float = DAY

    def when_on(self, times: Array) -> Array:
        return np.asarray(times[(times - self.wakes) % DAY < self.awake])


@dataclass(frozen=True)
class Service:
    addresses: Sequence[str]
    port: int = 443
    name: str | None = None
    transport: str = "tcp"
    # Bytes of one call, and how much that varies.
    size: float = 3000
    spread: float = 0.3
    # The share of calls that are served, and what becomes of the others.
    serves: float = 1.0
    fails: str = "silent"
    # What the sensor recognises, if not what belongs on the port. "" is nothing.
    speaks: str | None = None
    agent: str = "Mozilla/5.0"
    from_page: bool = False
    keeps_port: bool = False

    @property
    def protocol(self) -> str | None:
        return _PROTOCOLS.get(self.port) if self.speaks is None else self.speaks or None


@dataclass
class World:
    dice: Dice
    shapes: Shapes
    span: float
    hosts: list[Host] = field(default_factory=list)
    has_proxy: bool = False
    controllers: list[Service] = field(default_factory=list)
    recorder: Recorder = field(default_factory=Recorder)

    def act(self, host: Host, attack: int = HARMLESS) -> None:
        """Say whose doing the next records are."""
        self.recorder.visible, self.recorder.attack = host.logged, attack

    def moment(self, host: Host) -> float:
        """One at which the host is on, if there is any."""
        return float(next(iter(host.when_on(self.dice.many.uniform(0, self.span, 20))), 0))

    def neighbour(self, host: Host) -> str:
        other = self.dice.choice(self.hosts)
        return other.address if other is not host else f"10.9.0.{self.dice.randint(1, 20)}"

    def connect(self, times: Array, source: Any, destination: Any, port: Any, service: Service) -> Array:
        """Write connections, and return which were served. The ends are one for all, or one for each."""
        dice, count = self.dice, len(times)
        served = dice.many.random(count) < service.serves
        sizes = service.size * dice.many.lognormal(0, service.spread, count)
        shapes = self.shapes.draw(dice, service.transport, "answered", sizes)
        shapes[~served] = self.shapes.draw(dice, service.transport, service.fails, sizes[~served])
        has_ports, sessions = service.transport != "icmp", 1 if service.keeps_port else count
        self.recorder.add(
            "flow",
            times,
            source=source,
            destination=destination,
            source_port=self.shapes.source_ports(dice, service.transport, sessions) if has_ports else None,
            port=port if has_ports else None,
            transport=service.transport,
            protocol=np.where(served, np.array(service.protocol, object), np.array(None)),
            handshake=served if service.transport == "tcp" else None,
            **dict(zip(FIELDS, shapes.T, strict=True)),
        )
        return served

    def call(self, host: Host, service: Service, times: Array) -> None:
        """Use a service, with the lookups and the HTTP or TLS records that go with it."""
        addresses = np.array(service.addresses, object)
        peers = addresses[(times // self.dice.between(60, 7200)).astype(int) % len(addresses)]
        if self.has_proxy and service.name and service.protocol in ("http", "tls") and host.role != "device":
            self.connect(times, host.address, PROXY, 3128, Service([PROXY], size=service.size, speaks="http"))
            asked = {"domain": service.name, "proxied": True, "status": 200, "agent": service.agent}
            self.recorder.add(
                "http", times, source=host.address, destination=PROXY, port=3128, transport="tcp", **asked
            )
            return
        served = self.connect(times, host.address, peers, service.port, service)
        self._name(host, service, times, peers, served)

    def hold(self, host: Host, service: Service, times: Array, seconds: Any, sent: Any, received: Any) -> None:
        """Connections too long or too large to borrow. Each figure is one for all, or one for each."""
        peers = np.full(len(times), service.addresses[0], object)
        asked, replied = (np.ceil(size / self.dice.between(200, 1450)) for size in (sent, received))
        if service.transport == "tcp":
            acknowledged = self.dice.uniform(0.2, 0.6)
            asked, replied = asked + np.ceil(replied * acknowledged), replied + np.ceil(asked * acknowledged)
        counts = (np.ceil(sent + 40 * asked), np.ceil(received + 40 * replied), asked, replied, seconds)
        self.recorder.add(
            "flow",
            times,
            source=host.address,
            destination=peers,
            source_port=self.shapes.source_ports(self.dice, service.transport, len(times)),
            port=service.port,
            transport=service.transport,
            protocol=service.protocol,
            handshake=service.transport == "tcp" or None,
            **dict(zip(FIELDS, counts, strict=True)),
        )
        self._name(host, service, times, peers, np.ones(len(times), bool))

    def look_up(self, host: Host, times: Array, names: Any, **fields: Any) -> None:
        ends = {"source": host.address, "destination": RESOLVER, "port": 53, "transport": "udp"}
        self.recorder.add("dns", times, question=names, **{"question_type": "A", "code": "NOERROR", **ends, **fields})

    def _name(self, host: Host, service: Service, times: Array, peers: Array, served: Array) -> None:
        if service.name:
            uncached = np.unique(times // 3600, return_index=True)[1]
            self.look_up(host, times[uncached], service.name, answer=peers[uncached])
        times, peers = times[served], peers[served]
        ends = {"source": host.address, "destination": peers, "port": service.port, "transport": service.transport}
        if service.protocol == "tls":
            self.recorder.add("tls", times + 0.03, domain=service.name, **ends)
        elif service.protocol == "http":
            request = {"agent": service.agent, "referrer": "page" if service.from_page else None, "status": 200}
            self.recorder.add("http", times + 0.03, domain=service.name or peers, url="/", **request, **ends)
