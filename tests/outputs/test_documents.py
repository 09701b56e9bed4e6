import json
import math
import subprocess
import sys
from datetime import timedelta, timezone

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Attribution
from hixdr.outputs.documents import incident_document, print_incidents, write_stats
from tests.conftest import ROOT
from tests.outputs.factories import (
    HOSTILE,
    NINE,
    make_finding,
    make_hostile_result,
    make_incident,
    make_log,
    make_result,
    origin,
)


def test_the_document_keeps_the_contract():
    document = incident_document(make_incident(), [make_log()])

    times = {"start": "2026-03-04T09:00:00Z", "end": "2026-03-04T15:00:00Z"}
    contract = {"id": "7f3a9c1e", "severity": "high", "score": 0.97, "host": "10.0.0.5", "peers": ["203.0.113.9"]}
    contract |= {"techniques": ["T1071.001"], **times}
    finding = {"kind": "beacon", "host": "10.0.0.5", "peer": "203.0.113.9", "score": 0.96, **times}
    reason = {"feature": "interval_regularity", "value": 0.98, "shap": 8.25, "text": "calls are evenly spaced"}
    assert document.items() >= contract.items()
    assert document["action"].items() >= {"name": "block_peer", "target": "203.0.113.9"}.items()
    assert document["summary"].startswith("10.0.0.5 has called")
    assert document["findings"][0].items() >= finding.items()
    assert document["attributions"][0] == reason


def test_times_are_utc_and_keep_their_fraction():
    start = NINE.replace(microsecond=417).astimezone(timezone(timedelta(hours=2)))

    assert incident_document(make_incident(start=start), [make_log()])["start"] == "2026-03-04T09:00:00.000417Z"


def test_evidence_names_lines_or_records():
    incident = make_incident(findings=(make_finding(evidence=(origin(0, 17), origin(1, 2))),))

    document = incident_document(incident, [make_log("conn.log"), make_log("export.json", unit="record")])

    assert document["findings"][0]["evidence"] == [
        {"file": "conn.log", "line": 17},
        {"file": "export.json", "record": 2},
    ]


def test_printed_attributions_add_up_and_a_missing_value_is_null(capsys):
    reasons = tuple(Attribution("f", math.nan, 7.5 / 7, "text") for _ in range(7))

    print_incidents(make_result(make_incident(attributions=reasons)))

    document = json.loads(capsys.readouterr().out)
    total = sum(reason["shap"] for reason in document["attributions"])
    assert math.isclose(total, document["log_odds"] - document["base_log_odds"], abs_tol=1e-12)
    assert document["attributions"][0]["value"] is None


def test_hostile_text_is_one_line_of_ascii_that_decodes_to_valid_unicode(capsys):
    print_incidents(make_hostile_result())

    (line,) = capsys.readouterr().out.splitlines()
    assert line.isascii() and line.isprintable()
    assert "\\udcff" not in line
    assert json.loads(line)["summary"] == HOSTILE.replace("\udcff", "\\xff")


def test_stats_account_for_every_record_in_total_and_per_file(tmp_path):
    damaged = make_log("a.gz", ignored=5, malformed=1, faults=[(9, "cut off")], warnings=["ends early"])

    write_stats(tmp_path / "stats.json", [damaged, make_log(), Tally("\udcff", skipped="not a log")])

    stats = json.loads((tmp_path / "stats.json").read_text())
    first, _, last = stats.pop("files")
    assert stats == {"read": 2406, "used": 2400, "ignored": 5, "malformed": 1}
    assert first == {
        "path": "a.gz",
        "read": 1206,
        "used": 1200,
        "ignored": 5,
        "malformed": 1,
        "datasets": {"zeek.conn": 1200},
        "faults": [{"line": 9, "cause": "cut off"}],
        "warnings": ["ends early"],
        "skipped": None,
    }
    assert (last["path"], last["skipped"]) == ("\\xff", "not a log")


def test_machine_output_loads_neither_rich_nor_jinja():
    program = (
        "import sys, hixdr.outputs.documents, hixdr.outputs.events, hixdr.outputs.progress;"
        "print(*{'rich', 'jinja2'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT).strip() == ""
