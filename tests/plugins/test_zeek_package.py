"""No Zeek runs here: the scripts are parsed, and the table is read as Zeek's input reader would."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from hixdr.adapters.zeek import TELLTALES, mapping
from hixdr.incidents.model import Grounds
from hixdr.inputs.live import zeek as link
from hixdr.install.machine import PLUGINS
from hixdr.respond.actuators.zeek import WatchList
from tests.conftest import ROOT, require
from tests.outputs.factories import HOSTILE, HOUR, NINE, make_finding, make_incident
from tests.plugins import make_zeek_trace

PACKAGE, PROGRAMS = PLUGINS / "zeek", Path(sys.executable).parent
PROVEN = Grounds(outbound=True, proven=True)


def rows(lines):
    """By address."""
    header, *rest = (line.split("\t") for line in lines)
    assert header[0] == "#fields"
    return {row[0]: dict(zip(header[1:], row, strict=True)) for row in rest if not row[0].startswith("#")}


def declared(record):
    body = re.search(rf"type {record}: record \{{(.*?)\}};", (PACKAGE / "scripts/tables.zeek").read_text(), re.S)[1]
    return set(re.findall(r"^\t\t(\w+):", body, re.M))


def test_every_script_parses(tmp_path):
    scripts = sorted(PACKAGE.rglob("*.zeek"))
    for number, script in enumerate(scripts):
        text = re.sub("# @TEST-START-FILE.*?# @TEST-END-FILE", "", script.read_text(), flags=re.S)
        (tmp_path / f"{number}.zeek").write_text(text)
        parsed = subprocess.run([PROGRAMS / "zeek-script", "parse", "--quiet", tmp_path / f"{number}.zeek"])
        assert parsed.returncode == 0, script
    assert len(scripts) > 10


def test_zkg_installs_the_package_and_hixdr_install_then_uses_that_copy(hixdr, tmp_path, monkeypatch):
    # zkg works through GitPython, which refuses an older Git.
    monkeypatch.setenv("PATH", str(ROOT / ".components/git/bin"), prepend=os.pathsep)
    version = re.findall(r"\d+", subprocess.check_output(["git", "--version"], text=True))
    require([*map(int, version[:2])] >= [2, 52], "Git 2.52 or later (make components)")
    source, site = shutil.copytree(PACKAGE, tmp_path / "hixdr"), tmp_path / "root/opt/zeek/share/zeek/site"
    for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.test commit -qm Package"):
        subprocess.run(["git", *words.split()], cwd=source, check=True)
    folders = "".join(f"{name}_dir = {tmp_path / name}\n" for name in ("state", "plugin", "bin"))
    (tmp_path / "zkg.conf").write_text(f"[sources]\n[paths]\nscript_dir = {site}\n{folders}")
    command = [PROGRAMS / "zkg", "--configfile", tmp_path / "zkg.conf", "install", "--force", "--skiptests", source]

    subprocess.run(command, env=os.environ | {"ZKG_DEFAULT_SOURCE": ""}, check=True, capture_output=True)

    assert sorted(os.listdir(site / "packages/hixdr")) == sorted(os.listdir(PACKAGE / "scripts"))  # noqa: PTH208
    (site / "local.zeek").write_text("@load packages\n")
    assert hixdr("install", "zeek", "--root", tmp_path / "root").status == 0
    assert "@load ./packages/hixdr\n" in (site / "local.zeek").read_text()
    assert hixdr("uninstall", "zeek", "--root", tmp_path / "root").status == 0
    assert (site / "packages/hixdr/__load__.zeek").exists()


def test_btest_finds_the_tests_and_their_inputs_are_what_hixdr_writes(feed, tmp_path):
    testing = shutil.copytree(PACKAGE / "testing", tmp_path / "testing")
    listed = subprocess.check_output([PROGRAMS / "btest", "-l"], cwd=testing, text=True)
    fixture = (testing / "Files/verdicts.tsv").read_text().splitlines()
    incident = make_incident(summary="It calls on a timer.", findings=(make_finding(grounds=PROVEN),))

    assert len(listed.split()) == len(list(testing.glob("tests/*.zeek")))
    assert feed("zeek").put(incident) == fixture[:-1]
    assert make_zeek_trace.FILE.read_bytes() == make_zeek_trace.content()


def test_the_scripts_and_hixdr_agree_on_columns_topic_and_logs(feed, tmp_path):
    publishing = (PACKAGE / "scripts/publish.zeek").read_text()
    published = re.findall(r'"(\w+)"', re.search(r"published_logs = set\((.*?)\)", publishing, re.S)[1])

    assert rows(feed("zeek").put(make_incident()))["10.0.0.5"].keys() == declared("Key") | declared("Verdict")
    assert set(WatchList(tmp_path).text([]).split()[1:]) == declared("Key") | declared("Watch")
    assert f'log_topic = "{link.TOPIC}"' in publishing
    assert f"Cluster::publish(log_topic, {link.EVENT}, path," in publishing
    assert set(published) == set(filter(mapping, TELLTALES))


def test_only_a_proven_outside_peer_is_flagged(feed):
    findings = [
        make_finding(peer="203.0.113.9", grounds=PROVEN),
        make_finding(peer="203.0.113.10"),
        make_finding(peer="203.0.113.11", grounds=PROVEN, severity="low"),
        make_finding(peer="10.0.0.20", grounds=replace(PROVEN, peer_inside=True)),
        make_finding(peer="198.51.100.53", grounds=replace(PROVEN, via_hub=True)),
    ]

    table = rows(feed("zeek").put(make_incident(hosts=("10.0.0.5", "web01", "2001:db8::5"), findings=tuple(findings))))

    roles = {address: row["role"] for address, row in table.items()}
    assert roles == {"10.0.0.5": "host", "2001:db8::5": "host", "203.0.113.9": "peer"}


def test_an_address_shows_its_gravest_current_incident_and_leaves_with_the_last(feed):
    zeek = feed("zeek", lifetime="1d")
    stale = make_incident(id="stale", log_odds=9.0, end=NINE - timedelta(days=2))
    lesser = make_incident(id="lesser", severity="medium", log_odds=1.0, end=NINE + 7 * HOUR)
    shown = [rows(zeek.put(stale, make_incident(id="grave"), lesser))["10.0.0.5"]["incident"]]
    inode = zeek.file.stat().st_ino
    zeek.end("stale", "closed")
    assert zeek.file.stat().st_ino != inode

    shown.append(rows(zeek.end("grave", "false"))["10.0.0.5"]["incident"])

    assert shown == ["grave", "lesser"]
    assert rows(zeek.end("lesser", "closed")) == {}


def test_log_text_cannot_add_a_row_or_a_column_and_secrets_stay_out(feed):
    summary = "token=hunter2 \\x09\\x1b\n10.9.9.9\thost\t" + HOSTILE.replace("\udcff", "")

    table = rows(feed("zeek").put(make_incident(summary=summary)))

    decoded = re.sub(r"\\x(\w\w)", lambda code: chr(int(code[1], 16)), table["10.0.0.5"]["summary"])
    assert list(table) == ["10.0.0.5"]
    assert decoded.isprintable()
    assert "hunter2" not in decoded
