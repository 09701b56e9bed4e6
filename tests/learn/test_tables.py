"""The published tables, the splits, and the benchmark of the papers."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.learn.tables.calibration import choose_threshold
from hixdr.learn.tables.encoding import Encoder, fit_columns
from hixdr.learn.tables.reading import HARMLESS, Labelling, Table, is_table, read_table
from hixdr.learn.tables.splits import training_and_test, without_duplicates
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("file", "shape", "harmless", "classes", "duplicates"),
    [
        ("nsl-kdd/KDDTest+.txt.gz", (22_544, 41), 9711, 5, 57),
        ("unsw-nb15/UNSW_NB15_testing-set.csv.gz", (82_332, 42), 37_000, 10, 28_386),
        ("cicids2017/cicids2017-improved-sample.csv.gz", (56_277, 81), 7492, 16, 13_028),
        ("cicids2017/cicids2017-original-sample.csv.gz", (9971, 78), 4000, 10, 482),
    ],
)
def test_a_published_table_is_read_without_what_gives_the_label_away(
    shared_data, file, shape, harmless, classes, duplicates
):
    path = str(shared_data / "benchmarks" / file)

    table = read_table([path], Labelling(), pytest.fail)

    assert is_table(path)
    assert (table.features.shape, (~table.attacked).sum(), table.classes.n_unique()) == (shape, harmless, classes)
    assert len(table) - len(without_duplicates(table)) == duplicates
    assert not {"id", "label", "difficulty", "src ip", "timestamp"} & set(table.features.columns)


def test_no_log_is_taken_for_a_table():
    assert not any(is_table(str(path)) for path in (ROOT / "examples").rglob("*"))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from([HARMLESS, "dos"])), min_size=1, max_size=200))
def test_no_test_row_has_a_twin_in_training_and_keeping_duplicates_moves_none(rows):
    sizes, classes = zip(*rows, strict=True)
    table = Table(pl.DataFrame({"size": sizes}), pl.Series("class", classes))

    training, test = (part.features["size"].to_list() for part in training_and_test(table, False))
    kept = [part.features["size"].to_list() for part in training_and_test(table, True)]

    assert sorted(training + test) == sorted(set(sizes))
    assert sorted(kept[0] + kept[1]) == sorted(sizes)
    assert set(training) <= set(kept[0]) and set(test) <= set(kept[1])


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.none() | st.floats(allow_infinity=False, allow_nan=False), st.none() | st.text("ab")), min_size=1
    )
)
def test_a_row_is_encoded_by_itself_and_within_bounds(rows):
    encoder = Encoder(fit_columns(pl.DataFrame({"size": [0.0, 1.0, 50.0] * 9, "service": ["a", "b", "ab"] * 9})))
    features = pl.DataFrame(rows, {"size": pl.Float64, "service": pl.String}, orient="row")

    together, alone = encoder(features), encoder(features.tail(1))

    for whole, last in zip(together, alone, strict=True):
        np.testing.assert_array_equal(whole[-1:], last)
        assert np.abs(np.nan_to_num(whole)).max() <= 3


@settings(max_examples=25)
@given(st.lists(st.integers(0, 9), min_size=1), st.floats(0, 0.5))
def test_a_threshold_keeps_to_its_false_rate_among_equal_scores(harmless, rate):
    scores = np.array([*harmless, 5])

    threshold = choose_threshold(scores, np.arange(len(scores)) == len(harmless), rate)

    assert (scores[:-1] > threshold).mean() <= rate + 1e-9
    assert threshold not in scores


def test_the_benchmark_measures_the_networks_beside_the_baselines(shared_data, tmp_path):
    flags = ["--data", shared_data, "--output", tmp_path / "rows.json", "--only", "nsl-kdd", "--tiny", "--workers", "1"]

    subprocess.run([sys.executable, ROOT / "benchmarks" / "papers.py", *flags], check=True)

    rows = json.loads((tmp_path / "rows.json").read_bytes())
    values = {(row["preset"], row["metric"]): row["value"] for row in rows}
    assert {(row["dataset"], row["seeds"]) for row in rows} == {("nsl-kdd", 1)}
    for preset in ("hixdr", "cluster-bayes", "gradient-boosting", "isolation-forest", "one-class-svm"):
        assert values[preset, "roc_auc"] > 0.75
        assert values[preset, "changed_by_shuffling"] == 0
    assert values["hixdr", "class_accuracy"] > 0.6
    assert values["hixdr", "samples_per_second"] > 0
    assert 0 < values["gradient-boosting", "left_out_detection"] < 1
