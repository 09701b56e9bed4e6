"""What to call the things in a finding. Text is dear, so it is fetched only for rows on which a rule fired."""

import polars as pl

from hixdr.features.knowledge import registered_domain, timer_service
from hixdr.features.measure import Measurements

# The most that a packet takes which holds only headers, as an IPv6 SYN-ACK does.
_BARE_PACKET = 80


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
        outcome="event.outcome",
        status="http.response.status_code",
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
        proven=_proven(),
        allowed=pl.col("dropped").eq_missing(False) & (pl.col("kind") == "alert"),
    )


def _proven() -> pl.Expr:
    """Whether both ends took part, which nobody can do from an address that is not theirs.

    That the host sent something proves nothing: a forged datagram or SYN makes it answer whom the forger likes.
    """
    kind, outbound = pl.col("kind"), pl.col("outbound")
    # A blind ACK looks like a handshake in a log, but makes no server send data.
    served = pl.col("sent") > _BARE_PACKET * pl.col("packets_sent")
    spoke = outbound | pl.col("outcome").is_not_null() | pl.col("status").is_not_null()
    in_session = (pl.col("transport") == "tcp") & kind.is_in(["http", "tls", "ssh", "login", "rpc", "share"]) & spoke
    handshake = pl.coalesce("handshake", in_session)
    return (handshake & ((kind != "flow") | outbound | served)).fill_null(False)
