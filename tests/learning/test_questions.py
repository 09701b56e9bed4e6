import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from hixdr.detect.likeness import clusters, rule_from
from hixdr.detect.soft_rule import Facts, SoftRule
from hixdr.detect.tokens import COLUMN, SHOWN, TYPES, WIDTH, values_of
from tests.behaviours import beacon, browsing, upkeep
from tests.logs import DAY, HOUR, conn


def faint(number, period=280, start=0):
    """Too slow and too short for the shipped models to report."""
    return beacon(period + number, 3 * HOUR, 0.1, start, src=f"10.0.1.{number}", dst=f"198.18.{number}.9")


def upload(number):
    return [conn(0, f"10.0.2.{number}", f"198.19.{number}.9", sent=15 * 10**7, received=10**6, duration=100)]


def test_one_of_each_cluster_is_asked_about_and_only_once(site):
    records = [record for number in range(4) for record in faint(number) + upload(number)]
    assert site.scan(records + browsing() + upkeep()) == []

    asked = site.listed("questions")

    assert sorted((question["alike"], question["summary"][:7]) for question in asked) == [
        (4, "10.0.1."),
        (4, "10.0.2."),
    ]
    assert asked[0]["id"] in site("questions").out
    site("feedback", asked[0]["id"], "false-positive")
    assert site.listed("questions") == asked[1:]
    assert site.listed("marks") == []


def test_a_kind_named_three_times_is_found_on_other_hosts_until_that_is_taken_back(site):
    site.scan([record for number in range(4) for record in faint(number)])
    (question,) = site.listed("questions")
    said = [site("feedback", question["id"], "true-positive", "--name", "Slow Lynx").out]
    for _ in range(2):
        (question,) = site.listed("questions")
        said += [site("feedback", question["id"], "true-positive", "--name", "slow lynx").out]
    assert ["needs 2 more" in said[0], "needs 1 more" in said[1], "now looks for" in said[2]] == [True] * 3
    later = faint(20, start=2 * DAY) + faint(21, 900, 2 * DAY) + browsing() + upkeep()

    (incident,) = site.scan(later)

    assert (incident["host"], incident["findings"][0]["kind"]) == ("10.0.1.20", "slow_lynx")
    assert 'like 3 examples of "slow lynx"' in incident["summary"]
    site("feedback", question["id"], "undo")
    assert site.scan(later) == []


@given(st.integers(1, len(TYPES) - 1), st.integers(0, 2**32))
def test_a_taught_rule_is_valid_and_holds_for_its_examples(type_, seed):
    tokens, features = np.zeros((3, WIDTH), np.uint8), SHOWN[TYPES[type_ - 1][0]]
    tokens[:, [COLUMN[name] for name in features]] = np.random.default_rng(seed).integers(150, 256, (3, len(features)))
    tokens[:, 0] = type_

    rule = SoftRule.model_validate(rule_from("a b", list(tokens)))

    assert (rule.degree(Facts(pl.DataFrame([values_of(token) for token in tokens]))) == 1).all()


@given(st.integers(0, 2**32))
def test_more_behaviours_change_no_cluster(seed):
    tokens = np.random.default_rng(seed).integers(100, 160, (40, WIDTH), np.uint8)
    tokens[:, 0] %= 3

    assert (clusters(tokens)[:25] == clusters(tokens[:25])).all()
