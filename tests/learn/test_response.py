from dataclasses import replace

import numpy as np
import pytest
import yaml

from hixdr.config import Settings
from hixdr.config.policy import Costs
from hixdr.learn.response.build import PRECISION, lessons
from hixdr.learn.response.cases import Cases
from hixdr.learn.response.environment import Response, Site
from hixdr.learn.response.measure import judged_sites
from hixdr.learn.response.trials import chooser, lifter, play, waits
from hixdr.learn.scenario import load_scenario
from hixdr.models import bundle
from hixdr.respond.observation import ACTION
from hixdr.respond.policy import SHIPPED, Policy
from hixdr.store import incidents, verdicts
from hixdr.store.database import Store
from tests.conftest import ROOT
from tests.respond.test_policy import CALLING, incident_of

SITE = Site(Costs())


@pytest.fixture(scope="module")
def held_out():
    return Cases.load(SHIPPED).split()[1].at_precision(PRECISION)


def always(name):
    return lambda seen: np.full(len(seen), ACTION[name])


@pytest.mark.parametrize("name", ["playbook", "dqn", "ppo"])
def test_the_shipped_policies_cost_less_and_err_less_than_blocking_at_level_10(held_out, name):
    learned, blocking = play(chooser(SHIPPED, name), held_out, SITE), play(always("block_peer"), held_out, SITE)

    assert learned.cost < 0.75 * blocking.cost
    assert learned.wrong_actions < blocking.wrong_actions


def test_the_shipped_ranking_has_true_incidents_read_sooner(held_out):
    assert waits(lifter(SHIPPED), held_out, 2000) < waits(lambda seen: np.zeros(len(seen)), held_out, 2000)


def test_a_block_pays_on_an_attack_and_costs_on_a_false_incident_and_the_policy_cannot_tell_which():
    cases = [Cases.of([[(incident_of(), truth)]]) for truth in (True, False)]

    def cost(name, case):
        return play(always(name), case, SITE, 2000).cost

    assert cost("block_peer", cases[0]) < cost("observe", cases[0])
    assert cost("block_peer", cases[1]) > cost("observe", cases[1]) + SITE.costs.wrong_block / 2
    assert np.array_equal(*(Response(case, SITE, 8).reset(seed=1)[0] for case in cases))


def test_an_action_that_is_not_open_does_nothing():
    forged = Cases.of([[(incident_of(grounds=replace(CALLING, proven=False)), True)]])

    assert play(always("block_peer"), forged, SITE, 200) == play(always("observe"), forged, SITE, 200)


def test_the_detector_is_measured_on_simulated_sites(shared_data):
    sites = judged_sites([load_scenario(shared_data / "scenarios" / "quiet-hue")], bundle.SHIPPED, 4)

    cases = Cases.of(sites)

    assert cases.truth[cases.to_read].mean() > cases.truth[~cases.to_read].mean()


def test_verdicts_change_the_odds_of_their_own_kind():
    plain = lessons(SHIPPED)
    taught = lessons(SHIPPED, [(incident_of(6), False)] * 30)

    def fall(kind):
        rows = (plain.facts[:, 1:] == Cases.of([[(incident_of(kind=kind), True)]]).facts[0, 1:]).all(1) & plain.to_read
        return (plain.truth - taught.truth[: len(rows)])[rows].mean()

    assert fall("beacon") > fall("scan") + 0.1


def test_training_follows_the_users_costs_and_verdicts(hixdr, tmp_path):
    scan = incident_of(6, kind="web_scan", grounds=replace(CALLING, outbound=False))
    with Store(tmp_path / "state", create=True) as store:
        for number in range(40):
            incidents.put(store, replace(incident_of(6), id=f"{number:08x}"), {})
            verdicts.give(store, f"{number:08x}", False, "ann")
    (tmp_path / "hixdr.yaml").write_text(yaml.safe_dump({"policy": {"costs": {"wrong_block": 20_000}}}))

    run = hixdr(
        *("policy", "train", "--output", tmp_path / "mine", "--effort", 0.15),
        *("--config", tmp_path / "hixdr.yaml", "--state", tmp_path / "state"),
    )

    assert run.status == 0, run.err
    assert "40 of your verdicts" in run.out
    queue = [incident_of(6), replace(scan, log_odds=5.8)]
    shipped, mine = (Policy(Settings(policy={"models": folder})).advise(queue) for folder in (None, tmp_path / "mine"))
    assert [(one.findings[0].kind, one.action.name) for one in shipped][:1] == [("beacon", "block_peer")]
    assert mine[1].findings[0].kind == "beacon"
    for method in ("playbook", "dqn", "ppo"):
        retrained = Policy(Settings(policy={"models": tmp_path / "mine", "response": method}))
        assert retrained.decide(queue[0], []).name in ("notify", "collect_evidence", "watch_peer")


@pytest.mark.parametrize(
    ("section", "named"),
    [("{models: nowhere}", "nowhere"), ("{costs: {wrong_block: 1000000}}", "at most 100 times attack_hour")],
)
def test_settings_that_cannot_work_are_refused_by_name(hixdr, tmp_path, section, named):
    (tmp_path / "hixdr.yaml").write_text(f"policy: {section}")

    run = hixdr("scan", ROOT / "examples", "--config", tmp_path / "hixdr.yaml")

    assert run.status == 2
    assert named in " ".join(run.err.split())
