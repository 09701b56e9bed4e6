"""The Debian package, with the real dpkg and nftables in a sandbox. systemd checks the unit, but does not run it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from tests import logs
from tests.behaviours import beacon, browsing
from tests.conftest import ROOT, require
from tests.logs import HOUR, NOON, SERVER, STRANGER
from tests.packaging.sandbox import Sandbox, can_be_made
from tests.running import eventually

INSTALL, STATE = "dpkg --force-unsafe-io --force-confold --install /tmp/hixdr.deb", "--state /var/lib/hixdr"
AS_HIXDR = "setpriv --reuid hixdr --regid hixdr --init-groups"
# Training needs torch, so this files a changed copy of the shipped models as `hixdr models update` would.
ADD_MODEL = """
from pathlib import Path
from hixdr.models.bundle import SHIPPED, copy_bundle, load_file, save_model
from hixdr.store import versions
from hixdr.store.database import Store
store, draft = Store(Path("/var/lib/hixdr")), Path("/var/lib/hixdr/draft")
copy_bundle(SHIPPED, draft)
save_model(draft, "fusion.json", load_file(SHIPPED, "fusion.json") + b" ", {})
versions.add(store, draft, versions.Trial(9, (9, 9), 9, (0, 0), 1, (0, 1), 1, (1, 0)), "ana")
"""
BASELINE = """
import sys
from pathlib import Path
from hixdr.store import snapshot
from hixdr.store.database import Store
print(sorted(snapshot.load(Store(Path(sys.argv[1])))[1]["table:sightings"]["key"]))
"""


def test_the_unit_is_valid_and_hardened_with_and_without_the_drop_in(tmp_path):
    require(shutil.which("systemd-analyze"), "systemd")
    unit, drop_ins = tmp_path / "hixdr.service", tmp_path / "hixdr.service.d"
    unit.write_text((ROOT / "packaging/hixdr.service").read_text().replace("/usr/bin/hixdr", "/bin/true"))
    drop_ins.mkdir()

    for most in (17, 20):
        for check in (["verify", "--recursive-errors=no"], ["security", "--offline=true", f"--threshold={most}"]):
            ran = subprocess.run(["systemd-analyze", *check, unit], capture_output=True, text=True)
            assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout
        shutil.copy(ROOT / "packaging/nftables.conf", drop_ins)


@pytest.fixture
def machine(tmp_path):
    require(can_be_made(), "Debian's tools, nftables or the right to make namespaces")
    quick = {"EXTRAS": "", "DPKG_DEB_COMPRESSOR_TYPE": "none", "PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    subprocess.run([ROOT / "packaging/build-deb", tmp_path], env=os.environ | quick, check=True)
    with closing(Sandbox(tmp_path / "sandbox")) as sandbox:
        shutil.move(next(tmp_path.glob("*.deb")), sandbox.root / "tmp/hixdr.deb")
        shutil.copy(Path(__file__).with_name("systemctl"), sandbox.root / "usr/local/sbin")
        sandbox.run("mkdir -p /run/systemd/system; rm -f /usr/sbin/policy-rc.d")
        yield sandbox


def listed(machine, what, state=STATE):
    return [json.loads(line) for line in machine.run(f"hixdr {what} {state} --format json").splitlines()]


def blocks(machine):
    """Whether nftables has it, which ends it in time, and whether Suricata's rules do, which do not."""
    return [STRANGER in machine.run(shown) for shown in ("nft list ruleset", "cat /var/log/hixdr/drop.rules || true")]


def wait_for(machine, words):
    log = machine.root / "run/hixdr.log"
    eventually(lambda: log.exists() and re.search(f"{words}|Traceback|^hixdr: ", log.read_text(), re.MULTILINE), 300)
    assert words in log.read_text()


