"""The priority that Suricata gives a rule through its `classtype`."""

import re
from collections.abc import Iterable

from hixdr.rulesets.rule import RuleFile

DEFAULT_PRIORITY = 3

# The well-known classes whose priority is not the default.
_WELL_KNOWN = {
    1: """attempted-admin attempted-user command-and-control credential-theft domain-c2 exploit-kit
        inappropriate-content policy-violation shellcode-detect successful-admin successful-user targeted-activity
        trojan-activity unsuccessful-user web-application-attack""",
    2: """attempted-dos attempted-recon bad-unknown coin-mining default-login-attempt denial-of-service
        external-ip-check misc-attack non-standard-protocol pup-activity rpc-portmap-decode social-engineering
        successful-dos successful-recon-largescale successful-recon-limited suspicious-filename-detect
        suspicious-login system-call-detect unusual-client-port-connection web-application-activity""",
    4: "tcp-connection",
}
_DEFINITION = re.compile(r"^[ \t]*config[ \t]+classification[ \t]*:[ \t]*([\w-]+)[ \t]*,.*,[ \t]*(\d{1,3})\b", re.M)


def recognises(head: str) -> bool:
    return bool(_DEFINITION.search(head))


def priorities(files: Iterable[RuleFile]) -> dict[str, int]:
    """By class name. What a classification.config says comes before what is well known."""
    known = {name: priority for priority, names in _WELL_KNOWN.items() for name in names.split()}
    return known | {name.lower(): int(priority) for file in files for name, priority in _DEFINITION.findall(file.text)}
