"""The shipped rule model, and its reasons beside three other ways to explain it."""

import numpy as np
import pytest
import shap
import torch
from lime.lime_tabular import LimeTabularExplainer

from hixdr.learn.rule_model import rows_of
from hixdr.learn.rule_network import load_network
from hixdr.rulesets.corpus import read_rules
from hixdr.rulesets.meaning import SmallEncoder
from hixdr.rulesets.rule_features import FIELDS
from hixdr.rulesets.unusual import RuleModel
from tests.rulesets.factories import group, host_rule, signature


def test_ordinary_local_rules_are_not_unusual(audit):
    signatures = [
        signature(1, "ICMP test ping"),
        signature(2, "LOCAL SQL injection attempt on the shop", more="classtype:web-application-attack;"),
        signature(3, "Lookup of our canary domain", more="priority:1;"),
    ]
    host_rules = [host_rule(1, 3, description="Nightly backup finished"), host_rule(2, 12, description="Mimikatz seen")]

    assert audit({"a.rules": "".join(signatures), "a.xml": group(*host_rules)})["unusual"] == []


@pytest.mark.parametrize(
    ("message", "labels", "field", "said"),
    [
        ("Ransomware CnC checkin", "classtype:trojan-activity; priority:4;", "level", "Priority 4, where rules like"),
        ("SQL injection attempt UNION SELECT", "classtype:coin-mining; priority:1;", "category", "coin-mining"),
    ],
)
def test_the_field_that_does_not_fit_is_named_first(audit, message, labels, field, said):
    [found] = audit({"a.rules": signature(msg=message, more=labels)})["unusual"]

    assert found["reasons"][0]["feature"] == field
    assert said in found["text"]
    assert sum(reason["shap"] for reason in found["reasons"]) == pytest.approx(found["unusualness"], rel=0.25)


@pytest.fixture(scope="module")
def explained(shared_data):
    """The model, and for the most unusual published rules their rows, expected rows and Shapley values."""
    encoder = SmallEncoder()
    model = RuleModel(encoder)
    rows = rows_of(model.layout, read_rules([str(shared_data / "rules")]).rules.filter("in_force"), encoder)
    rows = rows[np.argsort(-model.unusualness(rows))[:40]]
    return model, rows, model.expected(rows), model.shapley_values(rows)


def game(model, row, expected):
    """From the fields that are kept, as rows of 0 and 1, to the unusualness of the mixed rule."""

    def play(kept):
        mixed = np.tile(expected, (len(kept), 1))
        for field, keeps in zip(FIELDS, np.asarray(kept, bool).T, strict=True):
            mixed[keeps, model.layout.columns[field]] = row[model.layout.columns[field]]
        return model.unusualness(mixed)

    return play


def assert_alike(ours, theirs):
    assert np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)) >= 0.9
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9


def test_shapley_values_are_those_of_the_shap_library(explained):
    model, rows, expected, ours = explained
    none, every = np.zeros((1, len(FIELDS))), np.ones(len(FIELDS))

    explainers = [shap.KernelExplainer(game(model, *pair), none) for pair in zip(rows, expected, strict=True)]

    np.testing.assert_allclose(ours, [each.shap_values(every, l1_reg=False) for each in explainers], atol=1e-3)


def test_lime_blames_the_same_fields(explained):
    model, rows, expected, ours = explained
    either = np.array([[0], [1]]).repeat(len(FIELDS), axis=1)
    lime = LimeTabularExplainer(
        either, "regression", categorical_features=range(len(FIELDS)), discretize_continuous=False, random_state=0
    )

    def weights(row, baseline):
        found = dict(lime.explain_instance(either[1], game(model, row, baseline), num_samples=300).as_map()[1])
        return [found[number] for number in range(len(FIELDS))]

    assert_alike(ours, np.array([weights(*pair) for pair in zip(rows, expected, strict=True)]))


def test_integrated_gradients_blame_the_same_fields(explained):
    model, rows, expected, ours = explained
    network, steps = load_network(SmallEncoder()), 64
    shares = (torch.arange(steps)[:, None, None] + 0.5) / steps
    path = torch.from_numpy(expected).lerp(torch.from_numpy(rows), shares).requires_grad_()

    network.error(path.flatten(0, 1)).sum().backward()

    by_field = (path.grad.mean(dim=0).numpy() * (rows - expected)) @ network.membership.numpy()
    scale = model.unusualness(rows) / model.network.run("error", rows=rows)
    assert_alike(ours, by_field * scale[:, None])
