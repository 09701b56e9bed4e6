"""Turn events into contacts: one row of numbers for each protected host that an event is about.

A connection between two protected hosts gives a contact for each. A record that another log already brought gives
none, so that it is evidence once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hixdr.config.site import Machine
from hixdr.config.values import IPNetwork
from hixdr.features.addresses import GROUP, HOME, NOWHERE, look_up
from hixdr.features.assets import Assets
from hixdr.features.clock import MICROS, QUARTER
from hixdr.features.groups import Ledger
from hixdr.features.ids import NO_ID, joint_id, text_ids
from hixdr.features.knowledge import KNOWLEDGE
from hixdr.features.memory import Memory
from hixdr.schema import POSITION_BITS

# Which of an event's machines is the contact's host.
SOURCE, DESTINATION, AGENT = range(3)
UNKNOWN_HOST = "unknown"

_MAX_COUNT = (1 << 40) - 1
# The largest IP packet that holds only TCP headers and options, from a server and from a client.
_BARE_REPLY, _BARE_REQUEST = 64, 80
# Sensors on one link stamp a connection alike, but write it up to ten minutes apart.
_SAME_MOMENT = 10 * MICROS
_REPEAT_DELAY = 2 * QUARTER


@dataclass(frozen=True)
class Batch:
    """The events of some closed windows."""

    events: pl.DataFrame
    # One row of numbers for each event.
    records: pl.DataFrame
    # In the order of their windows. `contact` is a row's own number, and `row` its event's.
    contacts: pl.DataFrame
    assets: Assets

    def detailed(self, contacts: pl.DataFrame, **columns: str) -> pl.DataFrame:
        """The contacts with these columns of their events."""
        rows = contacts["row"]
        # Most logs leave most columns empty, and gathering from one would first spell out all its nulls.
        wanted = {name: self.events[column] for name, column in columns.items()}
        return contacts.with_columns(
            **{name: c[rows] if c.null_count() < len(c) else pl.lit(None, c.dtype) for name, c in wanted.items()}
        )

    def of_kind(self, *kinds: str, **columns: str) -> pl.DataFrame:
        return self.detailed(self.contacts.filter(pl.col("kind").is_in(kinds)), **columns)

    def labelled(self, contacts: pl.DataFrame) -> pl.DataFrame:
        """The contacts with `host_address` and `peer_address` as text."""
        ends = {"_source": "source.ip", "_destination": "destination.ip", "_agent": "host.ip", "_name": "host.name"}
        host = pl.coalesce(
            pl.when(side=SOURCE).then("_source").when(side=DESTINATION).then("_destination").otherwise("_agent"),
            "_name",
            pl.lit(UNKNOWN_HOST),
        )
        peer = pl.when(pl.col("peer") != NO_ID).then(pl.when("outbound").then("_destination").otherwise("_source"))
        return self.detailed(contacts, **ends).with_columns(host_address=host, peer_address=peer).drop(ends)

    def without(self, unwanted: pl.Series) -> "Batch":
        return replace(self, contacts=_numbered(self.contacts.filter(~unwanted)))


def make_batch(
    memory: Memory, events: pl.DataFrame, home_nets: Sequence[IPNetwork], inventory: Sequence[Machine]
) -> Batch:
    """`events` have a `window` column."""
    records = _records(events, home_nets)
    assets = Assets(memory, events, events["window"], inventory)
    fresh = records.filter(~_repeated(memory, events, records) & (pl.col("kind") != "sensor"))

    source_home, destination_home = pl.col("source_zone") == HOME, pl.col("destination_zone") == HOME
    # A sensor's alert with no protected end must still reach somebody: the target, or else the machine that told of it.
    homeless = (pl.col("kind") == "alert") & pl.col("on_wire") & ~source_home & ~destination_home
    to_target = homeless & ~pl.col("has_agent") & (pl.col("destination") != NO_ID)
    sides = [
        _side(fresh.filter(pl.col("on_wire") & source_home), SOURCE, pl.lit(True)),
        _side(fresh.filter(pl.col("on_wire") & destination_home | to_target), DESTINATION, pl.lit(False)),
    ]
    sides = [side.with_columns(host=assets.at(side["host"], side["row"])) for side in sides]
    own = fresh.filter(~pl.col("on_wire") & (pl.col("has_agent") | (pl.col("kind") == "alert")) | homeless & ~to_target)
    sides.append(_agent_side(own, events, assets))
    contacts = pl.concat(sides).sort("row", maintain_order=True)
    return Batch(events, records, _numbered(contacts), assets)


def _numbered(contacts: pl.DataFrame) -> pl.DataFrame:
    return contacts.with_columns(contact=pl.int_range(pl.len(), dtype=pl.UInt32)).rechunk()


def _records(events: pl.DataFrame, home_nets: Sequence[IPNetwork]) -> pl.DataFrame:
    flow, transport = pl.col("hixdr.kind") == "flow", pl.col("network.transport")
    asked, replied = pl.col("source.packets"), pl.col("destination.packets")
    # Judged by counts and not by a vendor's state names, so that every format gives the same answer.
    only_headers = (
        (transport == "tcp")
        & (replied <= 3)
        & (pl.col("destination.bytes") <= _BARE_REPLY * replied)
        & (pl.col("source.bytes") <= _BARE_REQUEST * asked).fill_null(True)
    )
    # Suricata's netflow writes each direction as a record of its own.
    reply_alone, request_alone = asked.is_null() & replied.is_not_null(), replied.is_null() & asked.is_not_null()
    counts = {
        f"{side}_{unit}": pl.col(f"{side}.{unit}").fill_null(0).clip(0, _MAX_COUNT)
        for side in ("source", "destination")
        for unit in ("bytes", "packets")
    }
    has_agent = pl.col("host.ip").is_not_null() | pl.col("host.name").is_not_null()
    host_record = pl.col("hixdr.kind").is_in(["alert", "host", "metric"]) & (pl.col("event.module") == "wazuh")
    records = events.select(
        "window",
        row=pl.int_range(pl.len(), dtype=pl.UInt32),
        at=pl.col("@timestamp").to_physical(),
        end=pl.col("event.end").to_physical(),
        origin="hixdr.origin",
        kind="hixdr.kind",
        transport=transport.fill_null("other"),
        port=pl.col("destination.port").fill_null(-1),
        source_port=pl.col("source.port").fill_null(-1),
        opened=flow & ~reply_alone & pl.col("hixdr.icmp_type").is_in(KNOWLEDGE["icmp_requests"]).fill_null(True),
        answered=flow & ~request_alone & ~((replied == 0) | only_headers).fill_null(False),
        has_agent=has_agent,
        on_wire=(~host_record | pl.col("rule.ruleset").ne("wazuh").fill_null(False))
        & (pl.col("hixdr.kind") != "lease"),
        **counts,
    )
    ends = [look_up(events[f"{side}.ip"], home_nets, side) for side in ("source", "destination")]
    records = records.hstack(ends[0]).hstack(ends[1])
    # A subnet's broadcast address cannot be told from the address alone: in a larger subnet it is a host's.
    broadcast = events["destination.ip"].str.ends_with(".255") & (records["transport"] == "udp")
    zone = pl.when(broadcast & pl.col("destination_zone").eq(HOME)).then(GROUP).otherwise("destination_zone")
    return records.with_columns(destination_zone=zone.cast(pl.Int8)).rechunk()


def _repeated(memory: Memory, events: pl.DataFrame, records: pl.DataFrame) -> pl.Series:
    """True for a record whose connection or alert first came from another log, or from another of its datasets."""
    between = (pl.col("source") != NO_ID) & (pl.col("destination") != NO_ID)
    connection = joint_id("source", "destination", "source_port", "port", pl.col("at") // _SAME_MOMENT)
    # Only the next half hour needs these, so Polars' own hash will do.
    details = pl.lit(events["event.id"].hash() ^ events["host.name"].hash()).reinterpret(signed=True)
    rule = pl.lit(events["rule.id"].hash()).reinterpret(signed=True)
    one_way = pl.lit(events["event.dataset"] == "suricata.netflow")
    rows = records.select(
        "window",
        "row",
        key=joint_id(pl.when(between).then(connection).otherwise(joint_id("at", "source", details)), "kind", rule),
        one_way=one_way,
        witness=pl.col("origin") // (1 << POSITION_BITS) * 2 + one_way,
    )
    # A flow says more than the two netflow records beside it, so it goes first.
    order = ["key", "window", "one_way"] if rows["one_way"].any() else ["key"]
    with Ledger(memory, "witnesses", rows.sort(order, maintain_order=True), _REPEAT_DELAY) as ledger:
        first = ledger.spread(ledger.opened_with("witness", ledger.first("witness")))
    repeated = np.empty(len(rows), bool)
    repeated[ledger.array("row")] = first != ledger.array("witness")
    return pl.Series(repeated)


def _side(records: pl.DataFrame, side: int, outbound: pl.Expr, host: pl.Series | None = None) -> pl.DataFrame:
    def far(column: str) -> pl.Expr:
        return pl.when(outbound).then(f"destination{column}").otherwise(f"source{column}")

    def near(column: str) -> pl.Expr:
        return pl.when(outbound).then(f"source{column}").otherwise(f"destination{column}")

    return records.select(
        *("row", "window", "at", "end", "origin", "kind", "transport", "port", "source_port", "opened", "answered"),
        side=pl.repeat(side, pl.len(), dtype=pl.Int8),
        outbound=pl.repeat(True, pl.len()) & outbound,
        host=near("") if host is None else host,
        peer=far(""),
        zone=far("_zone"),
        net=far("_net"),
        sent=near("_bytes"),
        received=far("_bytes"),
        packets_sent=near("_packets"),
        packets_received=far("_packets"),
    )


def _agent_side(records: pl.DataFrame, events: pl.DataFrame, assets: Assets) -> pl.DataFrame:
    agents = (events if len(records) else events.clear()).select(
        id=pl.when(pl.col("host.ip").is_not_null() & (pl.col("hixdr.kind") != "lease")).then("agent.id"),
        address=pl.coalesce("host.ip", "host.name", pl.lit(UNKNOWN_HOST)),
    )[records["row"]]
    addresses = text_ids(agents["address"])
    outbound = pl.col("source").is_in([NO_ID]) | (pl.col("source") == addresses)
    outbound &= (pl.col("destination") != NO_ID) & (pl.col("destination") != addresses)
    contacts = _side(records, AGENT, outbound, assets.of_agents(agents["id"], addresses, records["row"]))
    itself = pl.col("peer") == addresses
    return contacts.with_columns(
        peer=pl.when(itself).then(NO_ID).otherwise("peer"),
        zone=pl.when(itself).then(NOWHERE).otherwise("zone").cast(pl.Int8),
    )
