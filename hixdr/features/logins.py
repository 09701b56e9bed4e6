"""Failed logins between a host and a peer, and the successes that follow them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hixdr.features.addresses import HOME
from hixdr.features.clock import DAY
from hixdr.features.contacts import AGENT, Batch
from hixdr.features.groups import Ledger, history_of, in_order
from hixdr.features.ids import NO_ID, joint_id, text_ids
from hixdr.features.memory import Memory
from hixdr.features.subjects import PLACE, Subject, outline, share, sliding

_TRUSTED_FOR = 30 * DAY


def login_attempts(batch: Batch) -> pl.DataFrame:
    """Contacts that tell of a login, with their `failures` and whether they `succeeded`."""
    told = batch.events["event.outcome"].is_not_null()[batch.contacts["row"]]
    # Between two protected hosts, the one that is logged in to is the one to name.
    contacts = batch.contacts.filter(told, ~pl.col("outbound") | (pl.col("zone") != HOME) | (pl.col("side") == AGENT))
    logins = batch.detailed(
        contacts, outcome="event.outcome", attempts="hixdr.attempts", user="user.name", module="event.module"
    )
    succeeded, attempts = pl.col("outcome") == "success", pl.col("attempts").fill_null(1).clip(1, 100)
    # A client offers each of its keys before the right one, so the attempts of a good login are no failures.
    return logins.with_columns(succeeded=succeeded, failures=pl.when(succeeded).then(0).otherwise(attempts))


def measure_logins(memory: Memory, logins: pl.DataFrame) -> Iterator[Subject]:
    if logins.is_empty():
        return
    # Wire and host tell of the same attempts, so each counts for itself and the finding takes the stronger.
    logins = logins.with_columns(about=joint_id("host", "peer", "outbound"), user_id=text_ids(logins["user"]))
    logins = logins.with_columns(key=joint_id("about", "module"))
    accounts = logins.select("window", key=joint_id("key", "user_id", "succeeded"))
    new_account = history_of(memory, "accounts_tried", accounts, DAY)["opens"] & ~logins["succeeded"]
    rows = logins.with_columns(counts=~pl.col("succeeded"), new_account=new_account & (logins["user_id"] != NO_ID))
    yield from sliding(
        memory,
        "logins",
        rows.select(*PLACE, "key", "about", "counts", "failures", "succeeded", "new_account"),
        {"failed_logins": "failures", "good_logins": "succeeded", "accounts_tried": "new_account"},
        {"failed_login_share": share("failed_logins", pl.col("failed_logins") + pl.col("good_logins"))},
    )
    yield _successes(memory, logins)


def _successes(memory: Memory, logins: pl.DataFrame) -> Subject:
    # Without an address, only the account ties a success to the failures before it.
    account = pl.when(peer=NO_ID).then("user_id")
    logins = in_order(logins.with_columns(key=joint_id("key", account)), "at")
    with Ledger(memory, "login_streaks", logins, DAY) as ledger:
        succeeded = ledger.array("succeeded")
        failures = ledger.running("failures", "failures")
        streak = (failures - ledger.latest_before("settled", failures, succeeded)) * succeeded
        longest = ledger.max(streak)
        telling = ledger.max(np.where(streak == ledger.spread(longest), np.arange(len(streak)), 0))
    with Ledger(memory, "login_history", logins, _TRUSTED_FOR) as history:
        earlier = history.running("successes", succeeded)[telling] - 1

    at, origin = ledger.array("at")[telling], ledger.array("origin")[telling]
    rows = outline(
        ledger,
        about=ledger.first("about"),
        start=at,
        end=at,
        first_origin=origin,
        records=np.ones(len(ledger), np.int64),
        span_records=longest + 1,
        contact=ledger.array("contact")[telling],
        lo=np.maximum(telling - 3, ledger.lo),
        hi=telling + 1,
        failures_before=longest,
        earlier_logins=earlier,
    )
    return Subject("login_success", "window", rows.filter(ledger.max(succeeded)), ledger.array("contact"))
