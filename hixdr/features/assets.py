"""Tie addresses to machines over time, by DHCP, Wazuh's agent ids and the inventory.

A machine adopts the identity of the address at which it first shows up, so what was learned about that address stays
with it. It takes that identity along when it moves, and the next holder of the address starts afresh.
"""

from collections.abc import Sequence

import polars as pl

from hixdr.config.site import Machine
from hixdr.features.clock import DAY
from hixdr.features.ids import joint_id, text_id, text_ids
from hixdr.features.memory import Memory

# Claims are stored when they change, not when they are repeated, so only the cap on rows should end them.
_KEEP = 100 * 365 * DAY


class Assets:
    def __init__(self, memory: Memory, events: pl.DataFrame, windows: pl.Series, inventory: Sequence[Machine]) -> None:
        self._fixed = {text_id(a): text_id(f"name:{m.name}") for m in inventory for a in m.addresses}
        claims = _claims(events, windows)
        stored = memory.tables.get("assets", claims.clear().drop("row").with_columns(asset=pl.lit(0, pl.Int64)))
        log = pl.concat([stored.with_columns(row=pl.lit(-1, pl.Int64)), claims], how="diagonal")
        changed = pl.col("machine").ne_missing(pl.col("machine").shift().over("address", "by_agent"))
        log = log.filter((pl.col("row") < 0) | changed)
        if len(log) > len(stored):
            log = log.with_columns(asset=_identities(log))
            memory.tables["assets"] = log.drop("row").unique("key", keep="last", maintain_order=True)
        moved = log.filter(pl.col("asset") != pl.col("address"))["address"]
        self._moves = log.filter(pl.col("address").is_in(moved.implode())).select("address", "row", "asset")
        self._agents = log.filter("by_agent").unique("machine").select("machine", "asset")

    def at(self, addresses: pl.Series, rows: pl.Series) -> pl.Series:
        """The asset that held each address at each row of the batch."""
        assets = addresses
        if len(self._moves):
            asked = pl.DataFrame({"address": addresses, "row": rows.cast(pl.Int64)})
            asked = asked.with_row_index("place").sort("row")
            found = asked.join_asof(self._moves, on="row", by="address", check_sortedness=False)
            assets = found.sort("place")["asset"].fill_null(addresses)
        return self._by_inventory(addresses, assets)

    def of_agents(self, agents: pl.Series, addresses: pl.Series, rows: pl.Series) -> pl.Series:
        """An agent is its own witness, even behind an address that it shares with others."""
        known = text_ids(agents).replace_strict(*self._agents.get_columns(), default=None, return_dtype=pl.Int64)
        return self._by_inventory(addresses, known.fill_null(self.at(addresses, rows)))

    def _by_inventory(self, addresses: pl.Series, assets: pl.Series) -> pl.Series:
        return addresses.replace_strict(self._fixed, default=assets) if self._fixed else assets


def _claims(events: pl.DataFrame, windows: pl.Series) -> pl.DataFrame:
    by_agent = pl.col("hixdr.kind") != "lease"
    claims = (
        events.select(
            address="host.ip",
            machine=pl.when(by_agent).then("agent.id").otherwise("host.mac"),
            by_agent=by_agent,
            window=windows,
            row=pl.int_range(pl.len()),
        )
        .drop_nulls()
        .unique(["window", "address", "machine"], keep="first", maintain_order=True)
    )
    claims = claims.with_columns(address=text_ids(claims["address"]), machine=text_ids(claims["machine"]))
    return claims.with_columns(key=joint_id("address", "machine"), expires=pl.col("window") + _KEEP).drop("window")


def _identities(log: pl.DataFrame) -> pl.Series:
    """Replay the changes of address in order. They are few, and each depends on those before."""
    asset_of: dict[int, int] = {}
    holder_of: dict[int, int] = {}
    taken: set[tuple[int, bool]] = set()
    assets = []
    for address, machine, by_agent, stored in log.select("address", "machine", "by_agent", "asset").iter_rows():
        if machine not in asset_of:
            holder = holder_of.get(address, address)
            asset_of[machine] = stored or (machine if (holder, by_agent) in taken else holder)
        asset = holder_of[address] = asset_of[machine]
        taken.add((asset, by_agent))
        assets.append(asset)
    return pl.Series(assets, dtype=pl.Int64)
