"""`hixdr train`, `hixdr evaluate`, and scanning with another bundle."""

import json
import subprocess
import sys

import onnx
import pytest

from hixdr.models.bundle import SHIPPED, copy_bundle, load_file, save_model
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"
LABELS = """
attacks:
  - {name: break-in, hosts: 10.20.1.10, peers: 203.0.113.66, start: 2026-03-04T11:07:00Z, end: 2026-03-04T11:15:00Z}
  - {name: implant, hosts: 10.20.1.10, peers: 198.51.100.77, start: 2026-03-04T11:19:00Z, end: 2026-03-04T16:00:00Z}
  - {name: spread, hosts: 10.20.1.10, start: 2026-03-04 13:36+01:00, end: 2026-03-04 13:56+01:00}
  - {name: takeover, hosts: 10.20.1.10, start: 2026-03-04T11:14:00Z, end: 2026-03-04T11:19:00Z}
"""


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "labels.yaml").write_text(LABELS)
    return tmp_path / "labels.yaml"


@pytest.fixture
def bundle(tmp_path):
    copy_bundle(SHIPPED, tmp_path / "bundle")
    return tmp_path / "bundle"


@pytest.mark.parametrize("with_labels", [False, True])
def test_training_on_ones_own_logs_gives_models_that_still_find_the_attack(hixdr, tmp_path, labels, with_labels):
    flags = ["--output", tmp_path / "own", "--effort", "0.05", *(["--labels", labels] * with_labels)]

    printed = subprocess.check_output([sys.executable, "-m", "hixdr", "train", EXAMPLES, *flags], text=True)

    assert ("198.51.100.77" in printed) != with_labels
    assert load_file(tmp_path / "own", "hybrid") != load_file(SHIPPED, "hybrid")
    [incident] = hixdr("scan", EXAMPLES, "--models", tmp_path / "own", "--format", "json").incidents
    assert {"beacon", "scan"} <= {finding["kind"] for finding in incident["findings"] if finding["score"] > 0.5}


def test_training_replaces_no_folder_and_leaves_no_draft(hixdr, tmp_path, bundle):
    (tmp_path / "empty.log").touch()
    before = sorted(tmp_path.rglob("*"))

    taken = hixdr("train", EXAMPLES, "--output", bundle)
    unusable = hixdr("train", tmp_path / "empty.log", "--output", tmp_path / "new")

    assert (taken.status, unusable.status) == (2, 2)
    assert "exists already" in taken.err
    assert sorted(tmp_path.rglob("*")) == before


def test_an_evaluation_counts_attacks_and_plots_three_curves(hixdr, tmp_path, labels):
    run = hixdr("evaluate", EXAMPLES, "--labels", labels, "--format", "json", "--report", tmp_path / "plots.html")

    result = json.loads(run.out)
    assert (result["attacks"], result["missed"], result["false_incidents"]) == (4, [], 0)
    assert result["ranking"]["roc_auc"] > 0.7
    assert (result["ranking"]["roc"][0], result["ranking"]["roc"][-1]) == ([0, 0], [1, 1])
    assert (tmp_path / "plots.html").read_text().count("<polyline") == 3


def test_a_missed_attack_is_named(hixdr, labels):
    labels.write_text("attacks: [{name: theft, hosts: 10.20.2.103, start: 2026-03-04, end: 2026-03-04}]")

    assert "Missed  theft" in hixdr("evaluate", EXAMPLES, "--labels", labels).out


def test_logs_labelled_as_clean_make_every_incident_false(hixdr, labels):
    labels.write_text("attacks: []")

    run = hixdr("evaluate", EXAMPLES, "--labels", labels)

    assert "1 of 1 incident" in run.out
    assert "cannot be ranked" in run.out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2026-03-04T11:07:00Z", "04/03/2026", 'labels.yaml:3: start: "04/03/2026" is not a date'),
        ("2026-03-04T11:15:00Z", "1772622900000", "Write it as"),
        ("hosts: 10.20.1.10", "hosts: web01", '"web01" is not an address.'),
        ("T11:15", "T10:15", "ends before it starts"),
        ("203.0.113.66", "203.0.113.67", 'no record is part of "break-in"'),
        ("peers: 203", "peer: 203", 'The nearest known one is "peers"'),
    ],
)
def test_a_mistake_in_the_labels_is_named(hixdr, labels, old, new, cause):
    labels.write_text(LABELS.replace(old, new))

    run = hixdr("evaluate", EXAMPLES, "--labels", labels)

    assert run.status == 2
    assert cause in run.err


def test_an_output_never_replaces_a_model_or_the_settings(hixdr, bundle):
    (bundle.parent / "hixdr.yaml").write_text("models: bundle")
    for target in (bundle / "manifest.json", bundle.parent / "hixdr.yaml"):
        before = target.read_bytes()

        run = hixdr("scan", EXAMPLES, "--config", bundle.parent / "hixdr.yaml", "--stats", target)

        assert (run.status, target.read_bytes()) == (2, before)


def test_a_damaged_model_is_refused(hixdr, bundle):
    (bundle / "hybrid.onnx").write_bytes((bundle / "hybrid.onnx").read_bytes()[:-1] + b"\0")

    run = hixdr("scan", EXAMPLES, "--models", bundle)

    assert run.status == 2
    assert "hybrid.onnx: does not match its checksum" in run.err


def test_a_model_for_other_features_is_refused(hixdr, bundle):
    model = onnx.load_from_string(load_file(bundle, "sieve"))
    model.metadata_props[0].value = model.metadata_props[0].value.replace("daily_calls", "weekly_calls")
    save_model(bundle, "sieve", model.SerializeToString(), {})

    run = hixdr("scan", EXAMPLES, "--models", bundle)

    assert run.status == 2
    assert 'sieve.onnx: was trained with other "layout"' in run.err


def test_the_shipped_bundle_is_small_and_holds_no_pickle():
    names = json.loads((SHIPPED / "manifest.json").read_bytes())["models"]
    contents = [load_file(SHIPPED, name) for name in names]

    assert sum(map(len, contents)) <= 12_000_000
    assert not any(content.startswith(b"\x80") or b"data.pkl" in content for content in contents)
