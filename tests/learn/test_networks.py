from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from hixdr.detect.cascade import ATTACKS, UNKNOWN_ATTACK, Cascade
from hixdr.detect.detector import Detector, load_networks, load_weights
from hixdr.detect.rule_files import load_rules
from hixdr.detect.scenes import Scenes
from hixdr.detect.tokens import COLUMN, FALLING, RISING, STEPS
from hixdr.detect.weights import digest, weighable
from hixdr.engine import replay
from hixdr.features.memory import Memory
from hixdr.learn.hybrid import calibration, lessons, training
from hixdr.learn.hybrid.build import load_parts, load_rule_layer
from hixdr.learn.hybrid.examples import Examiner, Examples, simulate
from hixdr.learn.hybrid.lessons import predict
from hixdr.learn.hybrid.losses import evasive, verdict_loss
from hixdr.learn.hybrid.networks import PRESETS, Hybrid, Shown
from hixdr.learn.seed import reseed
from hixdr.learn.simulator.site import Simulator
from hixdr.models.bundle import SHIPPED, load_model
from tests import logs
from tests.behaviours import ATTACKS as BEHAVIOURS
from tests.test_engine import CONTEXT, read

PARTS = load_parts(SHIPPED)


@pytest.fixture(scope="module")
def examples():
    return list(simulate(Simulator([]), Examiner(SHIPPED), 40, seed=77))


@pytest.fixture(scope="module")
def stages(examples):
    return [lessons.staged(own, PARTS.sieve) for own in examples]


@pytest.fixture(scope="module")
def scenes(examples, stages):
    reseed(1)
    return lessons.scene_lessons(examples, stages, lambda summaries: np.ones(len(summaries), bool))


def test_onnx_and_torch_agree(scenes, stages):
    shown = dict(zip(Scenes._fields, (part[:500].numpy() for part in scenes.inputs), strict=True))
    inputs = {
        "sieve": {"tokens": shown["tokens"][:, 1]},
        "screen": {"summaries": stages[0].recent()[:500]},
        "hybrid": shown,
        "bayes": {"tokens": shown["tokens"]},
    }
    for name, given in inputs.items():
        exported = load_model(SHIPPED, name).run("verdict", **given)
        assert exported == pytest.approx(predict(getattr(PARTS, name), *given.values()).numpy(), abs=1e-3), name


def test_every_shipped_rule_has_learned_weights_with_their_written_signs():
    learned = load_weights(SHIPPED).learned
    for rule in weighable(load_rules().values()):
        _, *weights = learned[digest(rule)]
        assert np.sign(weights).tolist() == [np.sign(weight.by) for weight in rule.weighs.values()]


@pytest.mark.parametrize("name", ["beacon", "sweep", "dns tunnel", "password guessing"])
def test_training_and_the_engine_give_a_token_the_same_log_odds(tmp_path, name):
    judged = next(replay([read(logs.write(tmp_path, BEHAVIOURS[name][2]()))], CONTEXT))
    tokens = judged.judgement.tokens
    labels = pl.DataFrame({"weight": np.ones(len(tokens.codes))}).with_columns(site=0, attack=0)
    rows = calibration.opinions([Examples(tokens, labels, [1])], Cascade(), load_rule_layer(SHIPPED))
    engine = judged.judgement.log_odds.max()

    assert calibration.fused(rows, load_weights(SHIPPED)).max() == pytest.approx(engine, abs=0.1)


def test_a_users_own_rule_is_not_overruled_by_the_networks():
    beacon = load_rules()["beacon"]
    own = beacon.model_copy(update={"log_odds": 3.0})

    assert "beacon" in Detector({"beacon": beacon}, load_networks(SHIPPED)).weighted
    assert Detector({"beacon": own}, load_networks(SHIPPED)).rules["beacon"] is own


