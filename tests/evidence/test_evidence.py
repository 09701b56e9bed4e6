import io
import json
import shutil
import subprocess
import time
import zipfile
from dataclasses import replace

import pytest
import stix2
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.config import Settings
from hixdr.config.evidence import EvidenceSettings
from hixdr.evidence import duties, layout
from hixdr.evidence.export import export
from hixdr.evidence.verify import verify
from hixdr.incidents.model import Action, Attribution, Grounds
from hixdr.store import chain, incidents, keys
from hixdr.store.database import Store
from hixdr.store.incidents import Original
from tests.conftest import require
from tests.outputs.factories import HOSTILE, make_finding, make_incident

CASE = make_incident(findings=(make_finding(evidence=(17, 18), grounds=Grounds(outbound=True)),))
LINES = {17: Original("zeek/conn.log", "line", "1\tCx1\t10.0.0.5"), 18: Original("zeek/conn.log", "line", "2\tCx2")}
OTHER = make_incident(id="0therca5e", host="10.9.9.9", summary="The payroll server leaks.")


def fill(folder):
    store = Store(folder, create=True)
    chain.record(store, "root", "settings", "settings", {"changed": ["allow"], "allow": "10.8.8.8"})
    chain.record(store, "hixdr", "models", "models", {"version": "shipped"})
    incidents.put(store, CASE, LINES)
    incidents.put(store, OTHER, {5: Original("hr.log", "line", "payroll")})
    incidents.set_status(store, CASE.id, "acknowledged", "alice", "asked Bob Smith")
    return store


@pytest.fixture
def store(tmp_path):
    with fill(tmp_path / "state") as store:
        yield store


@pytest.fixture
def exported(hixdr, store, tmp_path):
    def run(*flags, id=CASE.id):
        path = tmp_path / "case.zip"
        made = hixdr("evidence", "export", id, "--state", store.folder, "--output", path, *flags)
        assert made.status == 0, made.err
        return path

    return run


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with fill(tmp_path_factory.mktemp("state")) as store:
        return export(store, CASE.id, "alice").content


def members(content):
    with zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def fault(hixdr, tmp_path):
    def found(content, *flags):
        (tmp_path / "changed.zip").write_bytes(content)
        run = hixdr("evidence", "verify", tmp_path / "changed.zip", *flags)
        assert run.status == 1, run.out + run.err
        return " ".join(run.out.split())

    return found


def test_an_export_verifies_with_the_state_gone_and_tells_the_story(hixdr, store, exported):
    hixdr("evidence", "key", "rotate", "--state", store.folder, "--owner", "Example SOC")
    path, key = exported(), store.fact(chain.HEAD)["key"]
    shutil.rmtree(store.folder)

    run = hixdr("evidence", "verify", path)

    assert run.status == 0 and "Example SOC" in run.out and key in run.out
    report = members(path)["report.html"].decode()
    assert all(text in report for text in (CASE.summary, "Cx1", "zeek/conn.log:17", "alice", "Bob Smith", "Models"))
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_export_tells_nothing_of_other_incidents_or_of_the_settings_values(exported):
    everything = b"".join(members(exported()).values()).decode("latin-1")

    assert not [text for text in (OTHER.id, "10.9.9.9", "payroll", "hr.log", "10.8.8.8") if text in everything]


def test_packing_the_same_files_anew_is_no_change(sample, tmp_path):
    (tmp_path / "again.zip").write_bytes(zipped(members(sample), zipfile.ZIP_STORED))

    assert verify(tmp_path / "again.zip").manifest.incident == CASE.id


@pytest.mark.parametrize("name", layout.MEMBERS)
def test_a_changed_cut_or_removed_file_is_named(sample, fault, name):
    files = members(sample)
    middle = len(files[name]) // 2
    flipped = files[name][:middle] + bytes([files[name][middle] ^ 1]) + files[name][middle + 1 :]

    for content in (flipped, files[name][:middle], files[name] + b"\n"):
        assert name in fault(zipped(files | {name: content}))
    del files[name]
    assert f"{name}: has been removed" in fault(zipped(files))


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda rows: [*rows[:2], *rows[3:]], "custody.jsonl:3"),
        (lambda rows: [*rows[:2], rows[1], *rows[2:]], "custody.jsonl:3"),
        (lambda rows: [rows[0], rows[2], rows[1], *rows[3:]], "custody.jsonl:2"),
        (lambda rows: [row.replace(b"Bob", b"Eve") for row in rows], "custody.jsonl:5"),
        (lambda rows: rows[:4], "custody.jsonl:5: its end is cut off"),
    ],
)
def test_a_removed_added_reordered_or_changed_entry_is_named_by_its_line(sample, fault, change, place):
    files = members(sample)
    files["custody.jsonl"] = b"".join(change(files["custody.jsonl"].splitlines(keepends=True)))

    assert place in fault(zipped(files))


