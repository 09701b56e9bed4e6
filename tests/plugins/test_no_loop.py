"""What hixdr causes comes back through the logs that it reads."""

import json
import re

import pytest

from hixdr.install.machine import PLUGINS
from hixdr.respond.actuators.rule_file import RuleFile
from hixdr.respond.measures import Measure
from tests import logs
from tests.outputs.factories import make_incident
from tests.plugins.wazuh import alert_for


@pytest.fixture
def taken(hixdr, tmp_path):
    """How many of the records are used, and the incidents that come of them."""

    def run(records):
        folder = logs.write(tmp_path / "logs", [logs.conn(0)])
        (folder / "own.json").write_text("".join(json.dumps(record) + "\n" for record in records))
        flags = ["--format", "json", "--min-severity", "low", "--stats", tmp_path / "stats.json"]
        found = hixdr("scan", folder, *flags).incidents
        counts = json.loads((tmp_path / "stats.json").read_text())
        assert counts["malformed"] == 0
        return counts["used"] - 1, found

    return run


def repeated_by_wazuh(record):
    return {"timestamp": logs.stamp(logs.NOON), **logs.wazuh(0, level=12, **record)["document"]}


def notice(note):
    ends = {"uid": "C1", "id.orig_h": logs.HOST, "id.orig_p": 50_000, "id.resp_h": logs.STRANGER, "id.resp_p": 443}
    return {"ts": logs.NOON, **ends, "note": note, "msg": "critical: it calls on a timer", "actions": []}


def test_the_service_tells_wazuh_and_zeek_and_what_comes_back_changes_nothing(hixdr, tmp_path):
    folder, config = logs.write(tmp_path / "logs", [logs.wazuh(0, level=15)]), tmp_path / "hixdr.yaml"
    config.write_text("{service: {health_port: 0}, outputs: {wazuh: {file: out/w.json}, zeek: {file: out/z.tsv}}}")

    def run():
        assert hixdr("run", folder, "--state", tmp_path / "state", "--config", config, "--until-idle", 0.3).status == 0
        found = hixdr("incidents", "--state", tmp_path / "state", "--format", "json").incidents
        return [one["findings"] for one in found], (tmp_path / "out/w.json").read_text().splitlines()

    first = run()
    with (folder / "alerts.json").open("a") as alerts:
        alerts.writelines(json.dumps(alert_for(line)) + "\n" for line in first[1])

    assert run() == first
    assert [len(part) for part in first] == [1, 1]
    assert f"\n{logs.SERVER}\thost\t" in (tmp_path / "out/z.tsv").read_text()


def test_wazuhs_alerts_of_incidents_are_ignored(feed, taken):
    wazuh = feed("wazuh")
    wazuh.put(make_incident(severity="critical"))

    assert taken([alert_for(line) for line in wazuh.end("7f3a9c1e", "closed")]) == (0, [])


def test_the_zeek_packages_notices_are_ignored_also_when_wazuh_repeats_them(taken):
    listed = re.search(r"Notice::Type \+= \{(.*?)\};", (PLUGINS / "zeek/scripts/notices.zeek").read_text(), re.S)[1]
    notices = [notice(f"Hixdr::{name}") for name in re.findall(r"^\t\t(\w+),", listed, re.M)]

    assert len(notices) == 3
    assert taken([*notices, *map(repeated_by_wazuh, notices)]) == (0, [])


def test_the_alerts_of_hixdrs_drop_rules_are_ignored_also_when_wazuh_repeats_them(taken, tmp_path):
    rules = (PLUGINS / "suricata/response/hixdr-response.rules").read_text()
    written = RuleFile(tmp_path / "own.rules").text([Measure("ban_peer", logs.STRANGER, None)])
    named = re.findall(r'msg:"(.*?)";.* sid:(\d+);', rules + written)
    alerts = [logs.eve(logs.signature(0, int(sid), text, action="blocked")) for text, sid in named]

    assert len(alerts) > rules.count("sid:") > 0
    assert taken([*alerts, *map(repeated_by_wazuh, alerts)]) == (0, [])


def test_rules_and_notices_of_the_users_own_still_count(taken):
    alerts = [logs.eve(logs.signature(0, 1_990_001, "Local")), logs.eve(logs.signature(1, 1_000_001, "hixdr missed"))]

    used, found = taken([*alerts, notice("Site::Hixdr")])

    assert used == 3
    assert found