@pytest.mark.parametrize("preset", PRESETS)
def test_each_papers_network_learns_from_the_shared_blocks(scenes, preset):
    reseed(1)
    network = Hybrid(PRESETS[preset]).eval()
    batch = scenes.drawer(1000)()

    def loss():
        return verdict_loss(predict(network, *batch.inputs)[..., 0], batch.attacked, batch.weights)

    before = loss()
    training.train_hybrid(network, PARTS.sieve, scenes, 40, 5e-3)

    assert loss() < before / 2


@pytest.mark.parametrize("part", range(3), ids=Scenes._fields)
def test_each_part_of_a_scene_bears_on_the_verdict(scenes, part):
    whole = [rows[:2000].clone() for rows in scenes.inputs]
    without = [rows.clone() for rows in whole]
    without[part][:, 2 if part == 0 else 0 :] = 0

    change = predict(PARTS.hybrid, *whole)[:, 1, 0] - predict(PARTS.hybrid, *without)[:, 1, 0]

    assert change.abs().max() > 0.2


def test_an_unknown_feature_is_not_read_as_zero(scenes):
    tokens = scenes.inputs[0][:, 1]
    zero = tokens[tokens[:, COLUMN["unnamed"]] == 1]
    unknown = zero.index_fill(1, torch.tensor(COLUMN["unnamed"]), 0)

    assert (predict(PARTS.sieve, zero) - predict(PARTS.sieve, unknown)).abs().max() > 0.2


def test_more_of_an_attack_seldom_looks_less_like_one(scenes):
    tokens = scenes.inputs[0][scenes.attacked]
    directions = torch.zeros(tokens.shape[1])
    directions[[COLUMN[name] for name in RISING]], directions[[COLUMN[name] for name in FALLING]] = 1, -1
    worse = (tokens + 20 * directions).clamp(1, STEPS + 1).byte() * (tokens > 0)

    assert (predict(PARTS.sieve, worse) < predict(PARTS.sieve, tokens) - 0.1).float().mean() < 0.02


def test_pgd_moves_only_what_an_attacker_can_change(scenes):
    shown, attacked = Shown.of(scenes.inputs[0][:3000, 1]), scenes.attacked[:3000, 1]

    moved = evasive(PARTS.sieve.judge, shown, attacked, 0.05, 5)

    change = (moved.values - shown.values).abs()
    assert change[~attacked].max() == change[:, COLUMN["port_oddness"] - 1].max() == 0
    assert change.max() == pytest.approx(0.05, abs=1e-6)
    assert (PARTS.sieve.judge(moved) < PARTS.sieve.judge(shown))[attacked].float().mean() > 0.5


def test_the_bayesian_network_judges_from_partial_evidence(scenes):
    tokens, attacked = scenes.inputs[0].clone(), scenes.attacked[:, 1]
    tokens[:, 2:] = 0

    evidence = predict(PARTS.bayes, tokens)[:, 1]

    assert evidence[attacked].median() > 0 > evidence[~attacked].median()


def test_simulated_attacks_are_named_by_their_kind(examples):
    named = pl.concat(own.labels.hstack(Cascade()(Memory({}), own.tokens).tokens) for own in examples)
    named = named.filter(pl.col("weight") > 0).drop_nulls(["attack", "resembles"])
    right = named["resembles"] == pl.Series(ATTACKS)[named["kind"]]

    assert np.average(right, weights=named["weight"]) > 0.8


def test_a_plain_attack_is_named(scan):
    assert scan(BEHAVIOURS["generated domains"][2]())[0]["resembles"] == "generated domains"


def test_attacks_with_unheard_of_features_are_unlike_anything_known(examples):
    def unknown_share(codes):
        verdicts = Cascade()(Memory({}), replace(examples[0].tokens, codes=codes))
        return (verdicts.tokens["resembles"].drop_nulls() == UNKNOWN_ATTACK).mean()

    codes = examples[0].tokens.codes
    scrambled = np.random.default_rng(1).integers(1, 256, codes.shape, np.uint8) * (codes > 0)
    scrambled[:, 0] = codes[:, 0]

    assert unknown_share(codes) < 0.05 < 0.9 < unknown_share(scrambled)
