import ast
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from hixdr.install.machine import PLUGINS
from tests import logs
from tests.plugins.wazuh import rules

SCRIPT = PLUGINS / "wazuh/custom-hixdr"


def alert(at=0, **more):
    record = logs.wazuh(at, **more)
    return json.dumps({"timestamp": logs.stamp(record["ts"]), **record["document"]})


@pytest.fixture
def spool(tmp_path):
    (tmp_path / "spool").mkdir()
    return tmp_path / "spool"


@pytest.fixture
def integrate(tmp_path, spool):
    """As Wazuh's integrator does it. With -S, the script finds nothing but the standard library."""

    def run(text, options=None, hook=spool, tail=("10", "3", "> /dev/null 2>&1")):
        files = [tmp_path / "custom-hixdr-1-2.alert", tmp_path / "custom-hixdr-1-2.options"]
        for file, content in zip(files, (text, options or ""), strict=True):
            file.write_text(content + "\n")
        arguments = [files[0], "", hook, "", *([files[1] if options else ""] if len(tail) > 1 else []), *tail]
        ended = subprocess.run([sys.executable, "-IS", SCRIPT, *arguments], capture_output=True, text=True, timeout=60)
        for file in files:
            file.unlink()
        return ended.returncode, ended.stdout + ended.stderr

    return run


def test_alerts_handed_over_while_hixdr_is_down_are_all_read_when_it_starts(integrate, spool, hixdr, tmp_path):
    (tmp_path / "hixdr.yaml").write_text("service: {health_port: 0}")
    assert integrate(alert(0)) == (0, "")
    assert integrate(alert(1, level=15, text="Rootkit found"), tail=["> /dev/null 2>&1"]) == (0, "")

    ran = hixdr("run", spool, "--state", tmp_path / "state", "--config", tmp_path / "hixdr.yaml", "--until-idle", 0.3)

    assert ran.status == 0, ran.err
    (incident,) = hixdr("incidents", "--state", tmp_path / "state", "--format", "json").incidents
    assert "Rootkit found" in incident["summary"]


def test_the_spool_is_bounded_and_only_its_own_oldest_parts_go(integrate, spool):
    (spool / "notes.txt").write_text("mine")
    for number in range(40):
        assert integrate(alert(number, text="x" * 40_000), '{"max_mb": 1}') == (0, "")

    parts = sorted(spool.glob("alerts-*"))
    kept = [json.loads(line)["id"].split(".")[0] for part in parts for line in part.read_text().splitlines()]
    assert kept == [str(int(logs.NOON) + number) for number in range(8, 40)]
    assert {part.stat().st_mode & 0o777 for part in parts} == {0o640}
    assert (spool / "notes.txt").exists()


def test_half_a_line_from_a_full_disk_does_not_take_the_next_alert(integrate, spool):
    (spool / "alerts-0000000007.json").write_text('{"timest')

    integrate(text := alert())

    assert (spool / "alerts-0000000007.json").read_text().splitlines()[1] == text


@pytest.mark.parametrize(
    ("given", "words", "kept"),
    [
        ({"text": "alertdate='2026 Mar 04'"}, "<alert_format>json", 0),
        ({"text": "{" + "x" * (2 << 20) + "}"}, "larger than 1 MiB", 0),
        ({"hook": "https://hixdr.example"}, "full path", 0),
        ({"hook": "/nowhere/hixdr"}, "/nowhere/hixdr: No such file", 0),
        ({"options": '{"max_mb": "much"}'}, "the alert was kept", 1),
    ],
    ids=["format", "size", "url", "folder", "options"],
)
def test_a_fault_ends_in_one_line_for_wazuhs_log(integrate, spool, given, words, kept):
    status, said = integrate(**{"text": alert()} | given)

    assert (status, said.count("\n"), len(list(spool.iterdir()))) == (1, 1, kept)
    assert words in said


def test_the_script_suits_wazuhs_python_and_can_wait_for_nothing():
    tree = ast.parse(SCRIPT.read_text(), feature_version=(3, 9))

    imported = {name.name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names}

    assert imported == {"os", "sys", "json"}


def test_the_agents_commands_give_metrics_that_hixdr_reads_and_takes_for_no_alert(hixdr, tmp_path):
    settings = ElementTree.fromstring(f"<all>{(PLUGINS / 'wazuh/agent.xml').read_text()}</all>")
    ((groups, rule),) = [(groups, rule) for groups, rule in rules() if rule.findtext("if_sid") == "530"]
    lines, printed = [], []
    for entry in settings.findall("agent_config[@os='Linux']/localfile"):
        printed.append(subprocess.check_output(entry.findtext("command"), shell=True, text=True).strip())
        text = f"ossec: output: '{entry.findtext('alias')}': {printed[-1]}"
        assert text.startswith(rule.findtext("match").removeprefix("^"))
        record = alert(level=int(rule.get("level")), id=rule.get("id"), groups=groups.strip(",").split(","))
        lines.append(json.dumps(json.loads(record) | {"full_log": text}) + "\n")
    (tmp_path / "alerts.json").write_text("".join(lines))

    found = hixdr("scan", tmp_path / "alerts.json", "--events", tmp_path / "e.ndjson", "--format", "json").incidents

    cpu, memory = map(json.loads, (tmp_path / "e.ndjson").read_text().splitlines())
    assert (cpu["hixdr.kind"], memory["hixdr.kind"], found) == ("metric", "metric", [])
    assert [cpu["host.cpu.usage"], memory["hixdr.memory_usage"]] == pytest.approx([float(p) / 100 for p in printed])
    assert 0 < memory["hixdr.memory_usage"] < 1
