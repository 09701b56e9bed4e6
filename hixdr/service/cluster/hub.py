"""On the scanning machine: feed the shards, merge what is site-wide for them, and join their results."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import cast

import polars as pl

from hixdr.adapters.parsed import stack
from hixdr.engine import Scored
from hixdr.parallel import ahead
from hixdr.schema import EVENT
from hixdr.service.cluster.shard import Message, Share, packed

# Gives all shards one answer, and waits for the next message of each.
Turn = Callable[[bytes | None], Sequence[Message]]


def conduct(turn: Turn, batches: Iterator[pl.DataFrame]) -> Iterator[Scored]:
    """What `replay` gives on one machine."""

    def prepare(_: None) -> tuple[pl.DataFrame, bytes] | None:
        return None if (events := next(batches, None)) is None else (events, packed(stack([events])))

    unjudged, answer = pl.DataFrame(schema=EVENT), None
    # The next batch is merged and packed while the shards work.
    with ThreadPoolExecutor(1) as pool:
        prepared = ahead(map(pool.submit, repeat(prepare), repeat(None)), 1)
        while True:
            messages, answer = turn(answer), None
            match messages[0]:
                case pl.DataFrame():
                    # A shard that lacks a table sends no columns for it.
                    answer = packed(pl.concat(cast(list[pl.DataFrame], messages), how="diagonal"))
                case Share(scores=pl.Series() as scores):
                    yield _joined(cast(list[Share], messages), unjudged.head(len(scores)).with_columns(scores))
                    unjudged = unjudged.slice(len(scores))
                case "events":
                    if batch := next(prepared).result():
                        unjudged, answer = pl.concat([unjudged, batch[0]]), batch[1]
                case _:
                    return


def _joined(shares: Sequence[Share], events: pl.DataFrame) -> Scored:
    found = [share.findings for share in shares if share.findings is not None]
    findings = pl.concat(found).sort("key", "opened") if found else None
    return Scored(findings, events, pl.concat(share.hosts for share in shares))
