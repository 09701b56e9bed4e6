"""What to call the things in a finding. Text is dear, so it is fetched only for rows on which a rule fired."""

import polars as pl

from hixdr.features.contacts import Batch
from hixdr.features.knowledge import registered_domain, timer_service
from hixdr.features.measure import Measurements

# The most that a packet takes outside a session, as a SYN-ACK does.
_BARE_IPV4, _BARE_IPV6 = 60, 80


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
        proven=_proven() | pl.lit(_connected(contacts, batch)),
        allowed=pl.col("dropped").eq_missing(False) & (pl.col("kind") == "alert"),
    )


def _proven() -> pl.Expr:
    """Whether both ends took part, which nobody can do from an address that is not theirs.

    That the host sent something proves nothing: a forged datagram or SYN makes it answer whom the forger likes.
    """
    kind, outbound = pl.col("kind"), pl.col("outbound")
    # A blind ACK looks like a handshake in a log, but makes no server send data.
    bare = pl.when(pl.col("peer_address").str.contains(":", literal=True)).then(_BARE_IPV6).otherwise(_BARE_IPV4)
    served = pl.col("sent") > bare * pl.col("packets_sent")
    spoke = outbound | pl.col("outcome").is_not_null() | pl.col("status").is_not_null()
    in_session = (kind.is_in(["http", "tls", "ssh", "login", "rpc", "share"]) & spoke) | (
        (kind == "flow") & served & (pl.col("received") > bare * pl.col("packets_received"))
    )
    handshake = pl.coalesce("handshake", (pl.col("transport") == "tcp") & in_session)
    return (handshake & ((kind != "flow") | outbound | served)).fill_null(False)


def _connected(contacts: pl.DataFrame, batch: Batch) -> pl.Series:
    """Whether the host got through to the same service in the same window. A server may turn most calls away."""
    pair, calls = ["window", "host", "peer", "port"], pl.col("outbound") & (pl.col("kind") == "flow")
    calls &= pl.col("transport") == "tcp"
    others = batch.contacts.filter(calls, pl.col("peer").is_in(contacts["peer"].implode())).select("row", *pair)
    through = batch.detailed(others, through="hixdr.handshake").filter("through").drop("row").unique()
    found = contacts.select(*pair, calls=calls).join(through, on=pair, how="left", maintain_order="left")
    return found["through"].fill_null(False) & found["calls"]
