"""Take passwords, tokens and keys out of log text before it leaves the machine.

A secret is known by what stands before it or by its shape, so one with neither gets through. Every pattern takes time
in proportion to the text, whatever an attacker has put there.
"""

import re
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any, cast

from hixdr.incidents.model import Incident

MASK = "[masked]"

_WORDS = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pw|pwd(?!=/)|auth|sig|otp|psk)|secret|token|credentials?"
    r"|(?:api|access|account|private|secret|auth|license)[_-]?key|sess(?:ion)?[_-]?id)"
)
# In quotes, which JSON may have escaped and a cut may have left open, or else up to the next separator.
_QUOTED = r"""\\"(?:(?!\\").)*+(?:\\")?|"(?:[^"\\]|\\.)*+"?|'[^']*+'?"""
_VALUE = rf"""(?:{_QUOTED}|[^\s"&]++)"""
_ARGUMENTS = r"[^\n|;&]{0,200}?"
# Each is what stands before a secret, and the secret.
_SHAPES = (
    (r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----", r"(?s:.+?)(?=-----END|\Z)"),
    (r"""(?:authorization|cookie)\\?["']?[ \t]?[:=][ \t]{0,9}""", rf"""(?:{_QUOTED}|[^\r\n\t]++)"""),
    (r"\bbearer ", r"[\w.~+/=-]{12,}+"),
    (r"://[^\s/:]{0,200}:", r"[^\s/]{1,500}(?=@)"),
    (r"://", r"[\w-]{20,500}+(?=@)"),
    (rf"""{_WORDS}\\?["']?[ \t]{{0,9}}(?:=>?|:|%3d)[ \t]{{0,9}}""", _VALUE),
    (r"[?&](?:key|code|session|signature|x-amz-signature)=", _VALUE),
    (r"<(?:password|secret|token)>", r"[^<]++"),
    (rf"(?<!\S)--?[a-z-]{{0,30}}{_WORDS} {{1,9}}", _VALUE),
    (rf"\b(?-i:(?:mysql\w{{0,9}}|mariadb|7za?|rar)\b{_ARGUMENTS} -p)", _VALUE),
    (rf"\b(?:sshpass|psexec\w{{0,2}}|docker login|mongo\w{{0,9}}|sqlcmd)\b{_ARGUMENTS} -p ?", _VALUE),
    (rf"\b(?:ldap\w{{3,9}}\b{_ARGUMENTS} -w|redis-cli\b{_ARGUMENTS} -a) ", _VALUE),
    (r"""(?<!\S)(?:-u ?|--user[ =]|--proxy-user[ =])["']?[^\s:%]{1,100}[:%]""", _VALUE),
    (r"\bnet1?(?:\.exe)?\"? {1,9}user {1,9}\S{1,100} {1,9}(?!/)", _VALUE),
    (r"/u(?:ser)?:\S{1,100} {1,9}(?!/)|(?<!\S)/(?:p:|rp )", _VALUE),
    (r"\\\\\S{1,200} (?!/)", r"\S{1,200}+(?= /u(?:ser)?:)"),
    (r"(?:ConvertTo-SecureString(?: -AsPlainText| -Force| -String){0,3}|identified by) ", _VALUE),
    (r"\becho ", r"[^\n|]{1,200}+(?=\| ?(?:sudo )?(?:chpasswd|passwd|-S))"),
    (r"(?-i:\bPASS )", _VALUE),
    (r"hooks\.slack\.com/services/", _VALUE),
    (r"(?<![\w-])", r"(?-i:eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+)"),
    (
        r"(?<![\w-])",
        r"(?-i:(?:A[KS]IA|AIza|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk[_-](?:live|proj))[\w-]{16,}+)",
    ),
)
_SECRET = re.compile("|".join(f"({before}){secret}" for before, secret in _SHAPES), re.IGNORECASE)


def masked(text: str) -> str:
    return _SECRET.sub(_mask, text)


def masked_incident(incident: Incident) -> Incident:
    """Every text in it, so that no new field can be forgotten."""
    return cast(Incident, _masked_throughout(incident))


def _mask(match: re.Match[str]) -> str:
    """Quotes stay, so that JSON is still JSON."""
    before = match[match.lastindex or 0]
    quote = next((quote for quote in ('\\"', '"', "'") if match[0].startswith(quote, len(before))), "")
    return f"{before}{quote}{MASK}{quote}"


def _masked_throughout(value: Any) -> Any:
    match value:
        case str():
            return _remembered(value)
        case tuple():
            return tuple(map(_masked_throughout, value))
        case _ if is_dataclass(value) and not isinstance(value, type):
            return type(value)(*(_masked_throughout(getattr(value, field.name)) for field in fields(value)))
    return value


# An incident comes again each time that it grows, with nearly the same texts.
@lru_cache(1 << 14)
def _remembered(text: str) -> str:
    return masked(text)
