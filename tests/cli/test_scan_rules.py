"""What a scan makes of alerts from rules that it has never seen."""

import json

from tests import logs
from tests.behaviours import routine_alerts
from tests.logs import DAY, signature, wazuh

SIGNATURE = (
    'alert tcp any any -> any any (msg:"Local test"; sid:1000001; rev:1; classtype:trojan-activity; '
    "metadata:mitre_technique_id T1573;)\n"
)
HOST_RULE = """<group name="local,">
  <rule id="100001" level="12"><match>x</match><description>Vault was read</description>
    <mitre><id>T1555</id></mitre></rule>
</group>
"""


def test_a_custom_rule_about_mimikatz_is_treated_as_credential_theft(scan):
    def incidents(text):
        return scan([*routine_alerts(DAY), wazuh(DAY, "100777", 7, text)])

    [incident] = incidents("Mimikatz seen on host")

    assert incidents("Printer queue is paused") == []
    assert "about_credential_theft" in {reason["feature"] for reason in incident["attributions"] if reason["shap"] > 0}
    assert incident["techniques"] == ["T1003"]


def test_rule_files_give_alerts_what_their_records_lack(scan, tmp_path):
    (tmp_path / "local.rules").write_text(SIGNATURE)
    (tmp_path / "local.xml").write_text(HOST_RULE)
    bare = wazuh(0, level=12)
    del bare["document"]["rule"]["description"]

    incidents = scan([signature(0), bare], "--rules", tmp_path / "local.rules", "--rules", tmp_path / "local.xml")

    assert sorted(incident["techniques"] for incident in incidents) == [["T1555"], ["T1573"]]
    assert any("Vault was read" in incident["summary"] for incident in incidents)


def test_what_the_log_says_is_kept_and_a_broken_rule_is_named(hixdr, tmp_path):
    (tmp_path / "local.rules").write_text(SIGNATURE + "alert tcp any any -> any any (msg:\n")
    log = logs.write(tmp_path / "logs", [signature(0, text="As logged")])

    run = hixdr("scan", log, "--rules", tmp_path / "local.rules", "--events", tmp_path / "events.ndjson")

    event = json.loads((tmp_path / "events.ndjson").read_text())
    assert (event["rule.name"], event["threat.technique.id"]) == ("As logged", ["T1573"])
    assert "local.rules:2" in run.err


def test_a_rule_file_is_not_overwritten_by_a_report(hixdr, tmp_path):
    rules = tmp_path / "local.rules"
    rules.write_text(SIGNATURE)

    run = hixdr("scan", logs.write(tmp_path / "logs", [signature(0)]), "--rules", rules, "--report", rules)

    assert (run.status, rules.read_text()) == (2, SIGNATURE)
