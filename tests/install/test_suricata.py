"""With the real Suricata, on a copy of its stock settings."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import require
from tests.install.machines import PROGRAMS, SETTINGS, proposed_settings, put, said
from tests.plugins.make_zeek_trace import FILE as CALLS

STOCK = Path("/etc/suricata/suricata.yaml")
OTHER = "%YAML 1.1\n---\nsensor-name: mine\n"


@pytest.fixture
def settings(root):
    require(shutil.which("suricata") and STOCK.exists(), "Suricata (make components)")
    (root / PROGRAMS["suricata"]).unlink()
    put(root / "etc/suricata/other.yaml", OTHER)
    return put(root / SETTINGS["suricata"], STOCK.read_text())


def dumped(settings):
    run = subprocess.run(["suricata", "-c", settings, "--dump-config"], capture_output=True, text=True, check=True)
    return set(run.stdout.splitlines()), run.stdout + run.stderr


def replay(settings, capture, folder, rules="/dev/null"):
    folder.mkdir()
    quiet = ["--runmode", "single", "-k", "none", "--set", "unix-command.enabled=no"]
    subprocess.run(
        ["suricata", "-c", settings, "-r", capture, "-S", rules, "-l", folder, *quiet], check=True, timeout=120
    )
    return {path.name: list(map(json.loads, path.read_text().splitlines())) for path in folder.glob("*.json")}


def test_suricata_writes_what_hixdr_wants_and_the_users_own_log_as_before(hixdr, root, settings, shared_data, tmp_path):
    capture = shared_data / "formats/suricata/pcaps/wikipedia.pcap"
    rule = (
        'alert http any any -> any any (msg:"Page"; http.uri; content:"/"; metadata:mitre_technique_id T1071; sid:1;)\n'
    )
    rules = put(tmp_path / "local.rules", rule)
    before = replay(settings, capture, tmp_path / "before", rules)

    done = hixdr("install", "suricata", "--root", root)

    assert "Suricata has checked" in done.out, done.err
    after = replay(settings, capture, tmp_path / "after", rules)
    assert sorted(sorted(record) for record in after["eve.json"]) == sorted(map(sorted, before["eve.json"]))
    name = Path(proposed_settings(done)["sources"]["files"][0]).name
    assert {record["event_type"] for record in after[name]} >= {"alert", "dns", "flow", "http", "stats"}
    assert all("community_id" in record for record in after[name] if "dest_port" in record)
    alert = next(record for record in after[name] if record["event_type"] == "alert")
    assert (alert["verdict"]["action"], alert["alert"]["metadata"]) == ("alert", {"mitre_technique_id": ["T1071"]})
    hixdr("scan", tmp_path / "after" / name, "--stats", tmp_path / "stats.json")
    assert json.loads((tmp_path / "stats.json").read_text())["used"] == len(after[name])


def test_a_reader_that_never_reads_cannot_stall_suricata(hixdr, root, settings, tmp_path):
    hixdr("install", "suricata", "--root", root)

    logs = replay(settings, CALLS, tmp_path / "logs")

    assert "outputs.hixdr.eve-log.filetype = regular" in dumped(settings)[0]
    assert [record["flow"]["state"] for record in logs["hixdr-eve.json"] if "flow" in record] == ["closed"] * 4


@pytest.mark.parametrize(
    ("include", "is_second_key"),
    [
        ("", False),
        ("include:\n  - other.yaml  # mine\n", False),
        ("include:\n- other.yaml\n\nmax-pending-packets: 512\n", False),
        ("include: other.yaml\n", True),
    ],
)
def test_every_setting_of_the_users_stays_in_force(hixdr, root, settings, include, is_second_key):
    original = put(settings, settings.read_text() + include).read_text()
    before = dumped(settings)[0]

    done = hixdr("install", "suricata", "--root", root, "--response")

    after, printed = dumped(settings)
    assert after > before | {"rule-files.hixdr = /etc/suricata/hixdr-response.rules"}
    assert ("deprecated" in printed) == ("second `include`" in said(done)) == is_second_key
    hixdr("uninstall", "suricata", "--root", root)
    assert settings.read_text() == original


def test_an_include_that_the_user_adds_to_hixdrs_list_outlives_it(hixdr, root, settings):
    hixdr("install", "suricata", "--root", root)
    put(settings, settings.read_text() + "  - other.yaml\n")

    assert hixdr("uninstall", "suricata", "--root", root).status == 0

    assert "sensor-name = mine" in dumped(settings)[0]
    assert "hixdr" not in settings.read_text()


def test_it_suits_a_suricata_with_no_stats_and_with_loggers_that_may_stand_only_once(hixdr, root, settings):
    without = re.sub(r"(?m)^(stats:\n  enabled:) yes", r"\1 no", settings.read_text())
    outputs = "outputs: [{eve-log: {enabled: yes, filename: eve.json, types: [alert, anomaly, drop]}}]\n"
    put(settings, without + outputs)

    done = hixdr("install", "suricata", "--root", root)

    assert "Suricata has checked" in done.out, done.err


def test_the_real_check_rolls_a_broken_include_back(hixdr, root, settings):
    put(settings.with_name("hixdr.yaml"), "outputs: [")

    done = hixdr("install", "suricata", "--root", root)

    assert done.status == 2
    assert settings.read_text() == STOCK.read_text()
