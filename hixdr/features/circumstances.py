"""Put a subject's rows in context: who the peer is, how common it is at the site, and what kind of host this is.

This costs searches, so it runs only on the rows that a rule or a network will read.
"""

import polars as pl

from hixdr.features.addresses import HOME, LITERAL, OUTSIDE
from hixdr.features.alerts import rule_id
from hixdr.features.baseline import peer_item, port_item, proxied_item, rule_item, site_item
from hixdr.features.clock import HOUR
from hixdr.features.hosts import SETTING
from hixdr.features.ids import NO_ID, text_ids
from hixdr.features.knowledge import port_in, port_oddness, timer_service
from hixdr.features.measure import Measurements

# With fewer hosts than this, "nobody else does it" says nothing.
_SMALLEST_SITE = 3


def circumstances_of(rows: pl.DataFrame, measured: Measurements) -> pl.DataFrame:
    """For each of `rows`, which have a `contact` and `through_proxy`: the catalogue's circumstances, and more.

    - `host`, `peer_asset`: the machines at both ends
    - `domain`: the name that the host asked for, or last knew the peer by
    """
    batch, baseline, directory = measured.batch, measured.baseline, measured.directory
    contacts = batch.detailed(
        batch.contacts.select("row", "window", "kind", "host", "peer", "net", "zone", "port", "transport", "outbound")[
            rows["contact"]
        ],
        asked="dns.question.name",
        visited="destination.domain",
        sensor_rule="rule.id",
        ruleset="rule.ruleset",
    )
    contacts = contacts.with_columns(rule=rule_id(contacts["sensor_rule"]), known_as=directory.peer_domains(contacts))
    behind_proxy = pl.lit(rows["through_proxy"])
    contacts = contacts.with_columns(name=text_ids(contacts.select(pl.when(behind_proxy).then("visited")).to_series()))
    setting = measured.hosts.rows.select("window", *SETTING, host="about")
    contacts = contacts.join(setting, on=["host", "window"], how="left", maintain_order="left").with_columns(
        watched_hours=(pl.col("window") - pl.lit(baseline.watched_since(contacts["window"]))) / HOUR,
        site_hosts=baseline.hosts(contacts, site_item()),
        peer_hosts=baseline.hosts(contacts, pl.when(behind_proxy).then(proxied_item()).otherwise(peer_item())),
        port_hosts=baseline.hosts(contacts, port_item()),
        rule_hosts=baseline.hosts(contacts, rule_item()),
        alone=baseline.alone(contacts),
        uses_names=directory.uses_names(contacts),
    )

    # Behind a proxy the site is the other end, and its address is not known.
    outside, outbound = (pl.col("zone") == OUTSIDE) | behind_proxy, pl.col("outbound")
    visited = pl.when(outbound, ~pl.col("visited").str.contains(LITERAL) | behind_proxy).then("visited")
    direct = outbound & ~behind_proxy
    return contacts.select(
        *("host", "outbound", "watched_hours", "serves", "breadth", "active_hosts", "off_hours"),
        peer_asset=batch.assets.at(contacts["peer"], contacts["row"]),
        domain=pl.coalesce(visited, "asked", pl.when(outside & outbound).then("known_as")),
        strangers=pl.when(outside & ~outbound).then("strangers"),
        inbound=~outbound & (pl.col("peer") != NO_ID),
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
        peer_hosts=pl.when(outbound).then("peer_hosts"),
        port_hosts=pl.when(direct).then("port_hosts"),
        rule_hosts=pl.when(kind="alert").then("rule_hosts"),
        alone_among=pl.when(direct, outside, "alone", pl.col("site_hosts") >= _SMALLEST_SITE).then("site_hosts"),
        unnamed=pl.when("uses_names", direct, outside).then(pl.col("known_as").is_null()),
        named=pl.when(outbound, outside).then(pl.coalesce(visited, "known_as").is_not_null()),
        relayed=directory.relayed(contacts),
    )
