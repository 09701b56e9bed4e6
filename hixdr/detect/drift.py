"""Tell when a site's traffic is unlike any that it has had.

Each quarter hour is a histogram of every event feature, and of the hosts' scores. Each is compared with the most
similar quarter hour of the last eight days, so a night is measured against nights and no clock is needed. No host gives
more than a few records, since what one machine does is a matter for the detectors.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hixdr.detect.fusion import Judgement
from hixdr.features.clock import QUARTER
from hixdr.features.event import CATEGORIES, NUMBERS
from hixdr.features.measure import Measurements
from hixdr.features.memory import Array

FEATURES = (*NUMBERS, *CATEGORIES, "score")
BINS = 32
LEAST_RECORDS = 50
_PER_HOST = 32
# In log-odds. Few bins, since all of a host's records fall into one.
_SCORE_EDGES = (-4.0, -2.0, 0.0)

_WORDS = {
    "duration": "the length of connections",
    "bytes_asked": "bytes sent",
    "bytes_replied": "bytes received",
    "packets_asked": "packets sent",
    "packets_replied": "packets received",
    "packet_size_asked": "the size of packets sent",
    "packet_size_replied": "the size of packets received",
    "name_length": "the length of names",
    "name_digits": "digits in names",
    "url_length": "the length of URLs",
    "failed": "failures",
    "from_outside": "traffic from outside",
    "to_outside": "traffic to outside",
    "level": "the level of alerts",
    "new_pair": "new peers",
    "new_port": "new ports",
    "family": "the mix of records",
    "transport": "the mix of transports",
    "port_class": "the mix of ports",
    "score": "the hosts' scores",
}


@dataclass(frozen=True)
class Quarter:
    number: int
    # By feature and bin: how many of the sampled records.
    counts: Array
    # The share of them that the busiest host gave.
    largest: float


@dataclass(frozen=True)
class Shift:
    feature: str
    # The Kolmogorov-Smirnov and the Jensen-Shannon distance, from 0 to 1.
    ks: float
    js: float
    rose: bool

    @property
    def text(self) -> str:
        way = "" if self.feature in CATEGORIES else " up" if self.rose else " down"
        return f"{_WORDS[self.feature]}{way} (KS {self.ks:.2f}, JS {self.js:.2f})"


def quarters_of(measured: Measurements, judgement: Judgement) -> list[Quarter]:
    """Those with enough records. Of a crowded one, the first slice."""
    hosts = measured.hosts.rows.select("window", "exists", "lo", host="about", size=pl.col("hi") - pl.col("lo"))
    scores = judgement.tokens.places.select("host", "window", score=pl.Series(judgement.log_odds))
    hosts = hosts.join(scores.group_by("host", "window").max(), on=["host", "window"], how="left")
    hosts = hosts.filter("exists", pl.col("window") % QUARTER == 0).with_columns(
        taken=pl.col("size").clip(0, _PER_HOST)
    )
    hosts = hosts.filter(pl.sum("taken").over("window") >= LEAST_RECORDS).sort("window")
    lo, size, taken = (hosts[name].to_numpy().astype(int) for name in ("lo", "size", "taken"))
    owner = np.repeat(np.arange(len(taken)), taken)
    # By the golden ratio, since an even stride would meet the same step of a repeating exchange each time.
    turn = np.arange(len(owner)) - (taken.cumsum() - taken)[owner]
    place = (turn + turn * 0.618034 % 1) * (size / taken)[owner]
    rows = measured.batch.contacts["row"].to_numpy()[measured.hosts.members[lo[owner] + place.astype(int)]]
    events = measured.events
    score = np.digitize(hosts["score"].fill_null(-np.inf).to_numpy(), _SCORE_EDGES).astype(np.int32)[owner, None]
    bins = np.hstack([(events.numbers[rows] * (BINS - 1) + 0.5).astype(np.int32), events.categories[rows], score])
    bins += np.arange(len(FEATURES), dtype=np.int32) * BINS
    sizes = hosts.group_by("window", maintain_order=True).agg(total=pl.sum("taken"), most=pl.max("taken"))
    parts = np.split(bins, sizes["total"].cum_sum().to_list())
    counts = (np.bincount(own.ravel(), minlength=len(FEATURES) * BINS).reshape(-1, BINS) for own in parts)
    return [
        Quarter(window // QUARTER, own, most / total)
        for (window, total, most), own in zip(sizes.iter_rows(), counts, strict=False)
    ]


def cumulative(counts: Array) -> Array:
    totals = counts.cumsum(axis=-1, dtype=np.float32)
    return np.asarray(totals / totals[..., -1:])


def shifts(quarter: Quarter, earlier: Array, threshold: float) -> list[Shift]:
    """The features that have moved, furthest first. `earlier` are the `cumulative` counts of other quarter hours."""
    own = cumulative(quarter.counts)
    gaps = np.abs(earlier - own).max(axis=2)
    nearest = earlier[gaps.argmin(axis=0), np.arange(len(FEATURES))]
    pair = np.diff([own, nearest], prepend=0).clip(1e-9)
    divergence = (pair * np.log2(pair / pair.mean(axis=0))).sum(axis=(0, 2)) / 2
    ks, js = gaps.min(axis=0), np.sqrt(divergence.clip(0))
    # One host can move a histogram by as much as its share of it.
    moved = np.flatnonzero((ks + js) / 2 >= threshold + quarter.largest)
    found = [Shift(FEATURES[n], float(ks[n]), float(js[n]), bool(own[n].sum() < nearest[n].sum())) for n in moved]
    return sorted(found, key=lambda shift: -shift.ks - shift.js)
