"""Zeek's watch list: a file that hixdr's Zeek package reads as an input table.

Tabs separate the columns. The first line is `#fields ip until incident`, and each other line is one address:

    ip        addr    each address once; IPv4 is never in its mapped form
    until     time    seconds since 1970, after which the row no longer counts
    incident  string  the id of an incident, in hexadecimal

The file is written beside its place and renamed, so it is always whole. With nobody to watch it holds the first line.
"""

from collections.abc import Sequence

from hixdr.respond.actuators.whole_file import WholeFile
from hixdr.respond.measures import Measure


class WatchList(WholeFile):
    actions = ("watch_peer",)
    note = "listed for hixdr's Zeek package"

    @property
    def place(self) -> str:
        return f"Zeek's watch list {self._path}"

    def text(self, standing: Sequence[Measure]) -> str:
        rows = (f"{measure.target}\t{measure.until:.6f}\t{measure.incident}\n" for measure in standing)
        return "#fields\tip\tuntil\tincident\n" + "".join(rows)
