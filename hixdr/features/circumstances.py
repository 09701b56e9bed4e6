"""Put a subject's rows in context: who the peer is, how common it is at the site, and what to call things.

This costs searches and text, so it runs only on the few rows that a rule may fire on.
"""

import polars as pl

from hixdr.features.addresses import HOME, LITERAL, OUTSIDE
from hixdr.features.alerts import rule_id
from hixdr.features.baseline import peer_item, port_item, rule_item, site_item
from hixdr.features.clock import HOUR
from hixdr.features.knowledge import port_in, port_oddness, registered_domain, timer_service
from hixdr.features.measure import Measurements

# With fewer hosts than this, "nobody else does it" says nothing.
_SMALLEST_SITE = 3


def describe(rows: pl.DataFrame, measured: Measurements) -> pl.DataFrame:
    """One row of circumstances and labels for each of `rows`, which have a `contact` and `through_proxy`."""
    batch, baseline, directory = measured.batch, measured.baseline, measured.directory
    contacts = batch.detailed(
        batch.labelled(batch.contacts[rows["contact"]]),
        asked="dns.question.name",
        visited="destination.domain",
        proxied="hixdr.proxied",
        sensor_rule="rule.id",
        ruleset="rule.ruleset",
        signature="rule.name",
        techniques="threat.technique.id",
        user="user.name",
        handshake="hixdr.handshake",
        dropped="hixdr.dropped",
    )
    contacts = contacts.with_columns(rule=rule_id(contacts["sensor_rule"]), known_as=directory.peer_domains(contacts))
    in_window = measured.hosts.rows.select("window", "strangers", host="about")
    contacts = contacts.join(in_window, on=["host", "window"], how="left", maintain_order="left").with_columns(
        watched_hours=(pl.col("window") - pl.lit(baseline.watched_since(contacts["window"]))) / HOUR,
        site_hosts=baseline.hosts(contacts, site_item()),
        peer_hosts=baseline.hosts(contacts, peer_item()),
        port_hosts=baseline.hosts(contacts, port_item()),
        rule_hosts=baseline.hosts(contacts, rule_item()),
        alone=baseline.alone(contacts),
        uses_names=directory.uses_names(contacts),
    )

    # Behind a proxy the site is the other end, and its address is not known.
    behind_proxy = pl.lit(rows["through_proxy"])
    outside, outbound = (pl.col("zone") == OUTSIDE) | behind_proxy, pl.col("outbound")
    visited = pl.when(outbound, ~pl.col("visited").str.contains(LITERAL) | behind_proxy).then("visited")
    direct = outbound & ~behind_proxy
    by_row = contacts.select("peer", "row", place=pl.int_range(pl.len())).sort("row")
    return contacts.select(
        *("host", "host_address", "sensor_rule", "signature", "techniques", "user", "outbound"),
        *("window", "rule_hosts", "watched_hours"),
        strangers=pl.when(outside & ~outbound).then("strangers"),
        peer_asset=pl.lit(batch.assets.at(by_row["peer"], by_row["row"])).sort_by(by_row["place"]),
        # Everybody's traffic passes these, so sharing one links nothing.
        via_hub=(pl.col("port") == 53) | timer_service() | pl.col("proxied").fill_null(False),
        host_name=directory.host_names(contacts),
        peer_address=pl.when(~behind_proxy).then("peer_address"),
        proxy=pl.when(behind_proxy).then("peer_address"),
        port=pl.when(pl.col("port") >= 0, ~behind_proxy).then("port"),
        transport=pl.col("transport").cast(pl.String),
        domain=pl.coalesce(visited, "asked", pl.when(outside & outbound).then("known_as")),
        asked_domain=registered_domain(pl.col("asked")),
        # Nobody can complete a handshake, or a login, from an address that is not theirs.
        proven=pl.col("handshake").fill_null(False) | pl.col("kind").is_in(["ssh", "tls"]) | outbound,
        allowed=pl.col("dropped").eq_missing(False) & (pl.col("kind") == "alert"),
        inbound=~outbound & (pl.col("peer_address").is_not_null()),
        peer_outside=outside,
        peer_inside=(pl.col("zone") == HOME) & ~behind_proxy,
        from_internet=outside & ~outbound,
        tcp=pl.col("transport") == "tcp",
        port_oddness=pl.when(~behind_proxy).then(port_oddness()),
        web_port=port_in("web"),
        cleartext_port=port_in("cleartext"),
        admin_port=port_in("admin"),
        shell_port=port_in("shell"),
        mail_port=port_in("mail"),
        timer_service=timer_service(),
        peer_hosts=pl.when(direct).then("peer_hosts"),
        port_hosts=pl.when(direct).then("port_hosts"),
        alone_among=pl.when(direct, outside, "alone", pl.col("site_hosts") >= _SMALLEST_SITE).then("site_hosts"),
        unnamed=pl.when("uses_names", direct, outside).then(pl.col("known_as").is_null()),
        named=pl.when(outbound, outside).then(pl.coalesce(visited, "known_as").is_not_null()),
        relayed=directory.relayed(contacts),
    )
