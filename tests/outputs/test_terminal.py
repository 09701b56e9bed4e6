import io
import re
import sys

import pytest

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Action
from hixdr.outputs.terminal import print_context, print_error, print_table, print_warnings
from tests.outputs.factories import (
    HOSTILE,
    HOUR,
    NINE,
    make_finding,
    make_hostile_result,
    make_incident,
    make_log,
    make_result,
)

LONG_ADDRESS = "2001:db8:1234:5678:9abc:def0:1234:5678"


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def table(capsys):
    def shown(result):
        print_table(result)
        return capsys.readouterr().out

    return shown


def test_the_table_says_what_was_read_what_was_found_and_what_is_hidden(table):
    guessing = make_finding(kind="password_guessing", peer="198.51.100.7")
    moving = make_finding(kind="lateral_movement", host="10.0.0.6", peer=None, start=NINE + HOUR)
    incident = make_incident(findings=(make_finding(), moving, guessing, guessing), hosts=("10.0.0.5", "10.0.0.6"))
    logs = [make_log(malformed=1), Tally("README", skipped="not a log")]

    assert table(make_result(incident, logs=logs, hidden=3, notes=["No DNS log was given."])).splitlines() == [
        "Read    1,201 records in 1 file: Zeek 1,200",
        "Unused  1 malformed record, 1 skipped file",
        "Span    2026-03-04 08:00 to 16:00 UTC (8 h), 14 hosts",
        "Home    10.0.0.0/8 (private)",
        "",
        "1 incident of medium severity or above.",
        "",
        "SEVERITY  ID          HOST              WHEN (UTC)",
        "high      7f3a9c1e    10.0.0.5 (web01)  2026-03-04 09:00 to 15:00",
        "          10.0.0.5 has called 203.0.113.9:443 every 60 s for 6 h. No other host",
        "          talks to it.",
        "          Also    09:00 password guessing x2 (198.51.100.7)",
        "                  10:00 lateral movement on 10.0.0.6",
        "          Hosts   10.0.0.5, 10.0.0.6",
        "          Why     +8.2 calls are evenly spaced",
        "                  -0.8 the port is a common one",
        "          Else    With a third of the calls, this would be low.",
        "          Kind    command and control",
        "          ATT&CK  T1071.001",
        "          Action  would block 203.0.113.9",
        "",
        "Actions are proposals: a scan changes nothing.",
        "",
        "3 lower incidents are hidden. See them with --min-severity low.",
        "Note    No DNS log was given.",
    ]


def test_a_quiet_day_says_so(table):
    assert table(make_result()).endswith("\nNo incidents of medium severity or above: nothing to read.\n")


@pytest.mark.parametrize("columns", [60, 80, 140])
def test_lines_fit_and_addresses_stay_whole(table, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    incident = make_incident(host=LONG_ADDRESS, host_name=None, summary=f"It called {LONG_ADDRESS} often. " * 5)

    shown = table(make_result(incident))

    assert shown.count(LONG_ADDRESS) == 6
    assert max(map(len, shown.splitlines())) <= columns


def test_an_incident_with_thousands_of_findings_stays_short(table):
    findings = tuple(make_finding(kind=f"kind_{n % 40}", peer=f"10.1.{n // 250}.{n % 250}") for n in range(5000))

    shown = table(make_result(make_incident(findings=findings)))

    assert len(shown.splitlines()) < 30
    assert "kind 1 x125 (10.1.0.1, 10.1.0.41 and 123 more)" in shown


def test_every_one_of_thousands_of_incidents_is_printed(table):
    shown = table(make_result(*(make_incident(id=f"{number:08x}") for number in range(2000))))

    assert len(set(re.findall(r"^high +(\w{8})", shown, re.MULTILINE))) == 2000


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (Action("observe", None), "would observe\n"),
        (Action("collect_evidence", "10.0.0.5"), "would collect evidence on 10.0.0.5\n"),
        (Action("disable_account", "{0}"), "would disable the account {0}\n"),
    ],
)
def test_actions_read_as_proposals(table, action, words):
    assert words in table(make_result(make_incident(action=action)))


def test_hostile_text_stays_text_on_a_colour_terminal(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    result = make_hostile_result()

    print_table(result)
    print_context(result)
    print_warnings(result.logs)
    print_error(HOSTILE)

    for stream in capsys.readouterr():
        text, colours = re.subn(r"\x1b\[[\d;]*m", "", stream)
        assert colours
        assert text.replace("\n", "").isprintable()
        assert "[bold]x[/nope] :smile:" in text
        assert r"\x1b[2J\x1b]8;;http://evil.test\x07\x9b\u202e\r\n\xff" in text


def test_an_ascii_terminal_gets_escapes_rather_than_a_crash(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))

    print_table(make_result(make_incident(host_name="büro")))

    assert rb"(b\xfcro)" in sys.stdout.buffer.getvalue()


def test_context_leaves_standard_output_to_the_json(capsys):
    print_context(make_result(make_incident(), notes=["No DNS log was given."]))

    out, err = capsys.readouterr()
    assert out == ""
    assert "1,200 records" in err and "No DNS log" in err and "7f3a9c1e" not in err


def test_warnings_name_the_place_and_the_cause(capsys):
    print_warnings(
        [
            make_log("conn.log", malformed=1, faults=[(12, "too few fields")]),
            make_log("export.json", unit="record", malformed=1, faults=[(3, "no time")]),
            make_log("dns.log.gz", warnings=["the archive is cut off"]),
            Tally("README", skipped="not a log"),
        ]
    )

    assert capsys.readouterr().err.splitlines() == [
        "warning: conn.log:12: too few fields",
        "warning: export.json, record 3: no time",
        "warning: dns.log.gz: the archive is cut off",
        "warning: skipped README: not a log",
    ]


def test_one_bad_file_does_not_hide_the_faults_of_another(capsys):
    noisy = make_log("a.log", malformed=900, faults=[(line, "bad") for line in range(1, 10)])

    print_warnings([noisy, make_log("b.log", malformed=1, faults=[(7, "bad")])])

    err = capsys.readouterr().err
    assert "b.log:7: bad" in err
    assert "896 more malformed records" in err


def test_hundreds_of_skipped_files_are_one_line(capsys):
    print_warnings([Tally(f"{number}.pcap", skipped="not a log") for number in range(400)])

    assert (
        capsys.readouterr().err == "warning: skipped 0.pcap, 1.pcap, 2.pcap, 3.pcap, 4.pcap and 395 more: not a log\n"
    )


def test_an_error_is_one_line(capsys):
    print_error("odd\nname: no such file")

    assert capsys.readouterr() == ("", "hixdr: odd\\nname: no such file\n")
