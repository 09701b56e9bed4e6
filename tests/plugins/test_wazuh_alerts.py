import json
import re
import tarfile
import time
from datetime import timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.detect.rule_files import load_rules
from hixdr.errors import HixdrError
from hixdr.incidents.model import Action, Attribution
from hixdr.install.machine import PLUGINS
from hixdr.outputs.live.sink import Change, sample_change
from hixdr.outputs.live.wazuh import document
from hixdr.outputs.pivots import Pivots
from hixdr.store import incidents
from tests.outputs.factories import HOSTILE, NINE, make_finding, make_incident
from tests.plugins import make_wazuh_rules
from tests.plugins.wazuh import MOST_FIELDS, alert_for, fields_of, rules


def line_for(incident):
    stored = incidents.Stored(incident, 1, "open", None, NINE, NINE, "hixdr", held=False)
    pivots = Pivots(("C" + "x" * 24,) * 5, ("1:" + "x" * 28,) * 5, ("9" * 20,) * 5)
    return json.dumps(document(Change(stored, pivots, news=True), "incident"))


def largest(text):
    many = tuple(f"{number}{text}" for number in range(300))
    named = {"host": text, "host_name": text, "summary": text, "techniques": many}
    findings = (make_finding(kind=one, user=one, host=text, summary=one, techniques=(one,)) for one in many)
    reasons = tuple(Attribution("f", 1, 1, one) for one in many)
    lists = {"hosts": many, "peers": many, "domains": many, "findings": tuple(findings), "attributions": reasons}
    return make_incident(action=Action("disable_account", text), **named, **lists)


@pytest.mark.parametrize(("severity", "level"), [("medium", 7), ("high", 12), ("critical", 15)])
def test_an_incident_becomes_an_alert_with_its_level_summary_and_technique(feed, severity, level):
    incident = make_incident(severity=severity)

    (line,) = feed("wazuh").put(incident)

    rule = alert_for(line)["rule"]
    assert (rule["level"], rule["mitre"]["id"]) == (level, ["T1071.001"])
    assert rule["description"] == f"hixdr: {incident.summary}"


def test_every_technique_of_the_soft_rules_reaches_the_alert_and_an_unknown_one_costs_nothing():
    def reached(technique):
        incident = make_incident(findings=(make_finding(techniques=(technique,)),))
        return alert_for(line_for(incident))["rule"]["mitre"]["id"]

    for technique in {technique for rule in load_rules(()).values() for technique in rule.techniques}:
        assert reached(technique) == [technique]
    assert (reached("T1059.001"), reached("T9999")) == (["T1059"], [])
    assert make_wazuh_rules.FILE.read_text() == make_wazuh_rules.text()


def test_wazuh_hears_of_an_incident_its_rise_and_its_end_once_each(feed):
    wazuh = feed("wazuh")
    wazuh.put(make_incident(severity="medium"), make_incident(id="quiet", severity="low"))
    wazuh.put(make_incident(severity="medium", summary="It goes on."))
    wazuh.put(make_incident(severity="high"))
    wazuh.end("7f3a9c1e", "acknowledged")
    wazuh.end("7f3a9c1e", "false")
    wazuh.end("quiet", "closed")

    lines = wazuh.put(make_incident(severity="high", summary="It still goes on."))

    told = [alert_for(line)["rule"] for line in lines]
    assert [rule["level"] for rule in told] == [7, 12, 3]
    assert told[-1]["description"] == "hixdr: incident 7f3a9c1e on 10.0.0.5 has ended: false"


@pytest.mark.parametrize("text", ["a" * 3000, "\U0001f600" * 3000, '"\\' * 1500, HOSTILE * 9], ids=range(4))
def test_the_largest_incident_fits_wazuhs_limits_and_says_what_was_left_out(text):
    line = line_for(largest(text))

    alert = alert_for(line)

    assert len(fields_of(alert["data"])) < MOST_FIELDS
    assert alert["rule"]["level"] == 12
    assert {"280 of 300 peers", "290 of 300 findings", "the end of long text in summary"} <= set(
        alert["data"]["hixdr"]["left_out"]
    )


