import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.detect.rule_files import failed_examples, load_rules
from hixdr.detect.soft_rule import Facts
from tests import logs
from tests.behaviours import beacon
from tests.logs import conn

RULES = load_rules()

OWN_RULE = """\
id: telnet_out
kind: policy
subject: pair
techniques: T1021
summary: "{host} sent {bytes_sent:bytes} to {target}."
when: {outbound: true, shell_port: true}
needs:
  bytes_sent: [100, 500]
log_odds: 1
examples:
  - {about: a session, given: {outbound: true, shell_port: true, bytes_sent: 900}, expect: read}
"""


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_shipped_rule_passes_its_examples_and_has_one_that_fires_and_one_that_does_not(rule):
    outcomes = {example.expect for example in rule.examples}

    assert list(failed_examples(rule)) == []
    assert len(outcomes) > 1
    assert rule.techniques or rule.subject in ("alert", "new_alerts", "host")


@given(st.sampled_from(list(RULES.values())), st.data())
def test_a_degree_lies_between_0_and_1_whatever_the_values(rule, data):
    values = {name: [data.draw(st.none() | st.floats(-1e12, 1e12))] for name in rule.features}

    facts = Facts(pl.DataFrame(values))
    degree, log_odds = rule.degree(facts).item(), rule.fused(facts).item()

    assert 0 <= degree <= 1
    assert log_odds == log_odds


def scan_with(hixdr, folder, rule, records):
    (folder / "rules").mkdir()
    (folder / "rules" / "own.yaml").write_text(rule)
    (folder / "hixdr.yaml").write_text("soft_rules: rules\n")
    return hixdr("scan", logs.write(folder / "logs", records), "--config", folder / "hixdr.yaml", "--format", "json")


def test_a_users_rule_makes_incidents(hixdr, tmp_path):
    [incident] = scan_with(hixdr, tmp_path, OWN_RULE, [conn(0, port=23)]).incidents

    assert incident["summary"] == "10.0.0.5 sent 900 bytes to 203.0.113.9:23."
    assert incident["findings"][0]["kind"] == "policy"


def test_a_users_rule_replaces_the_shipped_one_with_its_id(hixdr, tmp_path):
    assert scan_with(hixdr, tmp_path, OWN_RULE.replace("telnet_out", "beacon"), beacon()).incidents == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  bytes_sent: [", "  byte_sent: [", 'unknown feature "byte_sent". The nearest known one is "bytes_sent"'),
        ("subject: pair", "subject: pairs", 'unknown subject "pairs"'),
        ("log_odds", "logodds", 'own.yaml:9: unknown key "logodds". The nearest known one is "log_odds"'),
        ("[100, 500]", "[5, 5]", "own.yaml:8: bytes_sent: a ramp needs two different ends"),
        ("{host}", "{host.__class__}", 'unknown name in the summary "host.__class__"'),
        ("expect: read", "expect: low", 'the example "a session" expects low but gives read'),
    ],
)
def test_a_broken_rule_is_refused_with_its_cause(hixdr, tmp_path, old, new, message):
    run = scan_with(hixdr, tmp_path, OWN_RULE.replace(old, new), [conn(0)])

    assert (run.status, run.out) == (2, "")
    assert message in run.err
