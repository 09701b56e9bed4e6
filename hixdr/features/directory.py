"""What the logs have said about addresses and machines: their names, and what they do for others."""

from collections.abc import Sequence

import polars as pl

from hixdr.config.site import Machine
from hixdr.features.addresses import HOME, LITERAL
from hixdr.features.clock import DAY
from hixdr.features.contacts import AGENT, Batch
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.knowledge import port_in
from hixdr.features.memory import Memory, Timeline

_KEEP = 7 * DAY
_RESOLVER, _PROXY, _MAIL_SERVER, _USES_NAMES = range(4)


class Directory:
    def __init__(self, memory: Memory, batch: Batch, inventory: Sequence[Machine]) -> None:
        self._inventory = {address: machine.name for machine in inventory for address in machine.addresses}

        domain = pl.col("destination.domain")
        names = batch.events.select(
            "window",
            row=pl.int_range(pl.len(), dtype=pl.UInt32),
            asked="dns.question.name",
            answers="dns.resolved_ip",
            address="destination.ip",
            visited=pl.when(~domain.str.contains(LITERAL), pl.col("hixdr.proxied").ne_missing(True)).then(domain),
        )
        answered = names.filter(pl.col("answers").list.len() > 0).select("window", "row", "answers", value="asked")
        visited = names.drop_nulls("visited").select("window", "row", "address", value="visited")
        named = pl.concat([answered.explode("answers").rename({"answers": "address"}), visited]).drop_nulls()
        named = named.sort("row", "address")
        self._domains = Timeline(
            memory, "domains_of_addresses", named.with_columns(key=text_ids(named["address"])), _KEEP
        )

        agents = batch.detailed(
            batch.contacts.filter(side=AGENT).select("row", "window", key="host"), value="host.name"
        )
        self._host_names = Timeline(memory, "host_names", agents.drop_nulls(), _KEEP)

        served = batch.contacts.filter(~pl.col("outbound"), pl.col("answered") | (pl.col("kind") != "flow"))
        served = batch.detailed(
            served.filter(pl.col("side") != AGENT).select("row", "window", "host", "kind", "port", "zone"),
            proxied="hixdr.proxied",
            status="http.response.status_code",
        )
        for_us = pl.col("zone") == HOME
        naming = batch.contacts.filter("outbound", pl.col("row").is_in(named["row"].implode()))
        roles = {
            _RESOLVER: served.filter(for_us, pl.col("kind").is_in(["flow", "dns"]), port=53),
            _PROXY: served.filter(for_us, "proxied", pl.col("status") < 400),
            _MAIL_SERVER: served.filter(port_in("mail"), kind="flow"),
            _USES_NAMES: naming,
        }
        rows = [hosts.select("window", key=joint_id("host", role), value=True) for role, hosts in roles.items()]
        self._roles = Timeline(memory, "roles", pl.concat(rows), _KEEP)

    def peer_domains(self, contacts: pl.DataFrame) -> pl.Series:
        return self._domains.at(contacts["peer"], contacts["window"])

    def host_names(self, contacts: pl.DataFrame) -> pl.Series:
        """`contacts` have a `host_address`."""
        logged = self._host_names.at(contacts["host"], contacts["window"])
        return contacts["host_address"].replace_strict(self._inventory, default=logged, return_dtype=pl.String)

    def uses_names(self, contacts: pl.DataFrame) -> pl.Series:
        """Whether the logs show the names that the host looks up or visits, so that a missing one means something."""
        return self._has(contacts, _USES_NAMES)

    def relayed(self, contacts: pl.DataFrame) -> pl.Series:
        """Whether the host is a resolver, proxy or mail server, and this is the traffic that it carries for others."""
        carried = (
            (pl.lit(self._has(contacts, _RESOLVER)) & (pl.col("port") == 53))
            | (pl.lit(self._has(contacts, _PROXY)) & (port_in("web") | (pl.col("kind") == "dns")))
            | (pl.lit(self._has(contacts, _MAIL_SERVER)) & port_in("mail"))
        )
        return contacts.select(carried & pl.col("outbound")).to_series()

    def _has(self, contacts: pl.DataFrame, role: int) -> pl.Series:
        return self._roles.at(contacts.select(joint_id("host", role)).to_series(), contacts["window"]).fill_null(False)
