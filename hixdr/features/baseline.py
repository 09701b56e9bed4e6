"""The site baseline: how many hosts use each peer, port and sensor rule.

It is a count of sightings, so shards can add theirs, and it is read as of the last whole hour, so a window never
vouches for itself. Only answered traffic counts: a dead controller stays rare however many bots call it.
"""

import numpy as np
import polars as pl

from hixdr.features.addresses import OUTSIDE
from hixdr.features.clock import DAY, HOUR
from hixdr.features.ids import joint_id
from hixdr.features.memory import Array, Index, Memory
from hixdr.features.pairs import Pairs

_SITE, _PEER, _PORT, _RULE = range(4)


def site_item() -> pl.Expr:
    return joint_id(_SITE)


def peer_item() -> pl.Expr:
    return joint_id(_PEER, pl.when(zone=OUTSIDE).then("net").otherwise("peer"), "port")


def port_item() -> pl.Expr:
    return joint_id(_PORT, "port", "transport")


def rule_item() -> pl.Expr:
    return joint_id(_RULE, "rule")


class Baseline:
    def __init__(self, memory: Memory, pairs: Pairs, alerts: pl.DataFrame) -> None:
        used = pairs.windows.filter("outbound", ~pl.col("failed"), "first_today")
        sightings = pl.concat(
            [
                *(used.select("host", "window", item=item) for item in (site_item(), peer_item(), port_item())),
                alerts.select("host", "window", item=rule_item()),
            ]
        )
        day = pl.col("window") // DAY
        sightings = sightings.select("item", "window", key=joint_id("item", "host", day), expires=(day + 2) * DAY)
        table = memory.with_earlier("sightings", sightings).sort("item", "window")
        table = memory.tables["sightings"] = table.filter(pl.col("key").is_first_distinct())
        self._index = Index(table.select("window", key="item"))

    def hosts(self, rows: pl.DataFrame, item: pl.Expr) -> Array:
        """For each row, the hosts seen with its item today before its hour, or yesterday if that was more."""
        asked = rows.select("window", item=item)
        items, windows = asked["item"].to_numpy(), asked["window"].to_numpy()
        today = windows // DAY * DAY
        yesterday, midnight, hour = (
            self._index.before(items, edge) for edge in (today - DAY, today, windows // HOUR * HOUR)
        )
        return np.asarray(np.maximum(midnight - yesterday, hour - midnight))
