"""The labelled captures, judged by the scorer that comes with them."""

import json
import runpy
import subprocess
import sys
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest

from hixdr.respond.targets import DISRUPTIVE


@pytest.fixture(scope="module")
def scorer(shared_data):
    return SimpleNamespace(**runpy.run_path(shared_data.parent / "tools" / "score_scenarios.py"))


@cache
def scanned(folder):
    truth = json.loads((folder / "truth.json").read_text())
    command = ["hixdr", "scan", "--format", "json", "--home-net", ",".join(truth["home_nets"]), folder / "logs"]
    return [json.loads(line) for line in subprocess.check_output([sys.executable, "-m", *command]).splitlines()], truth


def scenarios(shared_data, pattern):
    return [scanned(path.parent) for path in sorted(shared_data.glob(f"scenarios/{pattern}/truth.json"))]


@pytest.mark.parametrize(("siem", "least_found", "most_false"), [(False, 15, 2), (True, 14, 1)])
def test_attacks_are_found_with_few_false_incidents(shared_data, scorer, siem, least_found, most_false):
    total = Counter()
    for path in shared_data.glob("scenarios/*/truth.json"):
        if path.parent.name.startswith("siem") == siem:
            total.update(scorer.score(*scanned(path.parent))[0])

    assert total["found"] >= least_found
    assert total["false"] <= most_false
    assert total["false_high"] == 0


def test_nothing_disruptive_is_proposed_on_quiet_sites(shared_data):
    quiet = scenarios(shared_data, "quiet-*")

    assert quiet
    assert not [one for incidents, _ in quiet for one in incidents if one["action"]["name"] in DISRUPTIVE]


def test_actions_aim_at_the_attack_and_never_at_a_bystander(shared_data, scorer):
    aimed = []
    for incidents, truth in scenarios(shared_data, "*"):
        for attack in (attack for attack in truth["attacks"] if attack["name"] == "c2"):
            found = [one for one in incidents if any(scorer.matches(finding, attack) for finding in one["findings"])]
            if found:
                action = found[0]["action"]
                aimed.append(action["target"] in (*attack["hosts"], *attack["peers"]))
                assert aimed[-1] or action["target"] is None, action

    assert sum(aimed) >= 0.8 * len(aimed) > 0


def test_a_public_servers_background_scanning_is_one_low_incident(hixdr, shared_data):
    run = hixdr("scan", shared_data / "unlabelled" / "public-server", "--format", "json", "--min-severity", "low")

    [background] = [incident for incident in run.incidents if incident["summary"].startswith("Background noise")]
    assert background["severity"] == "low"
    assert len(run.incidents) <= 5
    assert {incident["severity"] for incident in run.incidents} == {"low"}
