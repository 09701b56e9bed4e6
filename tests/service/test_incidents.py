"""What becomes of an incident as more records come and people work on it."""

import json

from hixdr.service.retention import Retention
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR
from tests.behaviours import beacon, browsing, port_scan
from tests.conftest import ROOT
from tests.logs import DAY, HOST, HOUR, SERVER, STRANGER, conn, rpc, share, signature
from tests.running import eventually, findings_of


def later(records, seconds):
    return [{**record, "ts": record["ts"] + seconds} for record in records]


def test_an_incident_is_acknowledged_closed_and_reopened_by_name(service, catch_up, hixdr, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "analyst")
    service.append(port_scan())
    [id], state = [one["id"] for one in catch_up()], ("--state", service.state)

    def listed(*flags):
        return [one["status"] for one in hixdr("incidents", *state, "--format", "json", *flags).incidents]

    hixdr("incidents", "acknowledge", id[:4].upper(), *state)
    assert listed() == ["acknowledged"]
    hixdr("incidents", "close", id, "--note", "our own scanner", *state)
    assert (listed(), listed("--all")) == ([], ["closed"])
    assert "analyst  status: closed, our own scanner" in hixdr("incidents", id, *state).out
    hixdr("incidents", "reopen", id, *state)
    assert listed() == ["open"]

    assert hixdr("incidents", "close", id, "nothing", *state).status == 2
    assert listed() == ["open"]


def test_a_closed_incident_stays_closed_while_it_goes_on_and_opens_when_there_is_more_to_it(service, catch_up, hixdr):
    service.append(beacon(span=12 * HOUR))
    [first] = catch_up()
    hixdr("incidents", "close", first["id"], "--state", service.state)

    service.append(beacon(span=HOUR, start=12 * HOUR))
    assert catch_up() == []

    service.append(later(port_scan(), 13 * HOUR))
    [again] = catch_up()
    assert (again["id"], {finding["kind"] for finding in again["findings"]}) == (first["id"], {"beacon", "scan"})


def test_when_two_incidents_become_one_the_older_id_stays(service, catch_up, hixdr):
    service.append([*beacon(span=4 * HOUR), signature(3.5 * HOUR, src=SERVER, dst="192.0.2.77")])
    older, newer = sorted(catch_up(), key=lambda one: one["start"])

    service.append([signature(4.1 * HOUR, 1_000_003, "Other", src=SERVER, dst=STRANGER)])

    assert [one["id"] for one in catch_up()] == [older["id"]]
    [merged] = hixdr("incidents", newer["id"], "--state", service.state, "--format", "json").incidents
    assert (merged["status"], merged["merged_into"]) == ("merged", older["id"])
    assert hixdr("incidents", "close", newer["id"], "--state", service.state).out == f"{older['id']} is closed.\n"


def test_scan_stores_what_it_prints_and_a_second_scan_keeps_the_first_and_its_triage(hixdr, service):
    state = ("--state", service.state)
    printed = hixdr("scan", ROOT / "examples", "--format", "json", *state).incidents
    stored = hixdr("incidents", "--format", "json", *state).incidents
    assert [{name: one[name] for name in printed[0]} for one in stored] == printed

    hixdr("incidents", "acknowledge", printed[0]["id"], *state)
    service.append([share(0, "\\\\files\\ADMIN$"), rpc(1, "svcctl", "CreateServiceW")])
    hixdr("scan", service.logs, *state)
    hixdr("scan", ROOT / "examples", *state)

    both = hixdr("incidents", "--format", "json", *state).incidents
    assert sorted(one["status"] for one in both) == ["acknowledged", "open"]
    assert "examples/wazuh/alerts.json, line 152" in hixdr("incidents", printed[0]["id"], *state).out


def test_a_file_is_no_state_folder(hixdr, service):
    service.append(port_scan())
    hixdr("scan", service.logs, "--state", service.state)

    for command in (["incidents"], ["scan", service.logs]):
        refused = hixdr(*command, "--state", service.state / "state.db")
        assert (refused.status, "is a file. Give a folder" in " ".join(refused.err.split())) == (2, True)


def test_log_text_stays_text_in_the_terminal(service, hixdr):
    service.append([signature(0, text="\x1b[2J[bold]wipe")])
    ran = hixdr(*service.arguments, "--until-idle", "0")
    [found], state = service.stored(), ("--state", service.state)

    shown = [
        ran.err,
        *(hixdr(*words, *state).out for words in (["incidents"], ["incidents", found.incident.id], ["why", HOST])),
    ]

    assert all("[bold]wipe" in text and "\x1b" not in text for text in shown)


def test_why_names_the_nearest_behaviour_the_allow_entry_and_the_home_networks(service, hixdr):
    service.configure(allow=[{"address": "10.0.0.77", "reason": "scanner"}])
    service.append([*browsing(), *beacon(span=900, src=SERVER), *port_scan(src="10.0.0.77", dst="10.0.0.78")])
    hixdr("scan", service.logs, "--state", service.state, "--config", service.config)

    def why(host, *flags):
        return hixdr("why", host, "--state", service.state, *flags)

    near = json.loads(why(f"::ffff:{SERVER}", "--format", "json").out)
    assert "Nothing was raised to read. The nearest was beacon" in near["reasons"][0]
    assert 0 < max(window["score"] for window in near["windows"]) < 0.5
    assert "still learning" in why(SERVER).out
    usual = json.loads(why(HOST, "--format", "json").out)["windows"][-2]["totals"]["bytes"]
    assert usual["band"][0] < usual["value"] < usual["band"][1]
    assert "reason scanner" in " ".join(why("10.0.0.77").out.split())
    assert "outside the home networks" in why("192.0.2.1").err
    assert "no port or prefix" in why("10.0.0.0/24").err


def test_why_speaks_of_kinds_and_commands_that_a_user_knows(service, hixdr):
    service.configure(allow=[{"kind": "beacon"}])
    service.append(beacon())
    hixdr("scan", service.logs, ROOT / "examples", "--state", service.state, "--config", service.config)

    assert "`hixdr marks`" in " ".join(hixdr("why", HOST, "--state", service.state).out.split())
    assert "long connection (networks only)" in hixdr("why", "10.20.2.101", "--state", service.state).out


def test_retention_spares_what_is_held_unsent_or_still_going_on(service, catch_up):
    hosts = ["10.0.0.61", "10.0.0.62", "10.0.0.63", "10.0.0.64"]
    for day, host in zip((0, 2, 4, 40), hosts, strict=True):
        service.append(later(port_scan(src=host, dst=f"10.0.1.{day}"), day * DAY))
    service.append([conn(41 * DAY + n) for n in range(20)])
    service.configure({"grace": "1s", "silent_after": "1s"})
    service.start()
    eventually(lambda: 0 < service.health()["waiting"] < 20)
    service.end()
    assert len(findings_of(catch_up())) == 4

    with Store(service.state) as store:
        store.db.execute("UPDATE incidents SET held = host = ?", [hosts[1]])
        store.db.execute("UPDATE incidents SET revision = 1000 WHERE host = ?", [hosts[2]])
        store.db.execute("UPDATE facts SET value = 999 WHERE name LIKE ?", [CURSOR + "%"])
        store.set_fact(CURSOR + "output:slow", 999)
        Retention(0).turn(store)

    assert sorted(stored.incident.host for stored in service.stored()) == hosts[1:]
