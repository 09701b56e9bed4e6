"""How widely a host reaches out, or is reached for: many peers on one port, many ports on one peer, or both."""

from collections.abc import Iterator

import polars as pl

from hixdr.features.addresses import HOME, OUTSIDE
from hixdr.features.ids import joint_id
from hixdr.features.knowledge import port_in, port_oddness
from hixdr.features.memory import Memory
from hixdr.features.pairs import Pairs
from hixdr.features.subjects import PLACE, Subject, share, sliding


def measure_reach(memory: Memory, pairs: Pairs) -> Iterator[Subject]:
    fresh = pairs.windows.filter("fresh").sort("contact")
    outbound, failed = pl.col("outbound"), pl.col("failed")
    inside, outside = pl.col("zone") == HOME, pl.col("zone") == OUTSIDE

    sweeps = fresh.filter(outbound).select(
        *PLACE,
        "failed",
        inside=inside,
        key=joint_id("host", "port", "transport"),
        counts=failed | inside & port_in("admin") | port_in("mail"),
    )
    yield from sliding(
        memory,
        "sweep",
        sweeps,
        {"peers": pl.col("key").is_not_null(), "failed_peers": "failed", "inside_peers": "inside"},
        {"failed_share": share("failed_peers", "peers")},
    )

    # Between two protected hosts, the one that knocks is the one to name.
    knocks = fresh.filter(failed, outbound | outside, pl.col("port") >= 0).select(
        *PLACE, tcp=pl.col("transport") == "tcp", key=joint_id("host", "peer", "outbound"), counts=True
    )
    yield from sliding(memory, "ports", knocks, {"closed_ports": "counts", "tcp_ports": "tcp"}, {})

    probes = fresh.filter(failed, ~outbound, outside).filter(joint_id("host", "window", "peer").is_first_distinct())
    probes = probes.select(*PLACE, key="host", counts=True)
    yield from sliding(memory, "probes", probes, {"probes": "counts"}, {}, spans=("hour",))

    # Clients of ordinary services share a few ports. In a swarm each peer has a port of its own.
    swarm = fresh.filter(outbound, outside, pl.col("port") >= 1024, port_oddness() == 1)
    swarm = swarm.filter(
        joint_id("host", "window", "port").is_first_distinct(), joint_id("host", "window", "net").is_first_distinct()
    )
    yield from sliding(
        memory, "swarm", swarm.select(*PLACE, key="host", counts=True), {"swarm_peers": "counts"}, derived={}
    )
