"""Each event as numbers from 0 to 1 and a few categories: what the autoencoder reads. No identity goes in."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.features.addresses import HOME, OUTSIDE
from hixdr.features.baseline import Baseline, port_item
from hixdr.features.contacts import Batch
from hixdr.features.knowledge import port_in, timer_service
from hixdr.features.memory import Memory
from hixdr.features.pairs import Pairs

# What an attacker can nudge by padding, waiting or renaming comes first; the rest is fixed by what happened.
PLIABLE = (
    *("duration", "bytes_asked", "bytes_replied", "packets_asked", "packets_replied"),
    *("packet_size_asked", "packet_size_replied", "name_length", "name_digits", "url_length"),
)
NUMBERS = (*PLIABLE, "failed", "from_outside", "to_outside", "level", "new_pair", "new_port")
FAMILIES = ("flow", "dns", "web", "alert", "other")
CATEGORIES = {"family": len(FAMILIES), "transport": 4, "port_class": 7}

_FAMILY_OF = {"flow": 0, "dns": 1, "http": 2, "tls": 2, "alert": 3, "host": 3}


@dataclass(frozen=True)
class EventFeatures:
    numbers: NDArray[np.float32]
    categories: NDArray[np.int32]

    @property
    def families(self) -> NDArray[np.int32]:
        return self.categories[:, 0]


def measure_events(memory: Memory, batch: Batch, pairs: Pairs, baseline: Baseline) -> EventFeatures:
    def scaled(value: pl.Expr, most: float) -> pl.Expr:
        return ((value.cast(pl.Float32) + 1).log() / float(np.log1p(most))).clip(0, 1)

    name = pl.coalesce("dns.question.name", "destination.domain")
    refused = (pl.col("http.response.status_code") >= 400) | (pl.col("dns.response_code") != "NOERROR")
    texts = batch.events.select(
        name_length=scaled(name.str.len_bytes(), 253),
        name_digits=name.str.count_matches("[0-9]") / name.str.len_bytes().clip(1),
        url_length=scaled(pl.col("url.original").str.len_bytes(), 4096),
        level=pl.col("hixdr.level") / 15,
        refused=(refused | (pl.col("event.outcome") == "failure")).fill_null(False),
    )

    ports = pairs.windows.select("window", "port", "transport").with_columns(key=port_item())
    distinct = ports.unique(["window", "key"])
    distinct = distinct.select("window", "key", new_port=baseline.hosts(distinct, port_item()) == 0)
    novelty = ports.join(distinct, on=["window", "key"], maintain_order="left").select(
        "new_port", new_pair=pairs.windows["pair_age_hours"] < 1
    )
    # A connection between two protected hosts is new if it is so to either.
    novelty = memory.of_site(novelty[pairs.window_of].with_columns(pairs.contacts["row"]))
    usual = {}
    for column in novelty.drop("row"):
        usual[column.name] = np.zeros(len(batch.events), bool)
        usual[column.name][novelty["row"].filter(column).to_numpy()] = True

    def packet_size(side: str) -> pl.Expr:
        return (pl.col(f"{side}_bytes") / pl.col(f"{side}_packets").clip(1) / 1500).clip(0, 1)

    port = pl.col("port")
    features = batch.records.hstack(texts).select(
        *("name_length", "name_digits", "url_length", "level", "transport"),
        duration=scaled((pl.col("end") - pl.col("at")) / 1e6, 86_400),
        bytes_asked=scaled(pl.col("source_bytes"), 1e10),
        bytes_replied=scaled(pl.col("destination_bytes"), 1e10),
        packets_asked=scaled(pl.col("source_packets"), 1e7),
        packets_replied=scaled(pl.col("destination_packets"), 1e7),
        packet_size_asked=packet_size("source"),
        packet_size_replied=packet_size("destination"),
        failed=pl.col("refused") | pl.col("opened") & ~pl.col("answered"),
        from_outside=(pl.col("source_zone") == OUTSIDE) & (pl.col("destination_zone") == HOME),
        to_outside=pl.col("destination_zone") == OUTSIDE,
        family=pl.col("kind").replace_strict(_FAMILY_OF, default=FAMILIES.index("other"), return_dtype=pl.Int32),
        port_class=pl.when(port < 0)
        .then(0)
        .when(port_in("web"))
        .then(1)
        .when(timer_service())
        .then(2)
        .when(port_in("admin"))
        .then(3)
        .when(port_in("usual", "alternate_web"))
        .then(4)
        .otherwise(5 + (port >= 1024)),
        **usual,
    )
    return EventFeatures(
        features.select(pl.col(NUMBERS).cast(pl.Float32).fill_null(0)).to_numpy(order="c"),
        features.select(pl.col(list(CATEGORIES)).to_physical().cast(pl.Int32)).to_numpy(order="c"),
    )
