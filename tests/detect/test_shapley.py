import json
import math
import re

import numpy as np
import polars as pl
import pytest
import shap

from hixdr.detect.findings import latest_versions
from hixdr.detect.rule_files import load_rules
from hixdr.detect.shapley import NetworksGame, shapley_values
from hixdr.detect.soft_rule import BASE, Facts
from hixdr.engine import replay
from hixdr.incidents.publish import publish
from tests import logs
from tests.behaviours import ATTACKS, beacon, browsing, letters
from tests.conftest import ROOT
from tests.logs import HOST, HOUR, dns, wazuh
from tests.test_engine import CONTEXT, read

RULES = load_rules()


def by_the_shap_library(rule, values):
    """The library's exact values for the very expression that the engine scores with, against "all unknown"."""
    known = [name for name in rule.features if values.get(name) is not None]

    def log_odds(masks):
        columns = {name: np.where(masks[:, known.index(name)], values[name], np.nan) for name in known}
        rows = pl.DataFrame(columns).fill_nan(None)
        unknown = {name: pl.lit(None, pl.Float64) for name in rule.features if name not in known}
        return rule.fused(Facts(rows.with_columns(**unknown)))

    explanation = shap.explainers.Exact(log_odds, np.zeros((1, len(known))))(np.ones((1, len(known))), silent=True)
    assert explanation.base_values[0] == pytest.approx(BASE)
    return dict(zip(known, explanation.values[0], strict=True))


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_values_equal_those_of_the_shap_library(rule):
    rng = np.random.default_rng(1)
    ramps = {name: weight.ramp for name, weight in list(rule.weighs.items())[:8]} | rule.needs
    values = {name: rng.uniform(*sorted(ramp)) for name, ramp in ramps.items()} | {"autoencoder": 0.7, "monitor": 0.4}

    ours = shapley_values(rule, values)

    assert ours == pytest.approx(dict.fromkeys(rule.features, 0) | by_the_shap_library(rule, values), abs=1e-9)


@pytest.mark.parametrize("name", ["beacon to a dead peer", "packet flood", "dns tunnel", "long connection"])
def test_an_incidents_attributions_are_those_of_its_real_score(tmp_path, name):
    events = read(logs.write(tmp_path, ATTACKS[name][2]()))
    findings = latest_versions(*(part.findings for part in replay([events], CONTEXT) if part.findings is not None))
    [incident] = publish(findings, CONTEXT.detector, "medium", 5)[0]
    lead = findings.filter(rule=incident.findings[0].rule).row(0, named=True)
    rule, values = CONTEXT.detector.rules[lead["rule"]], json.loads(lead["values"])
    game = NetworksGame(CONTEXT.detector.networks, np.array(lead["seen"], np.uint8), lead["slot"])
    players = list(
        dict.fromkeys([*game.players, *(n for n in rule.features if values[n] is not None and n != "networks")])
    )

    def log_odds(masks):
        kept = dict(zip(players, masks.T > 0, strict=True))
        columns = {n: np.where(kept.get(n, False), values[n] or 0, np.nan) * np.ones(len(masks)) for n in rule.features}
        columns["networks"] = game(masks[:, : len(game.players)] > 0)
        return rule.fused(Facts(pl.DataFrame(columns)))

    explainer = shap.explainers.Permutation(log_odds, np.zeros((1, len(players))), seed=1)
    reference = explainer(np.ones((1, len(players))), max_evals=6000, silent=True)

    assert log_odds(np.ones((1, len(players))))[0] == pytest.approx(lead["log_odds"], abs=1e-4)
    assert incident.base_log_odds == pytest.approx(reference.base_values[0], abs=1e-4)
    ours = dict.fromkeys(players, 0) | {a.feature: a.shap for a in incident.attributions if ":" not in a.feature}
    expected = dict(zip(players, reference.values[0], strict=True))
    # The values add up to about 12. A scan walks few orders, and more of them converge on the library's.
    assert ours == pytest.approx(expected, abs=1)
    closed, walked = shapley_values(rule, values), game.shapley_values(150)[1]
    assert {n: closed.get(n, 0) + walked.get(n, 0) for n in players} == pytest.approx(expected, abs=0.3)


def test_attributions_add_up_to_the_score_minus_its_base(hixdr):
    incidents = hixdr("scan", ROOT / "examples", "--format", "json", "--min-severity", "low").incidents

    assert len(incidents[0]["findings"]) > 1
    for incident in incidents:
        log_odds = incident["base_log_odds"] + sum(a["shap"] for a in incident["attributions"])
        assert log_odds == pytest.approx(incident["log_odds"], abs=1e-3)
        assert 1 / (1 + math.exp(-log_odds)) == pytest.approx(incident["score"], abs=1e-3)


def test_every_model_counts_in_the_verdict(scan):
    [incident] = scan(browsing(span=4 * HOUR) + [r | {"ts": r["ts"] + 4 * HOUR} for r in ATTACKS["packet flood"][2]()])

    assert incident["models"].keys() == {"rules", "autoencoder", "monitor", "bayes", "networks"}
    assert all(incident["models"].values())
    lead = incident["findings"][0]["score"]
    assert BASE + sum(incident["models"].values()) == pytest.approx(math.log(lead / (1 - lead)), abs=1e-3)


def test_the_sources_share_what_speaks_for_an_attack(scan):
    [wire], [both] = scan(beacon()), scan([*beacon(), wazuh(HOUR, level=12, agent=HOST)])

    assert wire["sources"]["alerts"] == 0 < both["sources"]["alerts"] < both["sources"]["traffic"]
    assert sum(both["sources"].values()) == pytest.approx(1)


def test_a_counterfactual_comes_true(scan):
    def generated(count):
        return [dns(n * 2, f"{letters(12, n)}.net", code="NXDOMAIN") for n in range(count)]

    [incident] = scan(generated(60))
    fraction = re.fullmatch(r"With (.+) of the missing domains, this would be low\.", incident["counterfactual"])[1]

    assert (
        scan(generated(60 // {"half": 2, "a third": 3, "a fifth": 5, "a tenth": 10, "a thirtieth": 30}[fraction])) == []
    )
