"""The ids by which an incident's records can be found in the sensors' own logs and in a SIEM."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hixdr.incidents.model import Incident
from hixdr.store.incidents import Original

_MOST = 5
_LINES = 200
# The shapes are narrow, so what they match is safe in any query. A quote within a JSON string is escaped.
_UID = re.compile(r'(?:^[^\t{]{1,40}\t|(?<!\\)"uid": ?")(C[0-9A-Za-z]{1,24})[\t"]')
_COMMUNITY_ID = re.compile(r'(?:\t|(?<!\\)"community_id": ?")(1:(?:[0-9A-Za-z+]|\\?/){27}=)(?:[\t"]|$)')
_FLOW_ID = re.compile(r'(?<!\\)"flow_id": ?"?(\d{1,20})')


@dataclass(frozen=True)
class Pivots:
    zeek_uids: tuple[str, ...] = ()
    community_ids: tuple[str, ...] = ()
    suricata_flow_ids: tuple[str, ...] = ()


def pivots(incident: Incident, originals: Mapping[int, Original]) -> Pivots:
    """Those of the strongest findings first."""
    origins = [origin for finding in incident.findings[:_LINES] for origin in finding.evidence if origin in originals]
    lines = [originals[origin].text or "" for origin in origins[:_LINES]]
    return Pivots(*(_found(shape, lines) for shape in (_UID, _COMMUNITY_ID, _FLOW_ID)))


def _found(shape: re.Pattern[str], lines: Iterable[str]) -> tuple[str, ...]:
    ids = (match[1].replace("\\", "") for line in lines if (match := shape.search(line)))
    return tuple(dict.fromkeys(ids))[:_MOST]
