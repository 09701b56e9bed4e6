"""A bounded sample of the site's behaviours: doubtful ones to ask about, and plain ones to hold an update steady."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from hixdr.detect.scenes import token_in
from hixdr.detect.tokens import Codes
from hixdr.features.clock import DAY
from hixdr.features.ids import joint_id
from hixdr.store.database import Store

if TYPE_CHECKING:
    from hixdr.engine import Judged

# In log-odds: from 3 in 100.
DOUBTFUL = -3.5
_KEPT, _PER_WINDOW = 2000, 50  # of each sort
_KEPT_FOR = 30 * DAY
_LONGEST_ABOUT = 400


@dataclass(frozen=True)
class Sample:
    id: str
    doubtful: bool
    window: int
    asset: int
    rule: str
    log_odds: float
    apart: float
    novel: bool
    about: str
    slot: int
    scene: Codes

    @property
    def token(self) -> Codes:
        return token_in(self.scene, self.slot)


def tokens_of(judged: "Judged") -> pl.DataFrame:
    """Those that the networks judged, strongest first. The tokens of one behaviour have the same `behaviour`."""
    judgement = judged.judgement
    assert judgement.verdicts
    rows = judgement.tokens.places.hstack(judgement.verdicts.tokens.select("novel", "slot")).with_row_index("token")
    rows = rows.with_columns(log_odds=judgement.log_odds, apart=judgement.apart, type=judgement.tokens.codes[:, 0])
    rows = rows.filter(pl.col("apart").is_finite()).with_columns(behaviour=joint_id("about", "type") % (1 << 40))
    return rows.sort("log_odds", descending=True, maintain_order=True)


def id_of(behaviour: int) -> str:
    return f"q{behaviour:010x}"


def abouts(judged: "Judged", origins: pl.Series) -> list[str]:
    """Who and what each of these records names."""
    port = pl.format(" port {}", "destination.port")
    ends = pl.concat_str("source.ip", pl.format(" to {}", "destination.ip"), port, ignore_nulls=True)
    name = pl.coalesce("dns.question.name", "destination.domain")
    parts = (pl.coalesce("host.ip", "host.name"), ends.replace("", None), name, pl.format('"{}"', "rule.name"))
    about = pl.concat_str(*parts, separator=", ", ignore_nulls=True).str.head(_LONGEST_ABOUT)
    wanted = judged.events.lazy().filter(pl.col("hixdr.origin").is_in(origins.implode()))
    found = dict(wanted.select("hixdr.origin", about).collect().iter_rows())
    return [found[origin] for origin in origins]


def note(store: Store, judged: "Judged") -> None:
    """Inside a transaction. Each behaviour is kept at its strongest, so to meet it again changes nothing."""
    assert judged.judgement.verdicts
    rows = tokens_of(judged).unique("behaviour", keep="first", maintain_order=True)
    rows = rows.with_columns(doubtful=(pl.col("log_odds") >= DOUBTFUL) | pl.col("novel"))
    # The same plain behaviours win the lot in every window, so they are not stored over and over.
    lot = pl.when("doubtful").then(pl.int_range(pl.len())).otherwise("behaviour")
    rows = rows.filter(pl.col("doubtful") | (pl.col("slot") > 0)).with_columns(lot=lot)
    rows = rows.filter(pl.col("lot").rank("ordinal").over("window", "doubtful") <= _PER_WINDOW)
    rows = rows.filter(pl.col("window").rank("ordinal", descending=True).over("doubtful") <= _KEPT)
    if rows.is_empty():
        return
    tokens = rows["token"].to_numpy()
    rows = rows.select(
        pl.Series("id", list(map(id_of, rows["behaviour"]))),
        *("doubtful", "window", "host"),
        pl.Series("rule", judged.judgement.rules[tokens].tolist()),
        *("log_odds", "apart", "novel"),
        pl.Series("about", abouts(judged, rows["origin"])),
        "slot",
        pl.Series("scene", [scene.tobytes() for scene in judged.judgement.verdicts.seen(tokens)]),
    )
    store.db.executemany(
        "INSERT OR REPLACE INTO samples SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11"
        " WHERE NOT EXISTS (SELECT 1 FROM samples WHERE id = ?1 AND log_odds >= ?6)",
        rows.iter_rows(),
    )
    oldest = "SELECT rowid FROM samples WHERE doubtful = ? ORDER BY window DESC LIMIT -1 OFFSET ?"
    store.db.executemany(f"DELETE FROM samples WHERE rowid IN ({oldest})", [(0, _KEPT), (1, _KEPT)])
    store.db.execute("DELETE FROM samples WHERE window < ?", [rows.select(pl.min("window")).item() - _KEPT_FOR])


def select(store: Store, where: str, values: Sequence[object] = ()) -> list[Sample]:
    rows = store.db.execute(f"SELECT * FROM samples WHERE {where}", values)
    return [Sample(**{**dict(row), "scene": np.frombuffer(row["scene"], np.uint8)}) for row in rows]
