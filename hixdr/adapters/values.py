"""Turn a column of log text into typed values with one spelling.

Text in, a column of the same length out, null where the text is no such value. The usual spelling is converted in
Polars; rare ones go through Python once per distinct value.
"""

import ipaddress
from collections.abc import Callable
from functools import lru_cache

import polars as pl

from hixdr import schema

LAST_SECOND = 4_102_444_800  # 2100-01-01
LARGEST_COUNT = 2**50  # a petabyte; sums of thousands of these still fit in 64 bits

_FIRST_MILLISECOND = 1e11  # as seconds this is far past 2100, as milliseconds it is 1973
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_PLAIN_IPV4 = rf"^(?:{_OCTET}\.){{3}}{_OCTET}$"
_TRUTH = {"T": True, "true": True, "True": True, "F": False, "false": False, "False": False}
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


def respell(text: pl.Series, spell: Callable[[str], str | None], where: pl.Series | None = None) -> pl.Series:
    """Apply a Python function once per distinct value, to all rows or only to those marked."""
    distinct = (text if where is None else text.filter(where)).drop_nulls().unique()
    if distinct.is_empty():
        return text
    spelled = pl.Series([spell(value) for value in distinct], dtype=pl.String)
    if where is None:
        return text.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)
    rows = where.arg_true()
    return text.clone().scatter(rows, text.gather(rows).replace_strict(distinct, spelled, default=None))


def to_text(text: pl.Series) -> pl.Series:
    empty = text.str.len_bytes() == 0
    return text.clone().scatter(empty.arg_true(), None) if empty.any() else text


def to_address(text: pl.Series) -> pl.Series:
    return respell(text, _spell_address, where=~text.str.contains(_PLAIN_IPV4))


def to_count(text: pl.Series) -> pl.Series:
    return _whole_number(text, LARGEST_COUNT)


def to_port(text: pl.Series) -> pl.Series:
    return _whole_number(text, 65535).cast(pl.Int32)


def to_flag(text: pl.Series) -> pl.Series:
    return text.replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


def to_duration(text: pl.Series) -> pl.Series:
    """Seconds as microseconds. A clock that was set back gives a negative duration, which counts as none."""
    seconds = _within(text.cast(pl.Float64, strict=False), -LAST_SECOND, LAST_SECOND)
    return _microseconds(seconds.clip(lower_bound=0)).cast(pl.Duration("us"))


def to_time(text: pl.Series) -> pl.Series:
    """Epoch seconds or milliseconds, or ISO 8601. A time without a zone could be any of 26, and is refused."""
    number = text.cast(pl.Float64, strict=False)
    in_milliseconds = number >= _FIRST_MILLISECOND
    if in_milliseconds.any():
        number = (number / 1000).zip_with(in_milliseconds, number)
    moment = _microseconds(number)
    if moment.null_count() > text.null_count():
        moment = moment.fill_null(_iso_microseconds(text))
    return _within(moment, 0, LAST_SECOND * 10**6).cast(schema.TIME)


def to_transport(text: pl.Series) -> pl.Series:
    distinct = text.drop_nulls().unique()
    names = [_TRANSPORTS.get(name.lower().lstrip("0"), "other") for name in distinct]
    return text.replace_strict(distinct, pl.Series(names, dtype=schema.TRANSPORT), default=None)


def to_protocol(text: pl.Series) -> pl.Series:
    return respell(text, _spell_protocol)


def _within(numbers: pl.Series, lowest: int, highest: int) -> pl.Series:
    outside = (numbers < lowest) | (numbers > highest)
    return numbers.clone().scatter(outside.arg_true(), None) if outside.any() else numbers


def _whole_number(text: pl.Series, largest: int) -> pl.Series:
    number = text.cast(pl.Int64, strict=False)
    if number.null_count() > text.null_count():
        # Wazuh prints whatever exceeds 32 bits with six decimals.
        number = text.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    return _within(number, 0, largest)


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False)


def _iso_microseconds(text: pl.Series) -> pl.Series:
    def parse(spelled: pl.Series) -> pl.Series:
        return spelled.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", strict=False, cache=False)

    moment = parse(text)
    if moment.null_count() > text.null_count():
        moment = parse(
            text.str.replace(r"^(\S{10})[ Tt](\d\d:\d\d:\d\d)[.,]?(\d*) ?", "${1}T${2}.${3}0").str.replace("UTC$", "Z")
        )
    return moment.cast(pl.Int64)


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
