"""The rhythm with which a host calls one peer, or one site by name.

Regularity is the mean ratio of each gap to the gap before it: 1 on a timer, about 0.7 with 50% jitter, 0.39 at
random. It needs one sum per pair, and a night of sleep spoils only two ratios.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hixdr.features.addresses import HOME, LITERAL, OUTSIDE
from hixdr.features.clock import MICROS, QUARTER, QUARTER_MICROS
from hixdr.features.contacts import Batch
from hixdr.features.groups import Ledger, in_order
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.knowledge import matches
from hixdr.features.memory import Array, Memory
from hixdr.features.pairs import PAIR_IDLE, Pairs
from hixdr.features.subjects import Subject, elapsed_seconds, outline, share

_TICKS_PER_SECOND = 100
# Records this close together are one call: at the first scale a connection and its TLS or HTTP record, at the second
# a check-in and the requests or retries that follow it.
_BURST_SECONDS = {"fine": 0.7, "coarse": 12}
_STEADY_RATIO = 0.6
# Ordinary software checks in every 5, 15 or 60 minutes, to the second.
_LEAST_ROUND_MINUTES, _ROUND_SLACK = 4, 2 * _TICKS_PER_SECOND
_FIXED_POINT = 1000


def measure_calls(memory: Memory, batch: Batch, pairs: Pairs) -> Iterator[Subject]:
    to_machine = (pl.col("zone") == OUTSIDE) | (pl.col("zone") == HOME) & (pl.col("transport") == "tcp")
    asks = pl.col("opened") | (pl.col("transport") != "icmp")
    contacts = pairs.contacts.filter("outbound", to_machine, asks).select(
        *("key", "window", "at", "end", "origin", "contact", "row", "host", "peer", "source_port"),
        *("opened", "answered", "zone"),
        size=pl.col("sent") + pl.col("received"),
        pair="key",
    )
    marks = batch.events.select(
        proxied=pl.col("hixdr.proxied").fill_null(False),
        bare=pl.col("destination.domain").str.contains(LITERAL).fill_null(False),
        updater=matches("user_agent.original", "updater_agents"),
        referred=pl.col("http.request.referrer").is_not_null(),
        named=pl.col("destination.domain").is_not_null() & (pl.col("hixdr.kind") != "flow"),
    )
    contacts = contacts.with_columns(marks[contacts["row"]])
    if contacts.is_empty():
        return
    # An outside peer cannot hide the calls to it by posing as a proxy.
    contacts = contacts.with_columns(proxied=pl.col("proxied") & (pl.col("zone") == HOME))
    by_address, to_proxy = _calls(memory, "calls", contacts, by_name=False)
    yield by_address

    # A site keeps its name behind a proxy, on an address shared with others, and on addresses that change.
    # What passes through a proxy's tunnel repeats the request that opened it.
    named = contacts.filter("named", pl.col("proxied") | ~pl.col("bare") & ~pl.lit(to_proxy)).sort("contact")
    if len(named):
        names = text_ids(batch.events["destination.domain"][named["row"]])
        named = in_order(named.with_columns(key=joint_id("host", pl.lit(names))), "at")
        yield _calls(memory, "calls_by_name", named, by_name=True)[0]


def _calls(memory: Memory, table: str, contacts: pl.DataFrame, by_name: bool) -> tuple[Subject, pl.Series]:
    """The subject, and for each contact whether its peer has been used as a proxy."""
    with Ledger(memory, table, contacts, PAIR_IDLE) as ledger:
        # From 1, since 0 stands for no earlier record.
        # A record from the future would make all later ones look old, so none is taken as later than its window.
        at = pl.min_horizontal("at", (pl.col("window") // QUARTER + 1) * QUARTER_MICROS)
        ticks = ledger.array(at // (MICROS // _TICKS_PER_SECOND) + 1)
        # A record older than the latest is a second log's view of a call that was already counted.
        latest = ledger.peak_before("latest", ticks)
        pause = np.where(latest > 0, ticks - latest, np.iinfo(np.int64).max)
        rhythms = {
            f"{scale}_{name}": total
            for scale, seconds in _BURST_SECONDS.items()
            for name, total in _rhythm(ledger, scale, ticks, pause, int(seconds * _TICKS_PER_SECOND)).items()
        }

        opened, size, port = ledger.array("opened"), ledger.array("size"), ledger.array("source_port")
        earlier_size = ledger.latest_before("size", size, opened)
        flags: dict[str, Array | str] = {
            "same_size": opened & (np.abs(size - earlier_size) <= size // 10),
            "same_port": opened & (port == ledger.latest_before("port", port, opened)),
            **{name: name for name in ("opened", "answered", "proxied", "bare", "updater", "referred", "named")},
        }
        totals = {name: ledger.total(name, ledger.sum(values)) for name, values in flags.items()}
        peers = ledger.last("peer")
        moved = ledger.total("moved", peers != ledger.opened_with("first_peer", peers)) > 0
        rows = outline(
            ledger,
            about=np.where(moved | by_name & (totals["proxied"] > 0), ledger.key, ledger.last("pair")),
            start=ledger.opened_with("start", ledger.first("at")),
            first_origin=ledger.opened_with("first_origin", ledger.first("origin")),
            span_records=ledger.total("records", ledger.size),
            total_bytes=ledger.total("bytes", ledger.sum(size)),
            **rhythms,
            **totals,
        )

    def regularity(scale: str) -> pl.Expr:
        return share(f"{scale}_ratios", pl.col(f"{scale}_calls") - 2) / _FIXED_POINT

    # Few calls look regular by chance, so the coarse scale must have enough of them to win.
    coarse = (regularity("coarse") > regularity("fine") + 0.03) & (pl.col("coarse_calls") >= 10)

    def chosen(name: str) -> pl.Expr:
        return pl.when(coarse).then(f"coarse_{name}").otherwise(f"fine_{name}")

    period = (share(chosen("log_gaps"), chosen("steady")) / _FIXED_POINT).exp() / _TICKS_PER_SECOND
    rows = rows.filter(pl.col("fine_calls") > 2).with_columns(
        calls=chosen("calls"),
        span_seconds=elapsed_seconds(),
        period_seconds=period,
        interval_regularity=pl.when(coarse).then(regularity("coarse")).otherwise(regularity("fine")),
    )
    rows = rows.with_columns(
        daily_calls=pl.col("calls") / pl.max_horizontal(pl.col("span_seconds") / 86_400, 1),
        round_period=share(chosen("round_gaps"), chosen("calls") - 1),
        failed_share=1 - share("answered", "opened").clip(upper_bound=1),
        size_regularity=share("same_size", pl.col("opened") - 1).clip(upper_bound=1),
        port_reuse=share("same_port", "opened"),
        bytes_per_call=pl.when(pl.col("opened") > 0).then(pl.col("total_bytes") / pl.col("calls")),
        bare_address=share("bare", "named"),
        updater=share("updater", "named"),
        browser_share=share("referred", "named"),
        to_proxy=(pl.col("proxied") > 0) & (not by_name),
        through_proxy=(pl.col("proxied") > 0) & by_name,
    )
    to_proxy = pl.Series(ledger.spread(totals["proxied"] > 0))
    return Subject("calls", "episode", rows.drop(*rhythms), ledger.array("contact")), to_proxy


def _rhythm(ledger: Ledger, scale: str, ticks: Array, pause: Array, burst: int) -> dict[str, Array]:
    is_call = pause > burst
    last_call = ledger.latest_before(f"{scale}_last_call", ticks, is_call)
    has_gap = is_call & (last_call > 0)
    # No gap can be shorter than a burst, which would make random calls look alike. Only the rest of it is compared.
    gap = np.where(has_gap, ticks - last_call - burst, 0)
    last_gap = ledger.latest_before(f"{scale}_last_gap", gap, has_gap)
    ratio = np.minimum(gap, last_gap) * _FIXED_POINT // np.maximum(np.maximum(gap, last_gap), 1)
    steady = ratio > _STEADY_RATIO * _FIXED_POINT
    log_gap = (np.log(gap + burst) * _FIXED_POINT).astype(np.int64) * steady
    minute = 60 * _TICKS_PER_SECOND
    round_gap = (gap + burst > _LEAST_ROUND_MINUTES * minute) & (
        (gap + burst + _ROUND_SLACK) % minute < 2 * _ROUND_SLACK
    )
    sums = {"calls": is_call, "ratios": ratio, "steady": steady, "log_gaps": log_gap, "round_gaps": round_gap}
    return {name: ledger.total(f"{scale}_{name}", ledger.sum(values)) for name, values in sums.items()}
