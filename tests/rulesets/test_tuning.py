import re
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.rulesets.simulation import WINDOW_SECONDS, Trial
from tests import logs
from tests.logs import HOST, HOUR, MINUTE, SERVER, STRANGER
from tests.rulesets.factories import group, host_rule, signature

STEADY = range(0, 4 * HOUR, 70)
RULES = {"a.rules": signature()}
PARENT = host_rule(500, body="<group>till_error,</group><mitre><id>T1078</id></mitre>", description="Till failed")
STOCK = {"0010-stock.xml": group(PARENT)}


def signature_alerts(times=STEADY, **fields):
    return [logs.signature(at, **{"priority": 3} | fields) for at in times]


def host_alerts(times=STEADY, **fields):
    return [logs.wazuh(at, **{"id": "500", "srcip": HOST} | fields) for at in times]


def test_rules_are_ranked_with_who_makes_their_noise(audit):
    alerts = signature_alerts(range(30)) + signature_alerts(range(5), src=SERVER) + host_alerts(range(40))

    loudest, second = audit(RULES | STOCK, alerts=alerts)["noisy_rule"]

    assert (loudest["id"], loudest["hosts"]) == ("500", [{"name": "box20", "alerts": 40}])
    assert second["sources"] == [{"name": HOST, "alerts": 30}, {"name": SERVER, "alerts": 5}]
    assert second["destinations"] == [{"name": STRANGER, "alerts": 35}]


def test_steady_noise_gets_a_rate_limit_and_no_suppression(audit):
    [line] = audit(RULES, alerts=signature_alerts())["tuning"]

    assert line["text"] == "threshold gen_id 1, sig_id 1000001, type limit, track by_both, count 1, seconds 3600"
    assert line["removed"] == len(STEADY) - 4


def test_logs_may_lie_among_the_rules(hixdr, rule_folder):
    folder = logs.write(rule_folder(RULES | {"LICENSE": "Free."}), signature_alerts())

    result = hixdr("rules", "audit", folder)

    assert result.err == ""
    assert "\nthreshold gen_id 1, sig_id 1000001, type limit, track by_both, count 1, seconds 3600\n" in result.out


def test_logs_that_were_asked_for_must_be_usable(hixdr, rule_folder):
    folder = rule_folder(RULES | {"notes.txt": "Nothing."})

    result = hixdr("rules", "audit", folder / "a.rules", "--logs", folder / "notes.txt")

    assert result.status == 2 and "notes.txt" in result.err


def test_logs_without_alerts_say_so(hixdr, rule_folder):
    assert "nothing to tune" in hixdr("rules", "audit", logs.write(rule_folder(RULES), [logs.conn(0)])).out


@pytest.mark.parametrize(
    ("rule", "alerts", "reason"),
    [
        (signature(), signature_alerts(range(0, 10 * MINUTE)), "come in bursts"),
        (signature(), signature_alerts(range(0, 9 * HOUR, HOUR)), "too few"),
        (signature(2), signature_alerts(), "not among the files"),
        (signature(more="threshold:type both,track by_src,count 5,seconds 9;"), signature_alerts(), "of its own"),
    ],
)
def test_other_noise_gets_a_reason_and_no_line(audit, rule, alerts, reason):
    found = audit({"a.rules": rule}, alerts=alerts)

    assert found["tuning"] == []
    assert reason in found["noisy_rule"][0]["refusal"]


@pytest.mark.parametrize(
    ("files", "alerts"),
    [
        ({"a.rules": signature(head="drop tcp any any -> any any")}, signature_alerts()),
        ({"a.rules": signature(head="rejectsrc tcp any any -> any any")}, signature_alerts()),
        ({"a.rules": signature(more="classtype:trojan-activity;")}, signature_alerts()),
        (RULES, signature_alerts(action="blocked")),
        (RULES, signature_alerts(priority=1)),
        ({"a.xml": group(host_rule(500, level=12))}, host_alerts()),
        (STOCK | {"b.xml": group(host_rule(7, 12, "<if_matched_group>till</if_matched_group>"))}, host_alerts()),
    ],
)
def test_drop_rules_and_grave_ones_are_left_alone_even_if_allowed(audit, files, alerts):
    found = audit(files, alerts=alerts, allow=[{"address": HOST}])

    assert found["tuning"] == []
    assert re.search("blocks traffic|grave", found["noisy_rule"][0]["refusal"])


def test_only_the_allowed_address_is_suppressed_and_no_alert_counts_twice(audit):
    alerts = signature_alerts() + signature_alerts(src=SERVER)

    suppression, limit = audit(RULES, alerts=alerts, allow=[{"address": HOST, "rule": "1000001"}])["tuning"]

    assert suppression["text"] == f"suppress gen_id 1, sig_id 1000001, track by_either, ip {HOST}"
    assert (suppression["removed"], limit["removed"]) == (len(STEADY), len(STEADY) - 4)


@pytest.mark.parametrize(
    ("entry", "port"),
    [
        ({"address": HOST, "until": "2030-01-01"}, 443),
        ({"address": HOST, "rule": "2"}, 443),
        ({"address": HOST, "kind": "beacon"}, 443),
        ({"address": HOST, "domain": "example.com"}, 443),
        ({"address": STRANGER, "hosts": [HOST]}, 443),
        ({"address": STRANGER}, 53),
    ],
)
def test_a_suppression_is_never_wider_than_what_the_user_allowed(audit, entry, port):
    found = audit(RULES, alerts=signature_alerts(port=port), allow=[entry])

    assert [line["action"] for line in found["tuning"]] == ["rate_limit"]