@given(st.text(max_size=30), st.booleans())
def test_each_field_keeps_one_type_under_a_key_of_hixdrs_own(text, is_bare):
    def kinds(line):
        fields = fields_of(json.loads(line))
        return {
            name: (type(value), *map(type, value[:1])) if type(value) is list else type(value)
            for name, value in fields.items()
        }

    usual = kinds(line_for(make_incident(domains=("a",), findings=(make_finding(user="ana"),))))
    named = {"host_name": None if is_bare else text, "summary": text, "techniques": (text,)}
    incident = make_incident(peers=(text,), domains=(text,), findings=(make_finding(user=text, **named),), **named)

    found = kinds(line_for(incident))

    assert found.items() - {("hixdr.left_out", (list, str))} <= usual.items()
    assert {name.split(".")[0] for name in found} == {"integration", "hixdr"}


def test_times_are_those_of_the_traffic_in_utc_whatever_the_zone(feed, monkeypatch):
    last_year = NINE.replace(year=2025).astimezone(timezone(timedelta(hours=5.5)))
    with monkeypatch.context() as changed:
        changed.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        (line,) = feed("wazuh").put(make_incident(start=last_year, end=last_year))
    time.tzset()

    assert re.findall(r'"\d{4}-\d\d[^"]*"', line) == ['"2025-03-04T09:00:00Z"'] * 2


def test_no_alert_of_an_incident_can_start_a_response_behind_the_gates_back(feed):
    (line,) = feed("wazuh").put(make_incident(severity="critical"))

    assert not json.loads(line).keys() & {"srcip", "dstuser", "user", "win"}
    for _, rule in rules():
        assert rule.get("level") == "0" or "no_ar" in [option.text for option in rule.findall("options")]


def test_a_password_in_a_summary_does_not_reach_wazuh(feed):
    (line,) = feed("wazuh").put(make_incident(summary="It ran mysql --password=hunter2"))

    assert "hunter2" not in line


def test_half_a_line_does_not_take_the_next_and_the_file_stays_bounded(feed):
    wazuh = feed("wazuh", max_mb=1)
    wazuh.file.write_text('{"integration":"hix')
    assert alert_for(wazuh.put(make_incident(id="a"))[1])
    wazuh.file.write_text("x" * (1 << 20))

    (line,) = wazuh.put(make_incident(id="b"))

    assert json.loads(line)["hixdr"]["id"] == "b"
    assert sorted(path.name for path in wazuh.file.parent.iterdir()) == ["wazuh", "wazuh.1"]


def test_an_incident_waits_while_its_file_cannot_be_written(feed):
    wazuh = feed("wazuh")
    wazuh.file.parent.rmdir()
    with pytest.raises(HixdrError, match="cannot be written"):
        wazuh.put(make_incident())
    wazuh.file.parent.mkdir()

    assert len(wazuh.turn()) == 1


def test_the_rules_load_beside_the_stock_ones_and_none_of_those_claims_hixdrs_lines(hixdr, shared_data):
    stock = shared_data / "rules/wazuh-4.14.7-rules.tar.xz"
    own = [PLUGINS / "wazuh/hixdr_rules.xml", PLUGINS / "wazuh/response/hixdr_rules_response.xml"]
    listed = hixdr("rules", "list", stock, *own, "--format", "json")
    ids = [rule["id"] for rule in listed.incidents]
    assert "hixdr_rules" not in listed.err
    for _, rule in rules():
        assert ids.count(rule.get("id")) == 1
        assert rule.findtext("if_sid", "530") in ids

    fields = fields_of(document(sample_change(), "test"))
    with tarfile.open(stock) as archive:
        text = "".join(archive.extractfile(each).read().decode("latin-1") for each in archive if each.isfile())
    rivals = [
        rule
        for rule in re.findall("<rule .*?</rule>", text, re.S)
        if "<decoded_as>json<" in rule and "<if_" not in rule
    ]
    assert len(rivals) > 10
    for rule in rivals:
        asked = dict(re.findall(r'<field name="([^"]+)"[^>]*>([^<]*)', rule))
        others = re.search("<(location|program_name|match|regex|list)", rule)
        assert others or asked.keys() - fields.keys() or not re.search(asked["integration"], "hixdr"), rule
