import random

import numpy as np
import polars as pl

from hixdr.detect.monitor import WARM_UP_WINDOWS, watch
from hixdr.features.clock import QUARTER
from hixdr.features.hosts import AGGREGATES
from hixdr.features.memory import Memory
from hixdr.features.subjects import Subject
from tests.logs import HOUR, conn


def monitored(levels, only=AGGREGATES[:3]):
    """The monitor's rows for one host whose totals are these multiples of its usual ones."""
    rng = random.Random(1)
    totals = {
        name: [1000 * level * rng.uniform(0.8, 1.2) if name in only else None for level in levels]
        for name in AGGREGATES
    }
    rows = pl.DataFrame({"about": 1, "window": np.arange(len(levels)) * QUARTER, **totals})
    return watch(Memory({}), Subject("host", "window", rows, np.arange(0))).rows


def verdicts(rows):
    return [
        "BLOCK" if block else "ALERT" if alert else "PASS"
        for alert, block in rows["monitor_alert", "monitor_block"].rows()
    ]


def test_verdicts_rise_with_the_deviation():
    assert verdicts(monitored([1] * 40 + [3, 1, 1, 1, 50]))[-6:] == ["PASS", "ALERT", "PASS", "PASS", "PASS", "BLOCK"]


def test_a_fall_is_no_alarm():
    assert set(verdicts(monitored([1] * 40 + [0.001]))) == {"PASS"}


def test_nothing_is_said_before_there_is_a_baseline():
    assert set(verdicts(monitored([1] * (WARM_UP_WINDOWS - 1) + [1000]))) == {"PASS"}


def test_an_attack_does_not_teach_the_baseline_but_a_lasting_change_does():
    later = verdicts(monitored([1] * 40 + [50] * 300))[40:]

    assert set(later[:90]) == {"BLOCK"}
    assert later[-1] == "PASS"


def test_a_rise_too_small_for_any_window_adds_up():
    rows = monitored([1] * 200 + [2.1] * 40)

    assert "BLOCK" not in verdicts(rows)
    assert rows["slow_rise"][:200].max() < 1
    assert rows["slow_rise"][-1] >= 10


def test_one_source_alone_is_judged_on_the_same_scale():
    assert verdicts(monitored([1] * 40 + [50], only=["failed_logins"]))[-1] == "BLOCK"


def test_a_surge_counts_in_the_verdict_on_the_records_that_make_it(scan):
    quiet = [conn(at, dst="198.51.100.1") for at in range(0, 6 * HOUR, 431)]
    upload = conn(6 * HOUR, sent=3 * 10**8, received=10**6, duration=60)

    def monitor_share(records):
        incidents = scan(records, "--min-severity", "low")
        [incident] = [i for i in incidents if i["findings"][0]["kind"] == "bulk_upload"]
        return sum(a["shap"] for a in incident["attributions"] if a["feature"] == "monitor")

    assert monitor_share([upload]) == 0 < monitor_share([*quiet, upload])