def test_wazuh_noise_gets_child_rules_that_fit_the_set(audit):
    files = STOCK | {"local_rules.xml": group(host_rule(110_000))}

    [line] = audit(files, alerts=host_alerts())["tuning"]

    quiet, hourly = ElementTree.fromstring(line["text"])
    assert quiet.attrib == {"id": "110001", "level": "1"}
    assert [quiet.findtext(name) for name in ("if_sid", "hostname", "srcip")] == ["500", r"^box20\z", HOST]
    assert hourly.attrib == {"id": "110002", "level": "5", "ignore": "3600"}
    assert [hourly.findtext(name) for name in ("if_sid", "mitre/id")] == ["110001", "T1078"]
    assert line["removed"] == len(STEADY) - 4
    pasted = audit(files | {"local_rules.xml": files["local_rules.xml"] + line["text"]})
    assert not pasted.keys() & {"broken_rule", "id_clash", "missing_reference"}


@pytest.mark.parametrize("test", ["<if_matched_sid>500</if_matched_sid>", "<if_matched_group>till</if_matched_group>"])
def test_alerts_that_another_rule_counts_are_hidden_only_if_allowed_and_with_a_caution(audit, test):
    files = STOCK | {"b.xml": group(host_rule(501, 10, test, attributes='frequency="8"'))}

    [allowed] = audit(files, alerts=host_alerts(), allow=[{"address": HOST}])["tuning"]

    assert audit(files, alerts=host_alerts())["tuning"] == []
    assert allowed["caution"] == "These events will no longer count towards rule 501."


def test_a_rule_allowed_everywhere_gets_one_line(audit):
    alerts = signature_alerts() + host_alerts() + host_alerts(agent=HOST)

    child, line = audit(RULES | STOCK, alerts=alerts, allow=[{"rule": "500"}, {"rule": "1000001"}])["tuning"]

    assert [element.tag for element in ElementTree.fromstring(child["text"])[0]] == ["if_sid", "description"]
    assert (child["removed"], line["text"]) == (2 * len(STEADY), "suppress gen_id 1, sig_id 1000001")


def test_alerts_about_changing_users_are_not_limited_by_host(audit):
    alerts = [logs.wazuh(at, id="500", dstuser=f"user{at}") for at in STEADY]

    assert audit(STOCK, alerts=alerts)["tuning"] == []


def test_a_hostile_agent_name_matches_only_itself(audit):
    name = '.*|</hostname>--><rule id="1" level="0">$x\\'
    alerts = host_alerts()
    for alert in alerts:
        alert["document"]["agent"]["name"] = name

    [line] = audit(STOCK, alerts=alerts)["tuning"]

    quiet, _ = ElementTree.fromstring(line["text"])
    pattern = quiet.findtext("hostname").replace(r"\z", r"\Z")
    assert re.search(pattern, name) and not re.search(pattern, "box20")
    assert "$" not in line["text"]


def repeated_by_wazuh(**ends):
    inner = {"signature_id": "1000001", "signature": "Local test", "severity": "3", "action": "allowed"}
    return [logs.wazuh(at, "86601", 3, groups=["suricata"], event_type="alert", alert=inner, **ends) for at in STEADY]


def test_a_signature_that_wazuh_repeats_is_counted_once_and_tuned_in_suricata_if_it_can_be(audit):
    repeater = {"0475.xml": group(host_rule(86601, 3))}
    repeated = repeated_by_wazuh(src_ip=HOST, dest_ip=STRANGER)

    both = audit(RULES | repeater, alerts=repeated + signature_alerts())
    [child] = audit(repeater, alerts=repeated)["tuning"]

    assert [(rule["id"], rule["alerts"]) for rule in both["noisy_rule"]] == [("1000001", len(STEADY))]
    assert [line["target"] for line in both["tuning"]] == ["threshold.config"]
    assert ElementTree.fromstring(child["text"]).findtext("rule/field[@name='alert.signature_id']") == r"^1000001\z"


def test_alerts_without_addresses_get_no_line(audit):
    assert "name no address" in audit(RULES, alerts=repeated_by_wazuh())["noisy_rule"][0]["refusal"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 20).map(lambda n: n * 600), st.sampled_from("ab"))), st.integers(1, 9))
def test_the_count_is_that_of_a_plain_loop_whatever_the_batch_size(alerts, batch):
    alerts, opened, removed = sorted(alerts), {}, 0
    for second, key in alerts:
        if key in opened and second <= opened[key] + WINDOW_SECONDS:
            removed += 1
        else:
            opened[key] = second
    start = datetime(2026, 3, 4, tzinfo=UTC)
    rows = [(start + timedelta(seconds=second), key) for second, key in alerts]
    trial = Trial(pl.lit(True), pl.col("who"))

    for part in pl.DataFrame(rows, schema=["time", "who"], orient="row").iter_slices(batch):
        trial.run(part)

    assert trial.removed == removed
