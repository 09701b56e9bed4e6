"""The sets behind the drop rules in plugins/suricata/response/, changed through Suricata's command socket.

The sets live in Suricata's memory: they do not expire, and a restart empties them.
Wazuh's response script runs this file too, so it keeps to the standard library of Python 3.9.
"""

from __future__ import annotations

import base64
import json
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from ipaddress import IPv6Address
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hixdr.respond.measures import Measure

    Ask = Callable[..., tuple[bool, Any]]

_SETS = {
    "hixdr_block4": "ipv4",
    "hixdr_block6": "ip",
    "hixdr_slow4": "ipv4",
    "hixdr_slow6": "ip",
    "hixdr_domains": "string",
}
_MOST_LABELS = 4
_ALWAYS_INLINE = ("NFQ", "IPFW", "WINDIVERT")
_BRIDGES = {"AF_PACKET_DEV": "af-packet", "NETMAP": "netmap", "DPDK": "dpdk.interfaces"}
_MOST_INTERFACES = 64
_NO_SET = "set not found or wrong type"
_NO_RULES = "Suricata has not loaded hixdr-response.rules, so nothing was blocked"
_TIMEOUT, _LONGEST_REPLY = 3, 1 << 20


class Suricata:
    actions = ("block_peer", "rate_limit_peer", "block_domain")
    refresh = 30.0

    def __init__(self, path: Path) -> None:
        self._path = path
        self.place = f"Suricata at {path}"

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        self._add([measure])
        return "in the set " + _member(measure)["setname"]

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        # If nothing listens, Suricata has ended and its sets with it. What no set can hold was never added.
        with suppress(FileNotFoundError, ConnectionRefusedError, NotImplementedError), self._session() as ask:
            for _ in range(50):
                # Whatever the reply says, a member that is in use may have stayed.
                ask("dataset-remove", **_member(measure))
                if not ask("dataset-lookup", **_member(measure))[0]:
                    return
                time.sleep(0.02)
            raise OSError("Suricata keeps using the entry, and has not removed it yet")

    def restore(self, standing: Sequence[Measure]) -> None:
        if standing:
            self._add(standing)
            return
        with suppress(FileNotFoundError, ConnectionRefusedError), self._session() as ask:
            for name, kind in _SETS.items():
                ask("dataset-clear", setname=name, settype=kind)

    def life(self) -> object:
        """Each start of Suricata makes the socket anew."""
        with suppress(OSError):
            status = self._path.stat()
            return status.st_ino, status.st_ctime_ns
        return None

    def check(self) -> str:
        with self._session() as ask:
            _require_inline(ask)
            if ask("dataset-lookup", setname="hixdr_block4", settype="ipv4", datavalue="192.0.2.0")[1] == _NO_SET:
                raise NotImplementedError(_NO_RULES)
        return "it runs inline, and has hixdr's rules"

    def _add(self, measures: Sequence[Measure]) -> None:
        with self._session() as ask:
            _require_inline(ask)
            for measure in measures:
                done, message = ask("dataset-add", **_member(measure))
                if not done:
                    # The socket opens a moment before the rules are in force, so this is worth another try.
                    raise OSError(_NO_RULES if message == _NO_SET else f"Suricata answered {message!a}")

    @contextmanager
    def _session(self) -> Iterator[Ask]:
        # One thread serves all of Suricata's clients, so no connection stays open.
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as replies:

            def exchange(message: object) -> tuple[bool, Any]:
                line.sendall(json.dumps(message).encode() + b"\n")
                try:
                    reply = json.loads(replies.readline(_LONGEST_REPLY))
                    return reply["return"] == "OK", reply.get("message")
                except (ValueError, LookupError, TypeError):
                    raise OSError("the answer is not that of Suricata's command socket") from None

            line.settimeout(_TIMEOUT)
            line.connect(str(self._path))
            exchange({"version": "0.2"})
            yield lambda command, **arguments: exchange({"command": command, "arguments": arguments})


def _member(measure: Measure) -> dict[str, str]:
    target = measure.target
    if measure.name == "block_domain":
        if target.count(".") >= _MOST_LABELS:
            raise NotImplementedError(f"the rules look up domains of at most {_MOST_LABELS} labels")
        name, target = "hixdr_domains", base64.b64encode(target.encode()).decode()
    else:
        if ":" in target and not any(IPv6Address(target).packed[4:]):
            raise NotImplementedError("in Suricata this IPv6 address would also match an IPv4 one")
        name = ("hixdr_block" if measure.name == "block_peer" else "hixdr_slow") + ("6" if ":" in target else "4")
    return {"setname": name, "settype": _SETS[name], "datavalue": target}


def _require_inline(ask: Ask) -> None:
    # Without this, a drop rule only alerts, and every command still succeeds.
    mode = str(ask("capture-mode")[1])
    if mode in _ALWAYS_INLINE:
        return
    for number in range(_MOST_INTERFACES if mode in _BRIDGES else 0):
        if ask("conf-get", variable=f"{_BRIDGES[mode]}.{number}.copy-mode") == (True, "ips"):
            return
    raise NotImplementedError("Suricata does not run inline, so nothing was blocked")
