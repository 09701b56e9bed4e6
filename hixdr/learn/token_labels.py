"""Label each token by the record that stands for it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hixdr.detect.scenes import Tokens
from hixdr.detect.tokens import TYPES
from hixdr.features.ids import joint_id
from hixdr.learn.scenario import Scenario

# An infected machine still runs its ordinary programs, so a label without a peer does not tell these apart.
_NEED_PEER = ["calls", "pair", "pair_history", "subdomains"]


def joined(parts: Sequence[Tokens]) -> Tokens:
    """Those of successive batches as one."""
    windows = pl.concat(part.windows for part in parts)
    order = windows.select(pl.arg_sort_by("key", "window")).to_series().to_numpy()
    codes, host_codes = np.vstack([p.codes for p in parts]), np.vstack([p.host_codes for p in parts])
    return Tokens(codes, pl.concat(part.places for part in parts), windows[order], host_codes[order])


def labelled(tokens: Tokens, scenario: Scenario) -> pl.DataFrame:
    """As `weighed`, by a scenario's labels."""
    marks = scenario.events.select(origin="hixdr.origin", attack=scenario.attack(), doubtful=scenario.doubtful())
    with_peers = [place for place, attack in enumerate(scenario.labels.attacks) if attack.peers]
    attack = pl.col("attack")
    sets_in = attack.sort_by("window").first().over("about", "type").is_not_null()
    rows = marked(tokens, marks).with_columns(site=0, length=pl.len().over("attack", "about", "type"))
    rows = rows.with_columns(shows=attack.is_in(with_peers) | sets_in & ~pl.col("subject").is_in(_NEED_PEER))
    # One that shows in nothing else must be the longest of those episodes.
    longest = ~pl.col("shows").any().over("attack") & (pl.col("length") == pl.col("length").max().over("attack"))
    return weighed(rows.with_columns(shows=pl.col("shows") | longest))


def marked(tokens: Tokens, marks: pl.DataFrame) -> pl.DataFrame:
    """Each token with its subject, and the marks of the record that stands for it."""
    subjects = pl.Series(["", *(subject for subject, _ in TYPES)])
    rows = tokens.places.with_columns(subject=subjects[tokens.codes[:, 0]], type=tokens.codes[:, 0])
    return rows.join(marks, on="origin", how="left", maintain_order="left")


def weighed(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` are marked, and have their `site` and whether their attack `shows` in their subject. They gain:

    - `episode`: an id that the tokens of one finding share
    - `weight`: 0 if the label is in doubt. Each episode weighs the same, however long it lasts.
    """
    attacked = pl.col("attack").is_not_null()
    rows = rows.with_columns(episode=joint_id("site", "about", "type"))
    # A sum over the last day still holds an attack that has ended, whichever record stands for it.
    tainted = pl.col("window") - pl.col("window").filter(attacked).min().over("site", "about")
    sure = pl.when(attacked).then("shows").otherwise(~pl.col("doubtful") & (tainted < 0).fill_null(True))
    rows = rows.with_columns(sure=sure, unit=pl.when(attacked).then(joint_id("attack", "type")).otherwise("episode"))
    weight = (pl.col("sure") / pl.col("sure").sum().over("unit")).fill_nan(0)
    return rows.with_columns(weight=weight)
