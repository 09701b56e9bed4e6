"""The published rule sets: Emerging Threats Open of May 2023, and Wazuh 4.14.7."""

import gzip
import io
import json
import re
from collections import Counter

import polars as pl
import pytest

from tests.rulesets.factories import suricata


@pytest.fixture
def published(hixdr, shared_data):
    result = hixdr("rules", "list", shared_data / "rules", "--format", "json")
    assert (result.status, result.err) == (0, "")
    return pl.read_ndjson(io.StringIO(result.out), infer_schema_length=None)


def test_every_rule_is_found(published):
    signatures, host_rules = (published.filter(source=source) for source in ("suricata", "wazuh"))
    names_a_technique = pl.col("techniques").list.len() > 0

    assert Counter(signatures["enabled"]) == {True: 31_996, False: 12_202}
    assert len(signatures.filter("enabled", names_a_technique)) == 6_549
    assert (len(host_rules), host_rules["file"].n_unique()) == (4_512, 168)
    # Of the 1,060 <mitre> blocks, 45 hold only a tactic or a field.
    assert len(host_rules.filter(names_a_technique)) == 1_060 - 45
    bands = [(0, 0), (1, 6), (7, 11), (12, 15)]
    assert [host_rules["level"].is_between(*band).sum() for band in bands] == [672, 2_626, 831, 383]


def test_suricata_loads_as_many_rules_as_are_listed_as_enabled(published, shared_data, tmp_path):
    packed = shared_data / "rules" / "emerging-all-2023-05.rules.gz"
    (tmp_path / "all.rules").write_bytes(gzip.decompress(packed.read_bytes()))

    checked = suricata(tmp_path, tmp_path / "all.rules", "-T")

    loaded = re.search(r"(\d+) rules successfully loaded, 0 rules failed", checked.stdout)
    assert int(loaded[1]) == len(published.filter(source="suricata", enabled=True))


def test_the_whole_audit_finds_the_known_fault_and_is_no_flood(hixdr, shared_data):
    logs = shared_data / "scenarios" / "siem-ait-russellmitchell" / "logs"

    result = hixdr("rules", "audit", shared_data / "rules", "--logs", logs, "--format", "json")

    summary, *found = map(json.loads, result.out.splitlines())
    faults = ("broken_rule", "id_clash", "missing_reference", "unset_flowbit")
    assert [each["id"] for each in found if each["type"] in faults] == ["91821"]
    assert all(0 < summary["counts"][advice] < 1000 for advice in ("duplicate", "near_duplicate", "unusual"))
    assert all(each["reasons"] for each in found if each["type"] == "unusual")
    assert sum(each["removed"] for each in found if each["type"] == "tuning") > 0.4 * summary["alerts"]
