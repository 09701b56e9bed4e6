import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
import yaml

from hixdr.install import check_machine
from hixdr.install.results import ok
from hixdr.models.bundle import SHIPPED, copy_bundle
from hixdr.service.health import Health, save_health
from hixdr.store.database import Store
from hixdr.store.lock import locked
from tests import logs
from tests.install.machines import contents, put, said
from tests.plugins.wazuh import alert_for
from tests.running import eventually, free_port
from tests.servers import serving


def recent(folder, seconds=0, count=5, format="tsv"):
    now = time.time() - logs.NOON + seconds
    return logs.write(folder, [logs.conn(now - number / 100) for number in range(count)], format)


def texts(results, status, area=None):
    return " ".join(each["text"] for each in results if each["status"] == status and area in (None, each["area"]))


@pytest.fixture
def doctor(hixdr, root, tmp_path, monkeypatch):
    """Without the models' check, which is the slow one and has its own tests."""
    monkeypatch.setattr(check_machine, "check_models", lambda _: [ok("Skipped.")])

    def run(*flags, **settings):
        config = put(tmp_path / "hixdr.yaml", yaml.safe_dump(json.loads(json.dumps(settings, default=str))))
        ended = hixdr("doctor", "--config", config, "--root", root, "--format", "json", *flags)
        results = [json.loads(line) for line in ended.out.splitlines()]
        assert ended.status == bool(texts(results, "failed")), ended.err
        return results

    return run


def test_a_fresh_installation_passes_with_no_settings(hixdr, root):
    done = hixdr("doctor", "--root", root)

    assert done.status == 0
    assert "turn a made-up alert into an incident" in said(done)


def test_a_damaged_model_fails(hixdr, root, tmp_path):
    copy_bundle(SHIPPED, tmp_path / "models")
    put(tmp_path / "models/encoder.onnx", "cut")

    done = hixdr("doctor", "--root", root, "--config", put(tmp_path / "hixdr.yaml", "models: models"))

    assert done.status == 1
    assert "encoder.onnx: does not match its checksum" in said(done)


def test_two_runtimes_over_each_other_fail_with_the_commands_that_mend_it(doctor, tmp_path, monkeypatch):
    put(tmp_path / "site/onnxruntime_gpu-1.20.0.dist-info/METADATA", "Name: onnxruntime-gpu\nVersion: 1.20.0\n")
    monkeypatch.syspath_prepend(tmp_path / "site")

    fault = texts(doctor(), "failed", "runtime")

    assert "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu" in fault


def test_a_runtime_that_does_not_load_is_a_failed_check_and_no_traceback(root, tmp_path):
    put(tmp_path / "site/onnxruntime/__init__.py", "raise ImportError('libcudart is missing')")
    command = [sys.executable, "-m", "hixdr", "doctor", "--root", root]

    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}, capture_output=True, text=True
    )

    assert (done.returncode, done.stderr) == (1, "")
    assert "libcudart" in done.stdout


def test_a_sound_site_passes_and_nothing_is_changed(doctor, tmp_path):
    recent(tmp_path / "site/zeek", count=5000)
    put(tmp_path / "site/zeek/old.log.gz", gzip.compress((tmp_path / "site/zeek/conn.log").read_bytes()))
    recent(tmp_path / "site/eve", format="eve")
    before = contents(tmp_path / "site")
    outputs = {"wazuh": {"file": "site/wazuh.json"}, "zeek": {"file": "site/verdicts.tsv"}}

    results = doctor("--state", tmp_path / "site/state", sources={"files": ["site/zeek", "site/eve"]}, outputs=outputs)

    assert not texts(results, "failed") + texts(results, "warning", "sources")
    assert "hold zeek.conn" in texts(results, "ok", "sources")
    assert texts(results, "ok", "sources").count("keep this machine's time") == 2
    assert contents(tmp_path / "site") == before


@pytest.mark.parametrize(
    ("settings", "area", "words"),
    [
        ({"outptus": {"a": 1}}, "settings", 'The nearest known one is "outputs"'),
        ({"sources": {"files": "missing"}}, "sources", "does not exist. Check the path"),
        ({"sources": {"files": "hixdr.yaml"}}, "sources", "of no use to hixdr"),
        ({"sources": {"sockets": [{"path": "/nowhere/eve.sock"}]}}, "sources", "cannot make the socket"),
        ({"outputs": {"wazuh": {"file": "missing/w.json"}}}, "outputs", "cannot be written"),
        ({"outputs": {"webhooks": [{"url": {"env": "HIXDR_UNSET"}}]}}, "settings", "HIXDR_UNSET holds no secret"),
        ({"response": {"mode": "automatic"}}, "response", "no actuator is set"),
        ({"response": {"suricata_socket": "missing.sock"}}, "response", "docs/response.md"),
    ],
)
def test_each_fault_fails_and_says_what_to_do(doctor, settings, area, words):
    assert words in texts(doctor(**settings), "failed", area)


