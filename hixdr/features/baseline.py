"""The site baseline: how many hosts use each peer, port and sensor rule.

It is a count of sightings, so shards can add theirs, and it is read as of the last whole hour, so a window never
vouches for itself. Only answered traffic counts: a dead controller stays rare however many bots call it.
"""

import numpy as np
import polars as pl

from hixdr.features.addresses import HOME, OUTSIDE
from hixdr.features.clock import DAY, HOUR
from hixdr.features.contacts import Batch
from hixdr.features.groups import history_of
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.memory import Array, Index, Memory, sorted_by
from hixdr.features.pairs import Pairs

_SITE, _PEER, _PORT, _RULE, _NEIGHBOURHOOD, _PROXIED_NAME = range(6)
_LONGEST_SILENCE = 30 * DAY


def site_item() -> pl.Expr:
    return joint_id(_SITE)


def peer_item() -> pl.Expr:
    return joint_id(_PEER, pl.when(zone=OUTSIDE).then("net").otherwise("peer"), "port")


def _neighbourhood_item() -> pl.Expr:
    return joint_id(_NEIGHBOURHOOD, "net")


def proxied_item() -> pl.Expr:
    """A client can put any name in a request, but a proxy really connects to the one that it is given."""
    return joint_id(_PROXIED_NAME, "name")


def port_item() -> pl.Expr:
    return joint_id(_PORT, "port", "transport")


def rule_item() -> pl.Expr:
    return joint_id(_RULE, "rule")


def _among(keys: pl.Series, table: pl.Series) -> pl.Series:
    """As `is_in`, without hashing the whole of a large table."""
    return keys.is_in(table.filter(table.is_in(keys.implode())).implode())


class Baseline:
    def __init__(self, memory: Memory, batch: Batch, pairs: Pairs, alerts: pl.DataFrame) -> None:
        site = batch.events["window"].unique().to_frame("window").with_columns(key=site_item())
        self._beginnings = site.select("window").hstack(history_of(memory, "site", site, _LONGEST_SILENCE))

        tried = pairs.windows.filter("outbound", "first_today")
        used = tried.filter(~pl.col("failed"))
        asked = batch.contacts.filter(batch.events["hixdr.proxied"][batch.contacts["row"]], "outbound", zone=HOME)
        asked = asked.with_columns(name=text_ids(batch.events["destination.domain"][asked["row"]]))
        sightings = pl.concat(
            [
                *(used.select("host", "window", item=item) for item in (site_item(), peer_item(), port_item())),
                tried.filter(zone=OUTSIDE).select("host", "window", item=_neighbourhood_item()),
                asked.select("host", "window", item=proxied_item()),
                alerts.select("host", "window", item=rule_item()),
            ]
        )
        day = pl.col("window") // DAY
        sightings = sightings.select("item", "window", key=joint_id("item", "host", day), expires=(day + 2) * DAY)
        added = sorted_by(memory.of_site(sightings), "item", "window").filter(pl.col("key").is_first_distinct())
        stored = memory.tables.get("sightings", added.clear())
        added = added.filter(~_among(added["key"], stored["key"]))
        table = memory.tables["sightings"] = stored.merge_sorted(added, "item", maintain_order=True).rechunk()
        self._index = Index(table.select("window", key="item"))
        self._keys = table["key"]

    def watched_since(self, windows: pl.Series) -> pl.Series:
        """The site's first window."""
        return windows.replace_strict(self._beginnings["window"], self._beginnings["first_window"])

    def hosts(self, rows: pl.DataFrame, item: pl.Expr) -> Array:
        """For each row, the hosts seen with its item today before its hour, or yesterday if that was more."""
        asked = rows.select("window", item=item)
        items, windows = asked["item"].to_numpy(), asked["window"].to_numpy()
        today = windows // DAY * DAY
        yesterday, midnight, hour = self._index.before(items, np.stack([today - DAY, today, windows // HOUR * HOUR]))
        return np.asarray(np.maximum(midnight - yesterday, hour - midnight))

    def alone(self, rows: pl.DataFrame) -> Array:
        """For each row, whether no other host has even tried its outside peer's neighbourhood since yesterday began.

        Unlike the counts, this reads up to the row's own window: it is quoted as a fact, and must not lag.
        """
        day = pl.col("window") // DAY
        keys = (rows.select(joint_id(_neighbourhood_item(), "host", day - back)).to_series() for back in (0, 1))
        own = [pl.lit(_among(key, self._keys)) for key in keys]
        asked = rows.select("window", item=_neighbourhood_item(), own=pl.sum_horizontal(own))
        items, windows = asked["item"].to_numpy(), asked["window"].to_numpy()
        yesterday, now = self._index.before(items, np.stack([(windows // DAY - 1) * DAY, windows + 1]))
        return np.asarray(now - yesterday <= asked["own"].to_numpy())
