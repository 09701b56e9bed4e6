"""Plain drop rules for `suricata-update`, for a Suricata whose command socket hixdr cannot reach."""

from collections.abc import Iterator, Sequence

from hixdr.respond.actuators.whole_file import WholeFile
from hixdr.respond.measures import Measure

_FIRST_SID = 1_991_000
_NAMES = {"dns": "dns.query", "tls": "tls.sni", "http": "http.host"}


class RuleFile(WholeFile):
    actions = ("block_peer", "block_domain")
    note = "written. It begins and ends only when Suricata reloads the file, and drops only if Suricata runs inline"

    @property
    def place(self) -> str:
        return f"The rule file {self._path}"

    def text(self, standing: Sequence[Measure]) -> str:
        rules = (rule for measure in standing for rule in _rules(measure))
        numbered = (f"{rule} sid:{sid}; rev:1;)\n" for sid, rule in enumerate(rules, _FIRST_SID))
        return "# hixdr's blocks, format 1. hixdr replaces this file at each change.\n" + "".join(numbered)


def _rules(measure: Measure) -> Iterator[str]:
    message = f'msg:"hixdr blocked {measure.target} for incident {measure.incident}";'
    if measure.name == "block_peer":
        yield f"drop ip {measure.target} any <> any any ({message}"
        return
    for protocol, name in _NAMES.items():
        # Suricata lowers the host by itself, and refuses to be told so.
        blind = "" if protocol == "http" else " nocase;"
        match = f'{name}; dotprefix; content:".{measure.target}";{blind} endswith;'
        yield f"drop {protocol} any any -> any any ({message} {match}"