def test_servers_are_tried_and_nothing_is_taken_from_them(doctor):
    with serving(lambda _: (200, {"count": 7})) as server:
        sources = {"indices": [{"url": server.url}], "redis": [{"url": f"redis://127.0.0.1:{free_port()}"}]}
        results = doctor(sources=sources)

    assert "has 7 documents in wazuh-alerts-*" in texts(results, "ok", "sources")
    assert "cannot be reached (Connection refused)" in texts(results, "failed", "sources")
    assert [request.method for request in server.requests] == ["GET"]


@pytest.mark.parametrize(
    ("seconds", "status", "words"),
    [(7200, "failed", "ahead of this machine's clock"), (-7200, "warning", "was written just now")],
)
def test_a_sensor_whose_clock_is_off_is_named(doctor, tmp_path, seconds, status, words):
    assert words in texts(doctor(recent(tmp_path / "logs", seconds)), status, "sources")


def test_logs_that_would_be_read_twice_are_named(doctor, tmp_path):
    shutil.copy(recent(tmp_path / "logs", format="eve") / "eve.json", tmp_path / "logs/hixdr-eve.json")

    assert "hold the same records" in texts(doctor(tmp_path / "logs"), "warning")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"problems": ["Zeek has been silent."]}, "Zeek has been silent."),
        ({"updated_at": -3600}, "has given no sign for"),
        ({"updated_at": 3600}, "clock has gone back"),
    ],
)
def test_the_running_services_own_trouble_fails(doctor, tmp_path, changes, words):
    state = tmp_path / "state"
    with Store(state, create=True) as store:
        save_health(store, Health("run", **changes | {"updated_at": time.time() + changes.get("updated_at", 0)}))
    assert "It is not running" in texts(doctor("--state", state), "warning", "service")

    with locked(state):
        assert words in texts(doctor("--state", state), "failed", "service")


def test_a_plugin_that_lost_a_file_or_gets_no_incidents_is_named(doctor, hixdr, root):
    hixdr("install", "zeek", "--root", root)
    assert "Zeek has this version's files" in texts(doctor(), "ok", "plugins")
    (root / "opt/zeek/share/zeek/site/hixdr/tags.zeek").unlink()

    warnings = texts(doctor(), "warning", "plugins")

    assert "Run: hixdr install zeek" in warnings
    assert "Set outputs.zeek" in warnings


def test_files_are_tried_as_the_account_that_owns_the_state(root, as_root):
    # Another account cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.chown(recent(folder / "logs"), "root", "daemon")
        (folder / "logs").chmod(0o750)
        (folder / "state").mkdir()
        shutil.chown(folder / "state", "nobody")
        flags = [folder / "logs/conn.log", "--state", folder / "state", "--root", root, "--format", "json"]

        done = subprocess.run([sys.executable, "-m", "hixdr", "doctor", *flags], capture_output=True, text=True)

    assert done.returncode == 1
    assert "usermod -aG daemon" in texts(list(map(json.loads, done.stdout.splitlines())), "failed", "sources")


def test_a_test_incident_reaches_every_output_comes_back_from_wazuh_and_causes_no_response(doctor, tmp_path):
    alerts, collected = put(tmp_path / "alerts.json", ""), put(tmp_path / "wazuh.json", "")
    table = put(tmp_path / "verdicts.tsv", "#fields\n10.0.0.5\thost\treal\n")
    response = {"mode": "automatic", "zeek_watch_list": "watch.tsv", "wazuh_orders": "orders.json"}
    Store(tmp_path / "state", create=True).close()
    wazuh = threading.Thread(target=lambda: put(alerts, json.dumps(alert_for(eventually(collected.read_text))) + "\n"))
    wazuh.start()
    with serving() as chat:
        hook = {"url": {"file": put(tmp_path / "hook", chat.url)}}
        outputs = {"wazuh": {"file": collected}, "zeek": {"file": table}, "webhooks": [hook]}

        results = doctor(
            alerts, "--send-test", "--wait", 90, "--state", tmp_path / "state", outputs=outputs, response=response
        )

    wazuh.join()
    assert "came back as an alert" in texts(results, "ok", "test")
    assert json.loads(alerts.read_text())["rule"]["level"] == 3
    assert b"This is a test" in chat.requests[0].body
    assert [line.split("\t")[0] for line in table.read_text().splitlines()[2:]] == ["10.0.0.5", "192.0.2.10"]
    assert not [*tmp_path.glob("watch.tsv"), *tmp_path.glob("orders.json")]
    with Store(tmp_path / "state") as store:
        assert not store.db.execute("SELECT * FROM incidents").fetchall()


def test_a_test_that_wazuh_does_not_pick_up_fails(doctor, tmp_path):
    results = doctor(
        put(tmp_path / "alerts.json", ""), "--send-test", "--wait", 0, outputs={"wazuh": {"file": "w.json"}}
    )

    assert "the test is no alert" in texts(results, "failed", "test")
