"""Hide who the site's machines and people are, and keep what happened.

Outside peers and the domains that hosts called are the point of sharing a case, so they stay. Free text that hixdr did
not write cannot be cleaned with any certainty, so it is left out: original lines, notes and the sensors' messages.
"""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from hixdr.features.addresses import LINK_NETS, PRIVATE_NETS
from hixdr.incidents.model import Finding, Incident
from hixdr.store.chain import HIXDR

Value = TypeVar("Value")

_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){1,6}:[0-9a-f]{1,4}"
_MESSAGE = re.compile(r'".*"', re.DOTALL)
# The words in these are hixdr's own, even if an account goes by one of them.
_VOCABULARY = ("kind", "rule", "severity", "techniques", "feature", "name", "remedy", "resembles", "rating")
_CUT_AT = 200  # Summaries cut longer names.


class Pseudonyms:
    def __init__(self, incident: Incident) -> None:
        self.names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        findings = incident.findings
        # An id is a hash of a few guessable facts, the host's address among them.
        self.add("incident", [incident.id])
        self.add("finding", (finding.id for finding in findings))
        self.add("host", [incident.host, *incident.hosts, *(finding.host for finding in findings)])
        self.add("host", (finding.grounds.proxy for finding in findings))
        self.add("host", (finding.peer for finding in findings if finding.grounds.peer_inside))
        self.add("name", [incident.host_name, *(finding.host_name for finding in findings)])
        self.add("asset", (name for one in findings for name in (one.grounds.asset, one.grounds.peer_asset)))
        self.add("user", (finding.user for finding in findings))
        called = {finding.domain for finding in findings if _calls_out(finding)}
        domains = [*incident.domains, *(finding.domain for finding in findings)]
        self.add("domain", (domain for domain in domains if domain not in called))
        self._outside = {peer for peer in incident.peers if _is_outside(peer)} - set(self.names)
        self.add("host", (peer for peer in incident.peers if peer not in self._outside))
        self._outside |= {domain for domain in called if domain}
        spellings = sorted({name[:_CUT_AT] for name in [*self.names, *self._outside]}, key=len, reverse=True)
        self._cut = {name[:_CUT_AT]: name for name in self.names}
        self._names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))}|{_ADDRESS})(?!\w)")

    def add(self, kind: str, names: Iterable[str | None]) -> None:
        for name in names:
            if name and name not in self.names:
                self._counts[kind] += 1
                self.names[name] = f"{kind}-{self._counts[kind]}"

    def of(self, kind: str, name: str) -> str:
        if name == HIXDR:
            return name
        self.add(kind, [name])
        return self.names[name]

    def target(self, name: str | None) -> str | None:
        """An action's, which an earlier version of the incident may have named."""
        return name if not name or name in self._outside else self.of("target", name)

    def cleaned(self, value: Value) -> Value:
        """Of any depth, so that a field which is added to incidents is cleaned too."""
        result: Any = value
        if isinstance(value, str):
            result = self.names.get(value) or _MESSAGE.sub('"…"', self._names.sub(self._replacement, value))
        elif isinstance(value, list | tuple):
            result = type(value)(map(self.cleaned, value))
        elif isinstance(value, dict):
            result = {name: item if name in _VOCABULARY else self.cleaned(item) for name, item in value.items()}
        elif is_dataclass(value) and not isinstance(value, type):
            result = replace(value, **self.cleaned({field.name: getattr(value, field.name) for field in fields(value)}))
        return result  # type: ignore[no-any-return]

    def _replacement(self, match: re.Match[str]) -> str:
        if match[0] in self._cut:
            return self.names[self._cut[match[0]]]
        return match[0] if match[0] in self._outside or not address(match[0]) else self.of("host", match[0])


def address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def _is_outside(peer: str) -> bool:
    found = address(peer)
    return found is not None and not any(found in network for network in (*PRIVATE_NETS, *LINK_NETS))


def _calls_out(finding: Finding) -> bool:
    return finding.grounds.outbound and (finding.grounds.via_hub or not finding.grounds.peer_inside)