def set_to_work(machine):
    """A running service with a block, a mark, a baseline and a model of its own."""
    now = time.time() - NOON
    usual = [*browsing(span=4 * HOUR), *beacon(span=4 * HOUR, dst="198.51.100.7")]
    records = [record | {"ts": record["ts"] + now - 4.1 * HOUR} for record in usual]
    records += [logs.http(now + n - 60, "shop", STRANGER, SERVER, url=f"/{n}.php", status=404) for n in range(40)]
    logs.write(machine.root / "tmp/logs", records)
    shutil.copytree(ROOT / "tests/respond/rules", machine.root / "etc/hixdr/rules")
    settings = yaml.safe_load((machine.root / "etc/hixdr/hixdr.yaml").read_text())
    settings |= {"sources": {"files": ["/tmp/logs"]}, "soft_rules": ["rules"], "service": {"grace": 1}}
    settings["response"] = {"mode": "automatic", "nftables": True, "suricata_rule_file": "/var/log/hixdr/drop.rules"}
    (machine.root / "etc/hixdr/hixdr.yaml").write_text(yaml.safe_dump(settings))
    machine.run("""
        install -d -o hixdr /var/log/hixdr
        install -D -t /etc/systemd/system/hixdr.service.d /usr/share/hixdr/nftables.conf
        systemctl reload hixdr""")
    wait_for(machine, "reloaded")
    machine.run("systemctl stop hixdr; systemctl start hixdr")
    eventually(lambda: blocks(machine) == [True, True], 300)
    [harmless] = [one for one in listed(machine, "incidents") if "198.51.100.7" in one["peers"]]
    machine.run(f"""
        hixdr feedback {harmless["id"]} false-positive {STATE}
        {AS_HIXDR} /usr/lib/hixdr/bin/python -c '{ADD_MODEL}'
        hixdr models promote {STATE}""")


def possessions(machine, state="/var/lib/hixdr"):
    kept = {what: listed(machine, what, f"--state {state}") for what in ("marks", "models list")}
    kept["blocks"] = [one for one in listed(machine, "respond list", f"--state {state}") if one["target"] == STRANGER]
    return kept | {"files": machine.run(f"cd {state}; md5sum *.key models/1/*")}


def test_the_package_installs_offline_and_neither_an_upgrade_nor_a_removal_loses_anything(machine):
    assert "systemctl enable --now hixdr" in machine.run(INSTALL)
    assert machine.run("stat -c '%U %a' /var/lib/hixdr; getent passwd hixdr | cut -d: -f7").split() == [
        *("hixdr", "700", "/usr/sbin/nologin")
    ]
    machine.run("systemctl is-active hixdr", status=1)
    machine.run("systemctl start hixdr")
    wait_for(machine, "Following /var/log/suricata/eve.json")

    set_to_work(machine)
    before, process = possessions(machine), machine.run("cat /run/hixdr.pid")
    assert before["marks"] and before["models list"][0]["status"] == "current"
    assert "active" in [one["status"] for one in before["blocks"]]

    # With no room for a backup, the new version must not open the state.
    machine.run("mkdir -p /var/backups/hixdr; mount -t tmpfs -o size=64k tmpfs /var/backups/hixdr")
    assert "No backup was made" in machine.run(INSTALL, status=1)
    machine.run("systemctl start hixdr", status=1)
    older = " ".join(f"/var/backups/hixdr/200{n}0101T000000Z-from-0.0.{n}" for n in range(3))
    machine.run(f"umount /var/backups/hixdr; install -d -o hixdr {older} /var/backups/hixdr/mine")
    machine.run("dpkg --configure hixdr")

    wait_for(machine, "Following /tmp/logs")
    assert machine.run("cat /run/hixdr.pid") != process
    assert blocks(machine) == [True, True]
    *others, backup, mine = machine.run("ls -d /var/backups/hixdr/*").split()
    assert (others, mine) == (older.split()[1:], "/var/backups/hixdr/mine")
    assert possessions(machine) == possessions(machine, backup) == before

    # The hardest case: no service is there to lift the blocks, and at first one of them cannot be lifted.
    machine.run("systemctl stop hixdr; chown root /var/log/hixdr")
    assert "hixdr is not removed" in machine.run("dpkg --remove hixdr", status=1)
    baselines = [machine.run(f"/usr/lib/hixdr/bin/python -c '{BASELINE}' {one}") for one in (backup, "/var/lib/hixdr")]
    assert baselines[0] == baselines[1] != "[]\n"
    machine.run("chown hixdr /var/log/hixdr; dpkg --purge hixdr")

    assert blocks(machine) == [False, False]
    assert not (machine.root / "usr/lib/hixdr").exists()
    assert machine.run("cd /var/lib/hixdr; test -s state.db; md5sum *.key models/1/*") == before["files"]
    assert machine.run(f"stat -c %U {backup}/state.db") == "hixdr\n"
