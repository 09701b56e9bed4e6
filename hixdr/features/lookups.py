"""A host's DNS lookups: the domains that it tries, and the names that it asks for under each."""

from collections.abc import Iterator

import polars as pl

from hixdr.features.clock import DAY
from hixdr.features.contacts import Batch
from hixdr.features.groups import history_of
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.knowledge import is_public_name, registered_domain
from hixdr.features.memory import Memory
from hixdr.features.subjects import PLACE, Subject, share, sliding

_ROOMY_TYPES = ["TXT", "NULL", "MX", "CNAME", "PRIVATE"]


def measure_lookups(memory: Memory, batch: Batch) -> Iterator[Subject]:
    lookups = batch.of_kind("dns", name="dns.question.name", type="dns.question.type", code="dns.response_code")
    lookups = lookups.filter("outbound", is_public_name(pl.col("name")))
    if lookups.is_empty():
        return
    # A name or domain counts once a day, however often it is asked and whether query and reply are one record or two.
    lookups = lookups.with_columns(missing=pl.col("code").eq_missing("NXDOMAIN"))
    lookups = lookups.with_columns(name_id=text_ids(lookups["name"]))
    lookups = _first_sights(memory, "names_asked", lookups, joint_id("host", "name_id", "missing"))
    if lookups.is_empty():
        return
    lookups = lookups.with_columns(domain=registered_domain(pl.col("name")))
    lookups = lookups.with_columns(domain_id=text_ids(lookups["domain"]))
    yield from _domains(memory, lookups)
    yield from _names_under_domain(memory, lookups)


def _first_sights(memory: Memory, table: str, lookups: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    return lookups.filter(history_of(memory, table, lookups.with_columns(key=key), DAY)["opens"])


def _domains(memory: Memory, lookups: pl.DataFrame) -> Iterator[Subject]:
    # A missing subdomain says nothing about its domain, and blocklists are queried by them all day.
    whole = pl.col("name").str.strip_prefix("www.") == pl.col("domain")
    lookups = lookups.with_columns(counts=pl.col("missing") & whole)
    domains = _first_sights(memory, "domains_asked", lookups, joint_id("host", "domain_id", "counts"))
    domains, label = domains.with_columns(label=pl.col("domain").str.extract(r"^([^.]*)")), pl.col("label")
    # Words keep to common letters and seldom run five consonants together.
    unwordly = (label.str.count_matches("[jqxzvwky0-9]") * 4 >= label.str.len_bytes()) | label.str.contains(
        "[^aeiouy-]{5}"
    )
    rows = domains.select(*PLACE, "counts", key="host", random=pl.col("counts") & unwordly)
    yield from sliding(
        memory,
        "domains",
        rows,
        {"missing_domains": "counts", "found_domains": ~pl.col("counts"), "random": "random"},
        {"random_share": share("random", "missing_domains")},
    )


def _names_under_domain(memory: Memory, lookups: pl.DataFrame) -> Iterator[Subject]:
    under = lookups.filter(pl.col("name") != pl.col("domain"))
    under = _first_sights(memory, "subdomains_asked", under, joint_id("host", "name_id"))
    prefix = pl.col("name").str.strip_suffix(pl.col("domain"))
    rows = under.select(
        *PLACE,
        key=joint_id("host", "domain_id"),
        counts=True,
        length=prefix.str.len_bytes().cast(pl.Int64) - 1,
        encoded=prefix.str.contains(r"[^.-]{16}"),
        roomy=pl.col("type").is_in(_ROOMY_TYPES).fill_null(False),
    )
    yield from sliding(
        memory,
        "subdomains",
        rows,
        {"names": "counts", "name_bytes": "length", "encoded": "encoded", "roomy": "roomy"},
        {
            "name_length": share("name_bytes", "names"),
            "encoded_share": share("encoded", "names"),
            "text_record_share": share("roomy", "names"),
        },
    )
