"""A candidate judges what the models in force judge, and only its disagreements are kept."""

from functools import lru_cache

import polars as pl

from hixdr.detect.detector import load_networks
from hixdr.detect.severity import SEVERITIES
from hixdr.engine import Judged
from hixdr.errors import HixdrError
from hixdr.features.clock import QUARTER
from hixdr.store import samples, versions
from hixdr.store.database import Store
from hixdr.store.duties import Watcher

# The strongest tokens of each window, so that a large site does not pay for its hybrid network twice.
_PER_WINDOW = 256
_MOST_REPORTS = 10_000
_READ = SEVERITIES["medium"]


class Shadow(Watcher):
    def __init__(self) -> None:
        self._networks = lru_cache(1)(load_networks)

    def judged(self, store: Store, judged: Judged) -> None:
        candidate = versions.with_status(store, "shadow")
        if not candidate or not judged.judgement.verdicts:
            return
        number = candidate.number
        try:
            networks = self._networks(versions.folder_of(store, number))
        except HixdrError as error:
            # Detection does not stop for a model that has no say in it.
            versions.drop(store, number, str(error))
            return
        (last,) = store.db.execute("SELECT last_window FROM versions WHERE number = ?", [number]).fetchone()
        windows = judged.judgement.tokens.windows["window"]
        if (windows := windows.filter(windows > last)).is_empty():
            return
        rows = samples.tokens_of(judged).filter(pl.col("slot") > 0, pl.col("window") > last)
        rows = rows.filter(pl.int_range(pl.len()).over("window") < _PER_WINDOW)
        scenes, slots = judged.judgement.verdicts.seen(rows["token"].to_numpy()), rows["slot"].to_numpy()
        now, weights = judged.judgement.verdicts.tokens["log_odds"][rows["token"]].to_numpy(), networks.weights
        rows = rows.with_columns(
            by_current=pl.col("apart") + weights.networks_term(now) >= _READ,
            by_candidate=pl.col("apart") + weights.networks_term(networks.cascade.in_scenes(scenes, slots)) >= _READ,
        )
        rows = rows.filter(pl.col("by_current") | pl.col("by_candidate"))
        reports = rows.group_by("behaviour").agg(pl.any("by_current", "by_candidate"), pl.first("origin"))
        shadow = candidate.shadow
        if shadow.both + shadow.only_current + shadow.only_candidate < _MOST_REPORTS:
            store.db.executemany(
                "INSERT INTO shadow_reports VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET by_current = by_current OR ?3, by_candidate = by_candidate OR ?4",
                [
                    (number, samples.id_of(behaviour), *by, about)
                    for (behaviour, *by, _), about in zip(
                        reports.iter_rows(), samples.abouts(judged, reports["origin"]), strict=True
                    )
                ],
            )
        quarters = len(set(windows // QUARTER) - {last // QUARTER})
        update = "UPDATE versions SET windows = windows + ?, last_window = ? WHERE number = ?"
        store.db.execute(update, [quarters, windows.max(), number])