def test_nothing_can_be_added_to_the_zip_moved_in_it_or_cut_from_it(sample, fault):
    files = members(sample)

    assert "../extra.txt: has been added" in fault(zipped(files | {"../extra.txt": b"x"}))
    assert "has been moved" in fault(zipped(dict(reversed(files.items()))))
    assert "added after its end" in fault(sample + b"x")
    assert "added or removed" in fault(b"x" + sample)
    assert "cut off" in fault(sample[:-1])
    assert "in or after report.html" in fault(sample[: sample.index(b"report.html") + 99])
    assert "not a zip" in fault(b"")


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_byte_fails_or_leaves_every_file_as_it_was(sample, tmp_path_factory, data):
    # Keys and salts differ from run to run, and with them the size.
    at = data.draw(st.integers(-900, 900) | st.integers(0, 1 << 16)) % len(sample)
    damaged = bytearray(sample)
    damaged[at] ^= data.draw(st.integers(1, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(damaged)

    try:
        verify(path)
    except layout.Broken:
        return
    assert members(path) == members(sample)


def test_a_zip_bomb_is_refused_unread_and_a_repetitive_log_line_is_none(hixdr, sample, fault, store, exported):
    assert "zip bomb" in fault(zipped(members(sample) | {"links.txt": bytes(20 << 20)}))
    assert "far more" in fault(zipped({f"{number:099}": b"" for number in range(999)}))

    incidents.put(store, CASE, {19: Original("http.log", "line", "A" * (3 << 20))})
    assert hixdr("evidence", "verify", exported()).status == 0


def resigned(store, files):
    """As one could who holds today's key."""
    manifest = json.loads(files["manifest.json"])
    manifest["files"] = {name: layout.Listing.of(files[name]).model_dump() for name in manifest["files"]}
    text = json.dumps(manifest).encode()
    signature = keys.private(store, manifest["head"]["key"]).sign(text)
    return zipped(files | {"manifest.json": text, "manifest.sig": signature})


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("incident.json", b"high", b"low"), ("lines.jsonl", b"Cx2", b"Cx3"), ("custody.jsonl", b"alice", b"carol")],
)
def test_signing_the_manifest_anew_does_not_hide_a_change(store, exported, fault, name, old, new):
    files = members(exported())

    assert name in fault(resigned(store, files | {name: files[name].replace(old, new)}))


def test_a_given_key_is_accepted_through_rotations_and_a_stranger_is_not(
    hixdr, store, exported, sample, fault, tmp_path
):
    pem = hixdr("evidence", "key", "show", "--state", store.folder, "--pem").out
    (tmp_path / "key.pem").write_bytes(pem.replace("\n", "\r\n").encode("utf-8-sig"))
    first = store.fact(chain.HEAD)["key"]
    for _ in range(2):
        hixdr("evidence", "key", "rotate", "--state", store.folder)
    path = exported()

    assert hixdr("evidence", "verify", path, "--key", tmp_path / "key.pem").status == 0
    assert hixdr("evidence", "verify", path, "--key", first.upper()).status == 0
    assert "not by yours" in fault(sample, "--key", first)
    assert hixdr("evidence", "verify", path, "--key", "").status == 2
    assert "No such file" in hixdr("evidence", "verify", path, "--key", tmp_path / "kye.pem").err
    assert [file.stat().st_mode & 0o777 for file in store.folder.glob("*.key")] == [0o600]


def test_a_lost_key_stops_nothing_and_is_not_hidden(hixdr, store, exported, fault):
    lost = store.fact(chain.HEAD)["key"]
    next(store.folder.glob("*.key")).unlink()
    path = exported()

    assert "An earlier key was lost" in hixdr("evidence", "verify", path).out
    assert "not by yours" in fault(path.read_bytes(), "--key", lost)


def test_a_head_from_the_siem_ties_the_export_and_the_state_to_it(hixdr, store, exported, fault):
    head = store.fact(chain.HEAD)
    path = exported()

    assert set(head) == {"entry", "hash", "key", "signature", "at"}
    assert hixdr("evidence", "verify", path, "--head", head["hash"]).status == 0
    assert hixdr("evidence", "check", "--state", store.folder, "--head", head["hash"]).status == 0
    assert "the hash that you gave" in fault(path.read_bytes(), "--head", "1" * 64)
    assert hixdr("evidence", "check", "--state", store.folder, "--head", "1" * 64).status == 1


def test_openssl_checks_the_signature_as_the_report_says(sample, tmp_path):
    require(shutil.which("openssl"), "openssl")
    zipfile.ZipFile(io.BytesIO(sample)).extractall(tmp_path)
    command = "openssl pkeyutl -verify -pubin -inkey key.pem -rawin -in manifest.json -sigfile manifest.sig"

    assert command in (tmp_path / "report.html").read_text()
    assert subprocess.run(command.split(), cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("UPDATE history SET who = 'carol' WHERE who = 'alice'", "entry 7: does not match"),
        ("DELETE FROM history WHERE entry = 4", "entry 4: has been removed"),
        ("DELETE FROM links WHERE entry = 7", "entry 7"),
        ("UPDATE history SET details = 'x' WHERE entry = 4", "the chain"),
    ],
)
def test_an_edit_of_the_stored_history_is_found(hixdr, store, edit, fault):
    store.db.execute(edit)

    run = hixdr("evidence", "check", "--state", store.folder)

    assert run.status == 1 and fault in run.out


