"""The labelled captures, judged by the scorer that comes with them."""

import json
import shlex
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("choice", "least_found", "most_false"), [(["--skip", "siem"], 15, 2), (["--only", "siem"], 14, 1)]
)
def test_attacks_are_found_with_few_false_incidents(shared_data, choice, least_found, most_false):
    scorer = shared_data.parent / "tools" / "score_scenarios.py"
    command = shlex.join([sys.executable, "-m", "hixdr", "scan", "--format", "json"])

    printed = subprocess.check_output(
        [sys.executable, scorer, shared_data / "scenarios", "--command", command, *choice]
    )

    total = json.loads(printed.splitlines()[-1])
    assert total["found"] >= least_found
    assert total["false"] <= most_false
    assert total["false_high"] == 0


def test_a_public_servers_background_scanning_is_one_low_incident(hixdr, shared_data):
    run = hixdr("scan", shared_data / "unlabelled" / "public-server", "--format", "json", "--min-severity", "low")

    [background] = [incident for incident in run.incidents if incident["summary"].startswith("Background noise")]
    assert background["severity"] == "low"
    assert len(run.incidents) <= 5
    assert {incident["severity"] for incident in run.incidents} == {"low"}
