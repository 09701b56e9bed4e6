"""Turn a column of log text into typed values with one spelling.

Text in, a column of the same length out, null where the text is no such value. The usual spelling is converted in
Polars; rare ones go through Python once per distinct value.
"""

import ipaddress
import re
from collections.abc import Callable
from functools import lru_cache

import polars as pl

from hixdr import schema

LAST_SECOND = 4_102_444_800  # 2100-01-01
LARGEST_COUNT = 2**50  # a petabyte; sums of thousands of these still fit in 64 bits

_FIRST_MILLISECOND = 1e11  # as seconds this is far past 2100, as milliseconds it is 1973
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_PLAIN_IPV4 = rf"^(?:{_OCTET}\.){{3}}{_OCTET}$"
_ISO = "%Y-%m-%dT%H:%M:%S%.f%#z"
_USUAL_ISO = re.compile(r".{19}\.(\d{3}|\d{6})(Z|([+-])([01]\d):?([0-5]\d))", re.ASCII)
_TRUTH = {"t": True, "true": True, "f": False, "false": False}
_TRANSPORTS = {"tcp": "tcp", "6": "tcp", "udp": "udp", "17": "udp"} | dict.fromkeys(
    ["icmp", "1", "ipv6-icmp", "icmpv6", "icmp6", "58"], "icmp"
)
_PROTOCOL_NAMES = {
    "ssl": "tls",
    "krb": "kerberos",
    "krb5": "kerberos",
    "dce_rpc": "dcerpc",
    "http2": "http",
    "mdns": "dns",
    "ikev2": "ike",
    "bittorrent-dht": "bittorrent",
}
# Zeek lists every protocol on a connection, in no order. These only secure or ride on the one that names it.
_SECONDARY_PROTOCOLS = ["dcerpc", "tls", "kerberos", "ntlm", "gssapi"]


def respell(text: pl.Series, spell: Callable[[str], str | None], unless: str | None = None) -> pl.Series:
    """Apply a Python function once per distinct value, except to those that match a pattern."""
    distinct = text.unique().drop_nulls()
    if unless:
        distinct = distinct.filter(~distinct.str.contains(unless))
    old = distinct.to_list()
    new = [spell(value) for value in old]
    if new == old:
        return text
    position = text.cast(pl.Enum(distinct), strict=False).to_physical()
    return pl.Series(text.name, new, pl.String).gather(position).zip_with(position.is_not_null(), text)


def to_text(text: pl.Series) -> pl.Series:
    return _null_where(text, text == "")


def to_address(text: pl.Series) -> pl.Series:
    return respell(text, _spell_address, unless=_PLAIN_IPV4)


def to_count(text: pl.Series) -> pl.Series:
    return _whole_number(text, LARGEST_COUNT)


def to_port(text: pl.Series) -> pl.Series:
    return _whole_number(text, 65535).cast(pl.Int32)


def to_flag(text: pl.Series) -> pl.Series:
    true = text == "T"
    if (true | (text == "F")).all():
        return true
    return text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


def to_duration(text: pl.Series) -> pl.Series:
    """Seconds as microseconds. A clock that was set back gives a negative duration, which counts as none."""
    seconds = _within(text.cast(pl.Float64, strict=False), -LAST_SECOND, LAST_SECOND)
    return _microseconds(seconds.clip(lower_bound=0)).cast(pl.Duration("us"))


def to_time(text: pl.Series) -> pl.Series:
    """Epoch seconds or milliseconds, or ISO 8601. A time without a zone could be any of 26, and is refused."""
    number = text.cast(pl.Float64, strict=False)
    if number.null_count() == text.null_count():
        moment = _epoch_microseconds(number)
    elif number.null_count() == len(number):
        moment = _iso_microseconds(text)
    else:
        moment = _epoch_microseconds(number).fill_null(_iso_microseconds(_null_where(text, number.is_not_null())))
    return _within(moment, 0, LAST_SECOND * 10**6).cast(schema.TIME)


def to_transport(text: pl.Series) -> pl.Series:
    spelled = respell(text, lambda name: _TRANSPORTS.get(name.lower().lstrip("0"), "other"))
    return spelled.cast(schema.TRANSPORT)


def to_protocol(text: pl.Series) -> pl.Series:
    return respell(text, _spell_protocol)


def _within(numbers: pl.Series, lowest: int, highest: int) -> pl.Series:
    return _null_where(numbers, (numbers < lowest) | (numbers > highest))


def _null_where(column: pl.Series, condition: pl.Series) -> pl.Series:
    return column.clone().scatter(condition.arg_true(), None) if condition.any() else column


def _whole_number(text: pl.Series, largest: int) -> pl.Series:
    number = text.cast(pl.Int64, strict=False)
    if number.null_count() > text.null_count():
        # Wazuh prints whatever exceeds 32 bits with six decimals.
        number = text.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    return _within(number, 0, largest)


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False)


def _epoch_microseconds(number: pl.Series) -> pl.Series:
    in_milliseconds = number >= _FIRST_MILLISECOND
    return _microseconds((number / 1000).zip_with(in_milliseconds, number) if in_milliseconds.any() else number)


def _iso_microseconds(text: pl.Series) -> pl.Series:
    """Each attempt is slower than the one before, and is made only while values are left over."""
    moment = _spelled_like_the_first(text)
    if moment.null_count() > text.null_count():
        moment = _parse_time(text, _ISO)
    if moment.null_count() > text.null_count():
        tidied = text.str.replace(r"^(\S{10})[ Tt](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?", "${1}T${2}.${3}0")
        moment = _parse_time(tidied.str.replace("(?:UTC|GMT)$", "Z"), _ISO)
    return moment


def _spelled_like_the_first(text: pl.Series) -> pl.Series:
    """Polars parses a fixed width eight times as fast, and a log seldom changes its zone or its decimals."""
    first = _USUAL_ISO.fullmatch(text.drop_nulls()[0])
    if first is None:
        return text.clear(len(text)).cast(pl.Int64)
    decimals, zone, sign, hours, minutes = first.groups()
    offset = int(f"{sign}1") * (int(hours) * 60 + int(minutes)) * 60 * 10**6 if sign else 0
    return _parse_time(text, f"%Y-%m-%dT%H:%M:%S.%{len(decimals)}f{zone}") - offset


def _parse_time(text: pl.Series, spelling: str) -> pl.Series:
    return text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).cast(pl.Int64)


@lru_cache(maxsize=65536)
def _spell_address(text: str) -> str | None:
    try:
        address = ipaddress.ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def _spell_protocol(text: str) -> str | None:
    # Zeek puts a minus before a protocol that it gave up on.
    listed = (name.removeprefix("spicy_").removesuffix("_tcp").removesuffix("_udp") for name in text.lower().split(","))
    names = {
        _PROTOCOL_NAMES.get(name, name) for name in listed if name not in ("", "failed", "unknown") and name[0] != "-"
    }
    ranked = [*sorted(names.difference(_SECONDARY_PROTOCOLS)), *_SECONDARY_PROTOCOLS]
    return next((name for name in ranked if name in names), None)
