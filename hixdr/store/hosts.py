"""The protected machines, and what each did in the last week of its logs."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from hixdr.detect.activity import TOTALS
from hixdr.features.clock import DAY, MICROS, QUARTER, QUARTER_MICROS, start_of
from hixdr.features.hosts import AGGREGATES
from hixdr.store.database import Store, lookup_key

_KEEP = 7 * DAY
_PART = 128  # hosts
_RULES = "activity_rules"
_NUMBERS = ("records", "deviation", "log_odds", *TOTALS)
_ROW = np.dtype([("asset", "<i8"), ("rule", "<i4"), *((name, "<f4") for name in _NUMBERS)])


@dataclass(frozen=True)
class Host:
    asset: int
    address: str
    name: str | None
    first: datetime
    last: datetime


@dataclass(frozen=True)
class Total:
    value: float
    # What was usual for the host then. None while the monitor was learning.
    band: tuple[float, float] | None


@dataclass(frozen=True)
class Window:
    start: datetime
    records: int
    deviation: float
    # By aggregate. One that no log spoke of is left out.
    totals: dict[str, Total]
    # The soft rule that came nearest to a finding, or past it, and its log-odds.
    nearest: tuple[str, float] | None


def spelled(text: str) -> str:
    """An address as the events spell it, or a name in lower case."""
    text = lookup_key(text)
    with suppress(ValueError):
        address = ipaddress.ip_address(text.strip("[]"))
        return str(getattr(address, "ipv4_mapped", None) or address)
    return text.rstrip(".")


def find(store: Store, address_or_name: str) -> Host | None:
    """The machine that was last seen so."""
    query = "SELECT * FROM hosts WHERE address = ?1 OR name = ?1 ORDER BY last DESC LIMIT 1"
    row = store.db.execute(query, [spelled(address_or_name)]).fetchone()
    return (
        Host(row["asset"], row["address"], row["name"], start_of(row["first"]), start_of(row["last"])) if row else None
    )


def windows(store: Store, host: Host) -> list[Window]:
    """Those in which it was active, oldest first."""
    rules, found, window = store.fact(_RULES, []), [], -1
    following = "SELECT min(window) FROM activity WHERE window > ?"
    part = "SELECT data FROM activity WHERE window = ? AND last_asset >= ? ORDER BY last_asset LIMIT 1"
    while (window := store.db.execute(following, [window]).fetchone()[0]) is not None:
        for (data,) in store.db.execute(part, [window, host.asset]):
            rows = np.frombuffer(data, _ROW)
            for _, rule, *numbers in rows[rows["asset"] == host.asset].tolist():
                found.append(_window(window, rules[rule] if rule >= 0 else None, numbers))
    return found


def note(store: Store, activity: pl.DataFrame) -> None:
    """Whole windows, as `activity_of` gives them. They replace what was known of those windows."""
    if activity.is_empty():
        return
    seen = activity.drop_nulls("address").sort("window").group_by("address", "asset")
    hosts = seen.agg(pl.col("name").drop_nulls().last(), first=pl.min("window"), last=pl.max("window"))
    rules = list(dict.fromkeys([*store.fact(_RULES, []), *activity["rule"].drop_nulls().unique()]))
    rule = pl.col("rule").replace_strict(rules, range(len(rules)), default=-1, return_dtype=pl.Int32)
    activity = activity.sort("window", "asset").with_columns(rule)
    rows = np.empty(len(activity), _ROW)
    for name in ("asset", "rule", *_NUMBERS):
        rows[name] = activity[name].to_numpy()
    numbers, starts = np.unique(activity["window"].to_numpy(), return_index=True)
    with store.transaction():
        store.set_fact(_RULES, rules)
        store.db.executemany(
            "INSERT INTO hosts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET name = coalesce(excluded.name, name),"
            " first = min(first, excluded.first), last = max(last, excluded.last)",
            hosts.iter_rows(),
        )
        for window, own in zip(numbers.tolist(), np.split(rows, starts[1:]), strict=True):
            store.db.execute("DELETE FROM activity WHERE window = ?", [window])
            parts = np.split(own, range(_PART, len(own), _PART))
            values = [(window, int(part["asset"][-1]), part.tobytes()) for part in parts]
            store.db.executemany("INSERT INTO activity VALUES (?, ?, ?)", values)
        # From the middle of the batch, so that one record with a wild date does not wipe the week.
        store.db.execute("DELETE FROM activity WHERE window < ?", [int(numbers[(len(numbers) - 1) // 2]) - _KEEP])


def forget(store: Store, before: float) -> None:
    """Hosts last seen before that time, unless the last week of the logs has them."""
    store.db.execute(
        "DELETE FROM hosts WHERE last < min(?, (SELECT min(window) FROM activity))",
        [int(before * MICROS) // QUARTER_MICROS * QUARTER],
    )


def _window(window: int, rule: str | None, numbers: list[float]) -> Window:
    row = dict(zip(_NUMBERS, numbers, strict=True))
    totals = {
        name: Total(row[name], None if np.isnan(low := row[f"{name}_low"]) else (low, row[f"{name}_high"]))
        for name in AGGREGATES
        if not np.isnan(row[name])
    }
    return Window(
        start_of(window), int(row["records"]), row["deviation"], totals, (rule, row["log_odds"]) if rule else None
    )
