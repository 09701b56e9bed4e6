"""The user's allowlist.

An entry about traffic removes its contacts before anything is counted, so it holds for every detector. An entry
about one kind of finding, or one soft rule, removes that rule's results. So does an analyst's mark.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from hixdr.config.site import Allowance, Marked
from hixdr.config.values import IPNetwork
from hixdr.features.addresses import Addresses
from hixdr.features.clock import MICROS
from hixdr.features.contacts import Batch
from hixdr.features.directory import Directory

_ADDRESS = r"^(\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f:.]+)$"


@dataclass
class _Test:
    """Entries that differ only in their network, or only in their domain, and so are tested at once."""

    rule: str | None
    kind: str | None
    hosts: tuple[IPNetwork, ...]
    until: datetime | None
    networks: list[IPNetwork] = field(default_factory=list)
    domains: list[str] = field(default_factory=list)


class Allowlist:
    def __init__(self, entries: Sequence[Allowance], soft_rules: Collection[str]) -> None:
        tests: dict[object, _Test] = {}
        marks: dict[tuple[str, ...], list[dict[str, object]]] = defaultdict(list)
        for entry in entries:
            if isinstance(entry, Marked):
                until = entry.until and _micros(entry.until)
                marks[tuple(entry.like)].append({**entry.like, "until": until, "ceiling": entry.ceiling})
                continue
            network = entry.address or entry.network
            shared = (entry.rule, entry.kind, entry.hosts, entry.until)
            apart = entry if network and entry.domain else (shared, bool(network), bool(entry.domain))
            test = tests.setdefault(apart, _Test(*shared))
            test.networks += [network] if network else []
            test.domains += [entry.domain] if entry.domain else []
        self._marks = {names: pl.DataFrame(rows, infer_schema_length=None) for names, rows in marks.items()}
        self._on_results = [test for test in tests.values() if test.kind or test.rule in soft_rules]
        self._on_traffic = [test for test in tests.values() if not (test.kind or test.rule in soft_rules)]

    def screen(self, batch: Batch, directory: Directory) -> Batch:
        if not self._on_traffic:
            return batch
        rows = batch.detailed(
            batch.labelled(batch.contacts),
            asked="dns.question.name",
            visited="destination.domain",
            proxied="hixdr.proxied",
            sensor_rule="rule.id",
        )
        # Allowing a resolver or proxy must not hide what its clients ask of it.
        passes_on = pl.col("outbound") & ((pl.col("kind") == "dns") | pl.col("proxied").fill_null(False))
        called = pl.when("outbound").then(pl.lit(directory.peer_domains(rows)))
        rows = rows.with_columns(
            peer_address=pl.when(~passes_on).then("peer_address"),
            domain=pl.coalesce("asked", pl.when("outbound").then("visited"), called),
            rule=pl.lit(None, pl.String),
        )
        return batch.without(_matched(rows, self._on_traffic))

    def spare(self, results: pl.DataFrame) -> pl.DataFrame:
        """The rule results that no entry covers."""
        for names, marks in self._marks.items():
            results = _unmarked(results, names, marks)
        if not self._on_results:
            return results
        return results.filter(~_matched(results.with_columns(at="end"), self._on_results))

    def spare_found(self, findings: pl.DataFrame) -> pl.DataFrame:
        """As `spare`, for findings that may be older than an entry about their traffic."""
        findings = self.spare(findings)
        if not self._on_traffic:
            return findings
        traffic = findings.with_columns(
            peer_address=pl.when(~pl.col("via_hub").fill_null(False)).then("peer_address"),
            domain=pl.when("outbound").then("domain"),
            at="end",
        )
        return findings.filter(~_matched(traffic, self._on_traffic))


def _micros(moment: datetime) -> int:
    return int(moment.timestamp() * MICROS)


def _unmarked(results: pl.DataFrame, names: Sequence[str], marks: pl.DataFrame) -> pl.DataFrame:
    """A join, since one verdict can leave thousands of marks."""
    marks = marks.with_columns(pl.col(name).cast(results.schema[name]) for name in names)
    met = results.select(*names, "end", "log_odds").with_row_index().join(marks, on=names, nulls_equal=True)
    within = (pl.col("end") <= pl.col("until"), pl.col("log_odds") <= pl.col("ceiling"))
    covered = met.filter(limit.fill_null(True) for limit in within)["index"]
    return results.filter(~pl.int_range(pl.len()).is_in(covered.cast(pl.Int64).implode()))


def _matched(rows: pl.DataFrame, tests: Sequence[_Test]) -> pl.Series:
    hosts = rows["host_address"].drop_nulls().unique()
    addresses = Addresses(hosts.filter(hosts.str.contains(_ADDRESS)), rows["peer_address"])

    def touches(networks: Sequence[IPNetwork]) -> pl.Expr:
        inside = addresses.texts.filter(addresses.within(networks)).implode()
        return pl.col("host_address").is_in(inside) | pl.col("peer_address").is_in(inside).fill_null(False)

    matches = []
    for test in tests:
        conditions = [touches(networks) for networks in (test.networks, test.hosts) if networks]
        if test.domains:
            # The marks at both ends make a substring search match whole labels at the end of the name.
            marked = "." + pl.col("domain").str.replace_all("/", "", literal=True) + "/"
            conditions.append(marked.str.contains_any([f".{domain}/" for domain in test.domains]))
        if test.rule:
            conditions.append(pl.col("rule").eq_missing(test.rule) | pl.col("sensor_rule").eq_missing(test.rule))
        if test.kind:
            conditions.append(pl.col("kind") == test.kind)
        if test.until:
            conditions.append(pl.col("at") <= _micros(test.until))
        matches.append(pl.all_horizontal(conditions).fill_null(False))
    return rows.select(pl.any_horizontal(matches)).to_series()
