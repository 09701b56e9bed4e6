import math

import numpy as np
import polars as pl
import pytest
import shap

from hixdr.detect.rule_files import load_rules
from hixdr.detect.shapley import shapley_values
from hixdr.detect.soft_rule import BASE
from tests.behaviours import ATTACKS
from tests.conftest import ROOT

RULES = load_rules()


def by_the_shap_library(rule, values):
    """The library's exact values for the very expression that the engine scores with, against "all unknown"."""
    known = [name for name in rule.features if values.get(name) is not None]

    def log_odds(masks):
        columns = {name: np.where(masks[:, known.index(name)], values[name], np.nan) for name in known}
        rows = pl.DataFrame(columns).fill_nan(None)
        unknown = {name: pl.lit(None, pl.Float64) for name in rule.features if name not in known}
        return rows.with_columns(**unknown).select(rule.fused).to_series().to_numpy()

    explanation = shap.explainers.Exact(log_odds, np.zeros((1, len(known))))(np.ones((1, len(known))), silent=True)
    assert explanation.base_values[0] == pytest.approx(BASE)
    return dict(zip(known, explanation.values[0], strict=True))


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_values_equal_those_of_the_shap_library(rule):
    rng = np.random.default_rng(1)
    ramps = {name: weight.ramp for name, weight in list(rule.weighs.items())[:8]} | rule.needs
    values = {name: rng.uniform(*sorted(ramp)) for name, ramp in ramps.items()} | {"autoencoder": 0.7, "monitor": 0.4}

    [ours] = shapley_values(rule, [values])

    assert ours == pytest.approx(dict.fromkeys(rule.features, 0) | by_the_shap_library(rule, values), abs=1e-9)


@pytest.mark.parametrize("name", ["beacon to a dead peer", "packet flood", "dns tunnel", "long connection"])
def test_an_incidents_attributions_are_those_of_its_real_score(scan, name):
    [incident] = scan(ATTACKS[name][2]())
    own = [a for a in incident["attributions"] if not a["feature"].startswith("finding:")]

    reference = by_the_shap_library(RULES[incident["findings"][0]["rule"]], {a["feature"]: a["value"] for a in own})

    assert {a["feature"]: a["shap"] for a in own} == pytest.approx(reference, abs=1e-3)


def test_attributions_add_up_to_the_score_minus_its_base(hixdr):
    incidents = hixdr("scan", ROOT / "examples", "--format", "json", "--min-severity", "low").incidents

    assert len(incidents[0]["findings"]) > 1
    for incident in incidents:
        log_odds = incident["base_log_odds"] + sum(a["shap"] for a in incident["attributions"])
        assert log_odds == pytest.approx(incident["log_odds"], abs=1e-3)
        assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(incident["score"], abs=1e-3)


def test_the_autoencoder_counts_in_the_verdict(scan):
    [incident] = scan(ATTACKS["packet flood"][2]())

    assert next(a["shap"] for a in incident["attributions"] if a["feature"] == "autoencoder") > 0
