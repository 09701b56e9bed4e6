"""Tell from its text whose record each line of JSON is, and hand it to that mapping.

Numbered lines in, `Parsed` out. Lines are sorted out before they are parsed, because Polars pays for every field that
it is asked for, and one kind of record needs few. A quoted key cannot occur inside a JSON string, where quotes are
escaped, so text from the wire cannot pass for another tool's record.
"""

from collections.abc import Iterator

import polars as pl

from hixdr.adapters import json_fields, suricata, wazuh, zeek
from hixdr.adapters.lines import LINE, take
from hixdr.adapters.mapping import Mapping
from hixdr.adapters.parsed import ORIGIN, Parsed
from hixdr.adapters.traffic import either

NOT_A_RECORD = "not a Suricata, Wazuh or Zeek record"

_INDEXER_HIT = r'"_source"\s*:\s*\{'
_AGENT = r'"agent(?:less)?"\s*:\s*\{'
# Filebeat adds an `agent` to other tools' records too.
_WAZUH = r'"(?:rule|manager|predecoder)"\s*:\s*\{|"(?:full_log|location)"\s*:\s*"'
_EVENT_TYPE = r'"event_type"\s*:\s*"([^"]*)"'
_SURICATA = r'"(?:flow_id|signature_id|dest_ip|uptime)"\s*:'
_ZEEK = r'"ts"\s*:'
_ZEEK_CONNECTION = r'"(?:uid|id[._]orig_h|id[._]resp_h)"\s*:'
_ZEEK_LOG = r'"(?:_path|@stream)"\s*:\s*"([^"]*)"'

_Routes = Iterator[tuple[Mapping | None, pl.DataFrame]]


def parse(lines: pl.DataFrame) -> Parsed:
    parsed = Parsed()
    # Syslog and Suricata's `prefix` option put text before the record.
    if not lines[LINE].str.starts_with("{").all():
        lines = lines.with_columns(pl.col(LINE).str.replace(r"^[^{]+\{", "{"))
    # Lines taken from an array keep their commas.
    if not lines[LINE].str.ends_with("}").all():
        lines = lines.with_columns(pl.col(LINE).str.replace(r"\},\s*$", "}"))
    hits, lines = take(lines, _INDEXER_HIT)
    if hits.height:
        unwrapped = pl.col(LINE).str.json_path_match("$._source").fill_null(pl.col(LINE))
        lines = pl.concat([lines, hits.with_columns(unwrapped)])

    with_agent, lines = take(lines, _AGENT)
    from_wazuh, shipped = take(with_agent, _WAZUH)
    from_suricata, lines = _by_name(pl.concat([lines, shipped]), _EVENT_TYPE)
    from_zeek, foreign = take(lines, _ZEEK)
    parsed.refuse(foreign, either(pl.col(LINE).str.contains(r"\}\s*$"), pl.lit(NOT_A_RECORD), pl.lit("cut off")))

    routes = [
        *_wazuh_routes(from_wazuh),
        *((suricata.mapping(event_type), group) for event_type, group in from_suricata),
        *_zeek_routes(from_zeek),
    ]
    for mapping, group in routes:
        if group.height:
            parsed.add(_read(mapping, group))
    return parsed


def _read(mapping: Mapping | None, lines: pl.DataFrame) -> Parsed:
    # A record of no use is parsed all the same, since only a valid one counts as ignored.
    records, broken = json_fields.read(lines, mapping.paths if mapping else {"timestamp": False})
    parsed = mapping.apply(records) if mapping else Parsed(ignored=[records[ORIGIN]])
    if broken is not None:
        parsed.refuse(broken, pl.col("cause"))
        glued = broken.drop_nulls("glued").select(pl.col("glued").alias(LINE), ORIGIN)
        if glued.height:
            parsed.add(parse(glued))
    return parsed


def _wazuh_routes(lines: pl.DataFrame) -> _Routes:
    maybe_suricata, lines = take(lines, _SURICATA)
    wrapped, others = _by_name(maybe_suricata, _EVENT_TYPE)
    rest = [lines, others]
    for event_type, group in wrapped:
        mapping = wazuh.suricata_mapping(event_type)
        if mapping is None:
            alerts, group = take(group, r'"rule"\s*:\s*\{')
            rest.append(alerts)
        yield mapping, group
    for family, group in _by_telltale(pl.concat(rest), wazuh.TELLTALES, "syslog"):
        yield wazuh.mapping(family), group


def _zeek_routes(lines: pl.DataFrame) -> _Routes:
    named, lines = _by_name(lines, _ZEEK_LOG)
    # Other programs also log a "ts", beside a "uri" or a "query".
    connected, lines = take(lines, _ZEEK_CONNECTION)
    unconnected = _by_telltale(lines, {log: zeek.TELLTALES[log] for log in zeek.WITHOUT_CONNECTION}, "")
    for log, group in [*named, *_by_telltale(connected, zeek.TELLTALES, ""), *unconnected]:
        yield zeek.mapping(log), group


def _by_name(lines: pl.DataFrame, pattern: str) -> tuple[list[tuple[str, pl.DataFrame]], pl.DataFrame]:
    """The lines grouped by what the pattern captures, and those where it does not match."""
    name = lines[LINE].str.extract(pattern).alias("name")
    # Names are log text, so a flood of made-up ones must not become as many groups.
    known = name.is_in([*suricata.TYPES, *zeek.TELLTALES])
    name = name.clone().scatter((~known).arg_true(), "")
    if name.n_unique() == 1:
        groups = {name[0]: lines}
    else:
        groups = {
            key: group
            for (key,), group in lines.with_columns(name).partition_by("name", as_dict=True, include_key=False).items()
        }
    unnamed = groups.pop(None, lines.clear())
    return list(groups.items()), unnamed


def _by_telltale(lines: pl.DataFrame, telltales: dict[str, str], other: str) -> Iterator[tuple[str, pl.DataFrame]]:
    for name, pattern in telltales.items():
        group, lines = take(lines, pattern)
        if group.height:
            yield name, group
    if lines.height:
        yield other, lines
