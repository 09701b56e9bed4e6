"""What passed between a host and one service of one peer: in this window, and since they began to talk."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hixdr.features.addresses import GROUP, NOWHERE, OUTSIDE
from hixdr.features.clock import DAY, HOUR, MICROS
from hixdr.features.contacts import Batch
from hixdr.features.groups import Ledger, in_order
from hixdr.features.ids import joint_id
from hixdr.features.knowledge import port_in
from hixdr.features.memory import Array, Memory
from hixdr.features.subjects import PLACE, Subject, elapsed_seconds, outline, share

# A laptop that sleeps through a weekend is still the same pair on Monday.
PAIR_IDLE = 3 * DAY
# After this long a pause, a peer counts again among those that a host reached for.
_FRESH_AFTER = 6 * HOUR
# By chance, a series of n values sets about log(n) new highs, most of them early. A ramp sets one after another.
_SETTLING, _LONGEST_STEP, _LEAST_PEAK = 12 * HOUR, 4 * DAY, 1 << 16
# More than headers could fill.
_PAYLOAD_PER_PACKET = 60


@dataclass(frozen=True)
class Pairs:
    subjects: list[Subject]
    # The contacts, sorted by pair and time.
    contacts: pl.DataFrame
    # One row for each pair and window, with `PLACE`, who talked to whom, and how it went.
    windows: pl.DataFrame
    # The row of `windows` for each of `contacts`.
    window_of: pl.Series


def pair_id() -> pl.Expr:
    return joint_id("host", "peer", "port", "transport", "outbound")


def measure_pairs(memory: Memory, batch: Batch) -> Pairs:
    contacts = batch.contacts.filter(
        pl.col("kind").is_in(["flow", "http", "tls", "ssh"]), ~pl.col("zone").is_in([NOWHERE, GROUP])
    )
    contacts = in_order(contacts.drop("side").with_columns(key=pair_id()), "at")
    events = batch.events.select(
        recognised=pl.col("network.protocol").is_not_null() | (pl.col("hixdr.kind") != "flow"),
        handshake=pl.col("hixdr.handshake").fill_null(False),
    )
    spoke = (pl.col("sent") > _PAYLOAD_PER_PACKET * pl.col("packets_sent")) & pl.col("answered")

    with Ledger(memory, "pairs", contacts.with_columns(events[contacts["row"]]), PAIR_IDLE) as ledger:
        held = pl.when("answered").then((pl.col("end") - pl.col("at")) // MICROS).otherwise(0)
        now = {
            "connections": ledger.sum("opened"),
            "answered": ledger.sum("answered"),
            "bytes_sent": ledger.sum("sent"),
            "bytes_received": ledger.sum("received"),
            "packets_sent": ledger.sum("packets_sent"),
            "packets_received": ledger.sum("packets_received"),
        }
        rows = outline(ledger, longest_seconds=ledger.max(held), **now)
        sums = now | {
            "records": ledger.size,
            "recognised": ledger.sum("recognised"),
            "spoken": ledger.sum(spoke & pl.col("handshake")),
        }
        carried = ("records", "connections", "answered", "bytes_sent", "bytes_received", "recognised", "spoken")
        so_far = {f"{name}_so_far": ledger.total(name, sums[name]) for name in carried}
        opening = {
            f"opening_{name}": ledger.opened_with(name, rows[name].to_numpy()) for name in ("start", "first_origin")
        }
        age = ledger.window - ledger.opened_with("first_window", ledger.window)
        earlier_window = ledger.earlier("window", ledger.window, -DAY)
        earlier_peak = ledger.earlier_peak("peak_kilobytes", now["bytes_sent"] >> 10) << 10
        doubled = np.frexp(now["bytes_sent"])[1] > np.frexp(np.maximum(earlier_peak, _LEAST_PEAK))[1]
        doublings = _in_a_row(ledger, doubled & (age >= _SETTLING))

    ends = contacts.select("host", "peer", "port", "transport", "outbound", "zone", "net")[ledger.lo]
    rows = rows.with_columns(
        *ends.get_columns(),
        pair_age_hours=age / HOUR,
        earlier_peak=earlier_peak,
        doublings=doublings,
        **so_far,
        **opening,
    )
    seconds = pl.max_horizontal(elapsed_seconds(), 1)
    asked = pl.when("outbound").then("packets_sent").otherwise("packets_received")
    # Between two protected hosts, the one that opens the connections is the one to name.
    named = rows.filter(pl.col("outbound") | (pl.col("zone") == OUTSIDE))
    in_window = named.with_columns(
        packets=asked,
        failed_share=1 - share("answered", "connections").clip(upper_bound=1),
        connection_rate=pl.col("connections") / seconds,
        packet_rate=asked / seconds,
        reply_ratio=share(pl.col("packets_sent") + pl.col("packets_received") - asked, asked),
        sent_over_usual=share("bytes_sent", "earlier_peak"),
        sent_share=share("bytes_sent", pl.col("bytes_sent") + pl.col("bytes_received")),
        wrong_protocol=port_in("recognised") & (pl.col("spoken_so_far") > 0) & (pl.col("recognised_so_far") == 0),
        failed_before=pl.col("connections_so_far") - pl.col("answered_so_far"),
    )
    in_episode = named.with_columns(
        span_records="records_so_far",
        daily_bytes_sent=pl.col("bytes_sent_so_far") / pl.max_horizontal(pl.col("pair_age_hours") / 24, 1),
        sent_share=share("bytes_sent_so_far", pl.col("bytes_sent_so_far") + pl.col("bytes_received_so_far")),
        start="opening_start",
        first_origin="opening_first_origin",
    )
    members = ledger.array("contact")
    windows = (
        rows.rename({"start": "at", "first_origin": "origin"})
        .select(*PLACE, *now, "pair_age_hours", *ends.columns)
        .with_columns(
            fresh=ledger.window - earlier_window > _FRESH_AFTER,
            first_today=ledger.window // DAY != earlier_window // DAY,
            failed=(now["connections"] > 0) & (now["answered"] == 0),
        )
    )
    subjects = [Subject("pair", "window", in_window, members), Subject("pair_history", "episode", in_episode, members)]
    return Pairs(subjects, contacts, windows, pl.Series(ledger.spread(np.arange(len(ledger)))))


def _in_a_row(ledger: Ledger, doubled: Array) -> Array:
    """How many doublings have followed each other with no long pause, up to each window."""
    count = ledger.total("doublings", doubled)
    has_paused = ledger.window - ledger.earlier_peak("last_doubling", ledger.window * doubled) > _LONGEST_STEP
    spent = (count - doubled) * has_paused
    return np.asarray(count - np.maximum(ledger.earlier_peak("spent_doublings", spent), spent))