@pytest.mark.parametrize(
    "edit", ["UPDATE originals SET text = 'x'", "UPDATE documents SET document = replace(document, '60 s', '9 s')"]
)
def test_evidence_that_was_edited_in_the_database_is_not_signed_for(hixdr, store, tmp_path, edit):
    store.db.execute(edit)

    run = hixdr("evidence", "export", CASE.id, "--state", store.folder, "--output", tmp_path / "case.zip")

    assert run.status == 2 and "differs from what was signed" in " ".join(run.err.split())
    assert not (tmp_path / "case.zip").exists()


def test_retention_forgets_without_breaking_the_chain(hixdr, store, exported):
    chain.record(store, "alice", "logged in", "console", {})
    store.db.execute("DELETE FROM incidents WHERE id = ?", [OTHER.id])

    chain.forget(store, [OTHER.id], time.time() + 1)

    assert {entry.subject for entry in chain.entries(store, "1")} == {CASE.id, "settings", "models", "chain"}
    assert hixdr("evidence", "check", "--state", store.folder).status == 0
    assert hixdr("evidence", "verify", exported()).status == 0


def test_a_hold_covers_what_was_merged_into_the_case(hixdr, store, exported):
    incidents.set_status(store, OTHER.id, "merged", "hixdr", into=CASE.id)

    hixdr("evidence", "hold", OTHER.id, "--state", store.folder, "--note", "police asked")

    assert [each.held for each in incidents.select(store, "1")] == [True, True]
    files = members(exported(id=OTHER.id))
    assert b"police asked" in files["report.html"] and b"payroll" in files["lines.jsonl"]
    hixdr("evidence", "release", CASE.id, "--state", store.folder)
    assert [each.held for each in incidents.select(store, "1")] == [False, False]


def test_a_live_incidents_rewrites_take_one_entry_and_an_old_key_is_replaced(store, monkeypatch):
    before, now = store.fact(chain.HEAD), time.time()
    (job,) = duties.jobs(Settings(evidence=EvidenceSettings(seal_after="15m", rotate_after="1h")))
    for number in range(50):
        incidents.put(store, replace(CASE, summary=str(number)), {})
    job.turn(store)
    assert store.fact(chain.HEAD) == before

    monkeypatch.setattr(time, "time", lambda: now + 4000)
    job.turn(store)
    job.turn(store)

    assert [entry.what for entry in chain.entries(store, "entry > ?", [before["entry"]])] == ["updated", "key"]


@pytest.mark.parametrize("flags", [(), ("--pseudonymise",)])
def test_the_stix_bundle_is_valid_whatever_the_logs_held(store, exported, flags):
    text = HOSTILE.replace("\udcff", "")
    odd = make_finding(id="f2", host="laptop", peer="2001:db8::9", domain=text, user=text, summary=text)
    incidents.put(store, replace(CASE, peers=(*CASE.peers, odd.peer), findings=(*CASE.findings, odd)), {})

    files = members(exported(*flags))

    bundle = stix2.parse(files["stix.json"].decode(), allow_custom=False)
    ids = {each.id for each in bundle.objects}
    assert {each.spec_version for each in bundle.objects} == {"2.1"}
    assert stix2.IPv4Address(value="203.0.113.9").id in ids
    assert all(set(each.get("object_refs", ())) <= ids for each in bundle.objects)
    assert {"incident", "attack-pattern", "observed-data", "ipv6-addr", "report"} <= {
        each.type for each in bundle.objects
    }
    assert b"<script" not in files["report.html"]


def test_a_pseudonymised_export_keeps_the_attacker_and_hides_the_site(hixdr, store, exported):
    said = 'On 10.0.0.5 (web01), j.doe used privilege on hr.corp.example from fd00::7: "sudo by mmiller".'
    login = make_finding(id="f2", peer="10.0.0.50", user="j.doe", domain="hr.corp.example", summary=said)
    call = replace(CASE.findings[0], id=CASE.id, domain="evil.test")
    case = replace(
        CASE,
        findings=(call, login),
        peers=("203.0.113.9", "10.0.0.50"),
        attributions=(Attribution("finding:login", 1, 1, f"also: {said}"),),
        action=Action("disable_account", "j.doe", reason="j.doe is on 10.0.0.5."),
    )
    incidents.put(store, case, {})

    path = exported("--pseudonymise")

    everything = b"".join(members(path).values()).decode("latin-1")
    secrets = ("10.0.0.5", "web01", "j.doe", "mmiller", "corp.example", "fd00::7", "alice", "Smith", "Cx1", CASE.id)
    assert [text for text in secrets if text in everything] == []
    assert "host-1 has called 203.0.113.9:443" in everything and "evil.test" in everything
    assert hixdr("evidence", "verify", path).status == 0
