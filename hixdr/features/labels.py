"""What to call the things in a finding. Text is dear, so it is fetched only for rows on which a rule fired."""

import polars as pl

from hixdr.features.knowledge import registered_domain, timer_service
from hixdr.features.measure import Measurements


def labels_of(rows: pl.DataFrame, measured: Measurements) -> pl.DataFrame:
    """One row for each of `rows`, which have a `contact` and `through_proxy`."""
    batch = measured.batch
    contacts = batch.detailed(
        batch.labelled(batch.contacts[rows["contact"]]),
        asked="dns.question.name",
        proxied="hixdr.proxied",
        sensor_rule="rule.id",
        signature="rule.name",
        techniques="threat.technique.id",
        user="user.name",
        handshake="hixdr.handshake",
        dropped="hixdr.dropped",
    )
    behind_proxy = pl.lit(rows["through_proxy"])
    return contacts.select(
        *("host_address", "sensor_rule", "signature", "techniques", "user"),
        # Everybody's traffic passes these, so sharing one links nothing.
        via_hub=(pl.col("port") == 53) | timer_service() | pl.col("proxied").fill_null(False),
        host_name=measured.directory.host_names(contacts),
        peer_address=pl.when(~behind_proxy).then("peer_address"),
        proxy=pl.when(behind_proxy).then("peer_address"),
        port=pl.when(pl.col("port") >= 0, ~behind_proxy).then("port"),
        transport=pl.col("transport").cast(pl.String),
        asked_domain=registered_domain(pl.col("asked")),
        # Nobody can complete a handshake, or a login, from an address that is not theirs.
        proven=pl.col("handshake").fill_null(False) | pl.col("kind").is_in(["ssh", "tls"]) | pl.col("outbound"),
        allowed=pl.col("dropped").eq_missing(False) & (pl.col("kind") == "alert"),
    )
