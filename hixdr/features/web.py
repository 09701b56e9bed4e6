"""Requests for pages that a web server does not have, or will not give."""

from collections.abc import Iterator

import polars as pl

from hixdr.features.addresses import HOME
from hixdr.features.contacts import AGENT, Batch
from hixdr.features.ids import joint_id
from hixdr.features.memory import Memory
from hixdr.features.subjects import PLACE, Subject, share, sliding

_REFUSALS = [400, 401, 403, 404, 405]


def measure_web(memory: Memory, batch: Batch) -> Iterator[Subject]:
    answered = batch.events["http.response.status_code"].is_not_null() & ~batch.events["hixdr.proxied"].fill_null(False)
    # Between two protected hosts, the server is the one to name.
    contacts = batch.contacts.filter(
        answered[batch.contacts["row"]], ~pl.col("outbound") | (pl.col("zone") != HOME) | (pl.col("side") == AGENT)
    )
    requests = batch.detailed(contacts, status="http.response.status_code", url="url.original", module="event.module")
    requests = requests.filter((pl.col("kind") == "http") | (pl.col("side") == AGENT))
    about = joint_id("host", "peer", "outbound")
    requests = requests.with_columns(
        about=about,
        key=joint_id(about, "module"),
        counts=pl.col("status").is_in(_REFUSALS),
        path=pl.col("url").str.extract(r"^([^?]*)"),
    )
    # A client that retries one dead link is no scanner.
    new_path = pl.col("counts") & pl.struct("key", "window", "counts", "path").is_first_distinct()
    yield from sliding(
        memory,
        "web",
        requests.select(*PLACE, "key", "about", "counts", new_path=new_path),
        {"refused_paths": "new_path", "refused": "counts", "served": ~pl.col("counts")},
        {"refused_share": share("refused", pl.col("refused") + pl.col("served"))},
    )
