"""`hixdr train` and `hixdr evaluate` on labelled tables."""

import gzip
import json

import numpy as np
import polars as pl
import pytest
import torch

from hixdr.cli.models import PresetName
from hixdr.learn.tables import commands
from hixdr.learn.tables.build import Recipe
from hixdr.learn.tables.presets import PRESETS
from hixdr.learn.tables.reading import Labelling
from tests.conftest import ROOT


def flows(count=900, seed=0):
    """Sorted by label, as published tables are."""
    rng = np.random.default_rng(seed)
    verdicts = np.repeat(["Normal", "Flood", "Guessing"], [count * 2 // 3, count // 6, count // 6])
    flood, guessing = verdicts == "Flood", verdicts == "Guessing"
    columns = {
        "id": np.arange(count),
        "Packets": rng.poisson(np.where(flood, 900, 12)),
        "Seconds": rng.lognormal(np.where(flood, -3, 1), 0.3).round(4),
        "Failures": rng.poisson(np.where(guessing, 40, 0.2)),
        "Service": np.where(guessing, "ssh", rng.choice(["http", "dns"], count)),
        "Verdict": verdicts,
    }
    return pl.DataFrame(columns)


@pytest.fixture
def table(tmp_path):
    flows().write_csv(tmp_path / "flows.csv")
    return tmp_path / "flows.csv"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    flows(seed=1).write_parquet(folder / "flows.parquet")
    recipe = Recipe("cluster-bayes", PRESETS["cluster-bayes"], torch.device("cpu"))
    commands.train([str(folder / "flows.parquet")], Labelling("verdict"), recipe, False, folder / "model", print)
    return folder / "model"


@pytest.fixture
def evaluated(hixdr):
    def run(path, *flags):
        return hixdr("evaluate", path, "--label-column", "Verdict", "--format", "json", *flags).incidents[0]

    return run


def test_every_preset_can_be_asked_for():
    assert list(PresetName) == list(PRESETS)


def test_a_saved_model_finds_and_names_the_attacks_of_other_rows_in_any_order(hixdr, evaluated, table, tmp_path):
    flags = ["--label-column", "Verdict", "--preset", "two-stage", "--effort", "0.08"]
    trained = hixdr("train", table, *flags, "--output", tmp_path / "own")
    flows(seed=2).write_csv(table)
    in_order = evaluated(table, "--models", tmp_path / "own")
    flows(seed=2).sample(fraction=1, shuffle=True, seed=1).write_csv(table)

    assert (trained.status, trained.err) == (0, "")
    assert in_order["class_accuracy"] > 0.97
    assert evaluated(table, "--models", tmp_path / "own")["classes"] == in_order["classes"]


@pytest.mark.parametrize("preset", ["damlan", "multimodal", "hi-xdr"])
def test_a_preset_is_scored_on_a_fifth_of_the_distinct_rows(evaluated, table, preset):
    pl.concat([flows(), flows()]).write_csv(table)

    result = evaluated(table, "--preset", preset, "--effort", "0.08")

    assert result["rows"] == pytest.approx(180, abs=3)
    assert result["f1"] > 0.9


def test_a_false_rate_sets_the_threshold(evaluated, table):
    flows(6000).write_csv(table)

    result = evaluated(table, "--preset", "hi-xdr", "--effort", "0.05", "--false-rate", "0.2")

    assert result["false_alarms"] / (result["rows"] - result["attacks"]) == pytest.approx(0.2, abs=0.06)


SAVED_AS = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "european": lambda text: ("sep=;\n" + text.replace(",", ";").replace(".", ",")).encode(),
    "shouted and spaced": lambda text: text.upper().replace(",", " , ").encode(),
    "quoted": lambda text: ('"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"').encode(),
    "empty rows": lambda text: ("\n,,,,,\n" + text.replace("\n", "\n\n,,,,,\n")).encode(),
    "trailing separators": lambda text: text.replace("\n", ",,\n").encode(),
    "repeated header": lambda text: (text + text.partition("\n")[0]).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(evaluated, table, models, saved):
    plain = evaluated(table, "--models", models)
    table.write_bytes(SAVED_AS[saved](table.read_text()))

    assert plain["f1"] > 0.95
    assert evaluated(table, "--models", models) == plain


def test_odd_cells_are_judged_and_a_row_without_a_label_is_left_out(hixdr, table, models, tmp_path):
    odd = "1,Infinity,,1e300,gopher,<b>new\x1b[2J\n2,many,-7,NaN,,Flood\n3,1,1,1,dns,\n"
    table.write_text(table.read_text() + odd)

    run = hixdr("evaluate", table, "--label-column", "verdict", "--models", models, "--report", tmp_path / "plots.html")

    assert "of 302 attack rows" in run.out
    assert "\x1b" not in run.out
    assert 'left out 1 row with nothing in "verdict"' in run.err
    assert '"packets" counts as empty in 1 row, such as "many"' in run.err
    assert (tmp_path / "plots.html").read_text().count("<polyline") == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: b"", "is no table"),
        (lambda text: text.partition(b"\n")[0], "has no labelled rows"),
        (lambda text: gzip.compress(text)[:-40], "the archive is cut off"),
        (lambda text: b"PAR1" + text, "is no table of numbers and words"),
        (lambda text: text + b"1,2,3,4,5,6,7\n", "is no table of numbers and words"),
        (lambda text: text + b'1,"1,234",3,4,dns,Normal\n', "no thousands separator"),
        (lambda text: text.replace(b",", b";").replace(b".", b",") + b"1;2.508;3;4;dns;Normal\n", "no thousands"),
        (lambda text: b"a," * 1001 + text, "the limit is 1,000"),
        (lambda text: text.replace(b"Verdict", b"Verdicts"), 'The nearest is "verdicts"'),
        (lambda text: text.replace(b"Packets", b"Size"), 'no column "packets". The model was trained with it'),
        (lambda text: text.replace(b"Failures,Service", b"Service,Failures"), "the model wants numbers"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(hixdr, table, models, change, cause):
    table.write_bytes(change(table.read_bytes()))

    run = hixdr("evaluate", table, "--label-column", "Verdict", "--models", models)

    assert run.status == 2
    assert cause in run.err


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (flows(), ["--preset", "hixdr"], "must name the columns, and has: id, packets"),
        (flows(), ["--label-column", "service"], "Name it with --harmless: dns, http, ssh"),
        (flows(), ["--label-column", "seconds"], "the limit is 100"),
        (flows(30), ["--label-column", "verdict"], "Training needs 20 harmless rows and 20 attacks"),
        (flows().select("id", "Verdict"), ["--label-column", "verdict"], "no column beside the label"),
        (flows(), ["--label-column", "verdict", "--home-net", "10.0.0.0/8"], "--home-net: is for logs"),
        (flows(), ["--harmless", "normal"], "--harmless: is for tables"),
        (flows(), ["--label-column", "verdict", "--device", "cuda"], "finds no CUDA GPU"),
        (flows().rename({"id": "Time"}), ["--label-column", "service"], '"time" rises from row to row'),
    ],
)
def test_training_says_what_it_lacks_and_leaves_nothing(hixdr, table, monkeypatch, rows, flags, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    rows.write_csv(table)

    run = hixdr("train", table, *flags, "--output", table.parent / "own")

    assert run.status == 2
    assert cause in run.err
    assert list(table.parent.iterdir()) == [table]


def test_an_evaluation_refuses_what_it_would_not_do(hixdr, table, models):
    before, flags = table.read_bytes(), ["--label-column", "verdict", "--models", models]

    assert "For logs, give --labels" in hixdr("evaluate", ROOT / "examples").err
    assert "was trained as cluster-bayes" in hixdr("evaluate", table, *flags, "--preset", "damlan").err
    assert "--false-rate: is for training" in hixdr("evaluate", table, *flags, "--false-rate", "0").err
    assert "would be overwritten" in hixdr("evaluate", table, *flags, "--report", table).err
    assert table.read_bytes() == before
    assert json.loads((models / "manifest.json").read_bytes())["models"].keys() == {"table"}
