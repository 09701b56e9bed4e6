"""What each host did in each window and how near it came to a finding, so that silence can be explained too."""

import polars as pl

from hixdr.detect.fusion import Judgement
from hixdr.features.hosts import AGGREGATES
from hixdr.features.measure import Measurements
from hixdr.features.subjects import Subject

TOTALS = tuple(f"{name}{part}" for name in AGGREGATES for part in ("", "_low", "_high"))


def activity_of(measured: Measurements, hosts: Subject, judgement: Judgement) -> pl.DataFrame:
    """`hosts` come from the monitor."""
    rows = hosts.rows.filter("exists")
    contacts = measured.batch.labelled(measured.batch.contacts[rows["contact"]])
    nearest = judgement.tokens.places.select(
        "window",
        about="host",
        log_odds=pl.Series(judgement.log_odds),
        rule=pl.Series(judgement.rules.tolist(), dtype=pl.String),
    )
    nearest = nearest.drop_nulls().sort("log_odds", "rule").unique(["about", "window"], keep="last")
    return rows.join(nearest, on=["about", "window"], how="left", maintain_order="left").select(
        *("window", "records", "deviation", "log_odds", "rule"),
        pl.col(TOTALS).cast(pl.Float64).fill_nan(None),
        asset="about",
        address=contacts["host_address"],
        name=measured.directory.host_names(contacts),
    )
