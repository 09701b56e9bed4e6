"""Everything that a finished scan has to show."""

from dataclasses import dataclass
from datetime import datetime

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Incident


@dataclass(frozen=True)
class ScanResult:
    # Ranked, and already cut to the severity that the user asked for.
    incidents: list[Incident]
    min_severity: str
    # How many incidents lie below that severity.
    hidden: int
    # Those that any incident has, shown or not.
    severities: set[str]
    # One per file, indexed by the log number in `hixdr.origin`.
    logs: list[Tally]
    first: datetime
    last: datetime
    hosts: int
    # Each network with why it counts as home: "given", "private", or what in the logs showed it.
    home_nets: list[tuple[str, str]]
    # Whole sentences: what could not be seen with these logs, and what is still learning.
    notes: list[str]
