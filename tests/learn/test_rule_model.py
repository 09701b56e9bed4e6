"""The rule model's training, on a made-up rule set whose descriptions settle their labels."""

import numpy as np
import polars as pl
import pytest
import torch
from scipy import stats

from hixdr.learn import rule_model
from hixdr.learn.families import TESTING, with_families
from hixdr.learn.rule_network import load_network
from hixdr.learn.threshold import evt_threshold, gmm_threshold
from hixdr.models.bundle import SHIPPED, copy_bundle
from hixdr.rulesets.meaning import SmallEncoder
from hixdr.rulesets.rule import RULE
from hixdr.rulesets.unusual import RuleModel

KINDS = [
    {"source": "suricata", "topic": "trojan beacon checkin", "level": 12, "category": "trojan-activity"},
    {"source": "suricata", "topic": "video game traffic", "level": 3, "category": "misc-activity"},
    {"source": "wazuh", "topic": "password brute force", "level": 10, "groups": ["sshd"], "techniques": ["T1110"]},
    {"source": "wazuh", "topic": "nightly backup finished", "level": 2, "groups": ["backup"]},
]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The network as it was before export, its bundle's encoder, and rules that it has not seen."""
    folder, networks, fit = tmp_path_factory.mktemp("bundle"), [], rule_model.fit_network
    copy_bundle(SHIPPED, folder)
    names = ["".join(name) for name in np.random.default_rng(0).choice(list("abdeiklmnorstu"), (600, 4))]
    plain = {"groups": [], "techniques": []}
    rules = [plain | kind | {"description": f"{name} {kind['topic']}"} for name in names for kind in KINDS]
    rules = with_families(pl.DataFrame(rules, schema=RULE))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rule_model, "fit_network", lambda *given: networks.append(fit(*given)) or networks[0])
        rule_model.build_rule_model(rules, folder, epochs=16)
    return networks[0], SmallEncoder(folder), rules.filter(TESTING)


def test_a_level_that_does_not_fit_is_unusual_and_stays_so_under_attack(trained):
    network, encoder, rules = trained
    model = RuleModel(encoder)
    sound = rule_model.rows_of(model.layout, rules, encoder)
    faulty = rule_model.rows_of(model.layout, rules.with_columns(level=14 - pl.col("level")), encoder)

    evasive = rule_model.attacker_of(model.layout).evade(network.error, torch.from_numpy(faulty), 0.01).numpy()

    assert np.mean(model.unusualness(sound) > 1) < 0.05
    assert model.unusualness(evasive).mean() < model.unusualness(faulty).mean()
    assert np.mean(model.unusualness(evasive) > 1) > 0.95


def test_the_rule_model_is_the_same_in_onnx_and_torch(trained):
    network, encoder, rules = trained
    model = RuleModel(encoder)
    rows = rule_model.rows_of(model.layout, rules.with_columns(pl.col("level").shuffle(seed=0)), encoder)

    for in_torch in (network, load_network(encoder)):
        for output, values in zip(("error", "rebuilt"), in_torch(torch.from_numpy(rows)), strict=True):
            np.testing.assert_allclose(model.network.run(output, rows=rows), values.detach(), atol=1e-4)


@pytest.mark.parametrize("epsilon", [0.01, 0.6])
def test_the_attack_makes_only_possible_rules(trained, epsilon):
    network, encoder, rules = trained
    layout = RuleModel(encoder).layout
    rows = torch.from_numpy(rule_model.rows_of(layout, rules.with_columns(pl.col("groups").shuffle(seed=0)), encoder))

    evasive = rule_model.attacker_of(layout).evade(network.error, rows, epsilon)

    source = layout.columns["source"]
    assert 0 < (evasive - rows).abs()[:, : source.start].max() <= epsilon + 1e-6
    assert evasive.min() >= 0 and evasive.max() <= 1
    assert evasive[:, source].equal(rows[:, source])
    assert evasive[:, source.stop :].unique().tolist() == [0, 1]


@pytest.mark.parametrize("threshold", [evt_threshold, gmm_threshold])
@pytest.mark.parametrize("law", [stats.lognorm(0.8, scale=1e-3), stats.gamma(3)])
def test_a_threshold_lets_the_wanted_share_of_errors_through(threshold, law):
    errors = law.rvs(20_000, random_state=0)

    assert law.sf(threshold(errors, 0.01)) == pytest.approx(0.01, abs=0.006)
