"""Decide which findings are one story.

Each finding holds a few tokens for a stretch of time, and findings that hold the same token at the same time are
joined. A finding only ever gains tokens and time, so incidents merge and never split. A weak finding holds few: the
unrelated noise of a busy host stays out of its incident.
"""

import numpy as np
import polars as pl

from hixdr.detect.severity import SEVERITIES
from hixdr.features.clock import MICROS
from hixdr.features.ids import joint_id, text_ids
from hixdr.features.memory import Array

_MINUTE = 60 * MICROS
_HOUR = 60 * _MINUTE
_FIRST_MONDAY, _WEEK = 4 * 24 * _HOUR, 7 * 24 * _HOUR
_ENDS, _MACHINE, _TARGET, _OUTSIDER, _SIGNATURE = range(5)

# Each of the strongest further kinds of finding adds half of its height above "low", up to a limit.
_CORROBORATORS = 3
_CORROBORATION_SHARE, _MOST_CORROBORATION = 0.5, 1.5

INTERNET = "internet"


def correlate(findings: pl.DataFrame) -> pl.DataFrame:
    """The findings, strongest first, with these columns:

    - `incident`: the same number for the findings of one incident
    - `folded`: why weak, unrelated findings share one, if they do
    - `adds`: the finding's part of its incident's log-odds
    """
    findings = findings.sort("log_odds", "span_records", "start", "key", descending=[True, True, False, False])
    weak = pl.col("log_odds") < SEVERITIES["medium"]
    findings = findings.with_columns(incident=_components(len(findings), _links(findings, weak)))

    # What never stops, or says nothing alone, is one incident a week for the site, not one for each peer or host.
    peerless = pl.col("peer_address").is_null() & pl.col("domain").is_null() & ~pl.col("joins_host")
    fold = pl.when(weak & pl.col("from_internet")).then(pl.lit(INTERNET)).when(weak & peerless).then("kind")
    findings = findings.with_columns(folded=fold)
    alike = (pl.col("folded").null_count() == 0).over("incident")
    findings = findings.with_columns(folded=pl.when(alike).then(pl.col("folded").first().over("incident")))
    folded, week = pl.col("folded").is_not_null(), (pl.col("start") - _FIRST_MONDAY).min().over("incident") // _WEEK
    findings = findings.with_columns(week=week)
    findings = findings.with_columns(
        incident=pl.when(folded).then(pl.col("incident").first().over("folded", "week")).otherwise("incident")
    )

    # Two rules on the same records, or one rule twice, are no second opinion.
    findings = findings.with_columns(voice=joint_id("incident", "topic").is_first_distinct())
    voice = pl.col("voice") & pl.struct("incident", "voice", "kind").is_first_distinct()
    findings = findings.with_columns(rank=pl.when(voice).then(voice.cum_sum()))
    findings = findings.with_columns(rank=pl.col("rank").rank("ordinal").over("incident"))
    support = ((pl.col("log_odds") - SEVERITIES["low"]) * _CORROBORATION_SHARE).clip(0, _MOST_CORROBORATION)
    adds = pl.when(rank=1).then("log_odds").when(pl.col("rank") <= 1 + _CORROBORATORS, ~folded).then(support)
    return findings.with_columns(adds=adds.otherwise(0.0)).drop("voice", "rank", "week")


def _links(findings: pl.DataFrame, weak: pl.Expr) -> pl.DataFrame:
    rows = findings.with_columns(
        finding=pl.int_range(pl.len()),
        other_end=text_ids(findings.select(pl.coalesce("peer_address", "domain")).to_series()),
        signature=text_ids(findings["sensor_rule"]),
    )
    has_peer = pl.col("peer_address").is_not_null() | pl.col("domain").is_not_null()
    telling_peer = has_peer & ~(pl.col("via_hub") & pl.col("peer_address").is_not_null())
    sequel = pl.col("joins_host") & ~pl.col("from_internet")
    machine_until = pl.col("end") + pl.when(weak).then(15 * _MINUTE).otherwise(3 * _HOUR)
    moves = sequel & pl.col("outbound") & pl.col("sensor_rule").is_null()
    other_end = pl.when("peer_inside").then("peer_asset").otherwise("other_end")
    between, outbound = telling_peer & pl.col("peer_inside"), pl.col("outbound")
    on_host, on_peer = ~weak | sequel, (~weak | moves) & between
    tokens = [
        # The same two ends, whichever is the host.
        (has_peer, joint_id(_ENDS, pl.col("asset") + other_end), pl.col("end") + 24 * _HOUR),
        # The same machine, as the host or as the one that an attack moves from.
        (on_host & ~(between & ~outbound), joint_id(_MACHINE, "asset"), machine_until),
        (on_peer & ~outbound, joint_id(_MACHINE, "peer_asset"), machine_until),
        # The machine that an attack moves to, and what begins there afterwards. What was there before is no sequel.
        (on_host, joint_id(_TARGET, "asset"), pl.when(between & ~outbound).then(machine_until).otherwise("start")),
        (on_peer, joint_id(_TARGET, "peer_asset"), pl.when(outbound).then(machine_until).otherwise("start")),
        # The same outside peer on several hosts.
        (
            telling_peer & ~pl.col("peer_inside") & ~(weak & sequel),
            joint_id(_OUTSIDER, "other_end"),
            pl.col("end") + 24 * _HOUR,
        ),
        # The same alert setting in on several hosts at once.
        (
            (pl.col("signature") != 0) & (~weak | sequel),
            joint_id(_SIGNATURE, "signature"),
            pl.col("start") + 5 * _MINUTE,
        ),
    ]
    held = pl.concat(
        rows.filter(holds).select("finding", "start", token=token, until=until) for holds, token, until in tokens
    ).sort("token", "start", "finding")
    overlaps = pl.col("start") <= pl.col("until").cum_max().shift().over("token")
    return held.with_columns(earlier=pl.col("finding").shift()).filter(overlaps).select("finding", "earlier")


def _components(count: int, links: pl.DataFrame) -> Array:
    """For each finding, the lowest-numbered one that it is linked to, however indirectly."""
    root = np.arange(count)
    left, right = links["finding"].to_numpy(), links["earlier"].to_numpy()
    while (root[left] != root[right]).any():
        np.minimum.at(root, np.maximum(root[left], root[right]), np.minimum(root[left], root[right]))
        while (root[root] != root).any():
            root = root[root]
    return root
