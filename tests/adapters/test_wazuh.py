import pytest

from tests.inputs.logs import (
    CLIENT,
    REPLY,
    SERVER,
    assert_event,
    assert_same_events,
    at,
    eve,
    flow,
    iso,
    json_lines,
    read,
    signature,
    wazuh,
)

MANAGER = {"id": "000", "name": "manager"}


def windows(event_id, rule=None, **eventdata):
    return wazuh(rule=rule, data={"win": {"system": {"eventID": event_id}, "eventdata": eventdata}})


def command(alias, output):
    return wazuh(rule=None, full_log=f"ossec: output: '{alias}':\n{output}")


def as_wazuh_decodes(value):
    if isinstance(value, dict):
        return {key: as_wazuh_decodes(inner) for key, inner in value.items()}
    return f"{value}.000000" if isinstance(value, int) and value >= 2**31 else str(value)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            wazuh(0.123, ["sshd", "authentication_failed"], data={"srcip": SERVER, "srcport": "4", "srcuser": "ana"}),
            {
                "@timestamp": at(0.123),
                "event.dataset": "wazuh.alert",
                "event.outcome": "failure",
                "source.ip": SERVER,
                "source.port": 4,
                "user.name": "ana",
                "rule.category": "sshd,authentication_failed",
                "hixdr.level": 5,
                "agent.id": "007",
                "host.ip": "10.0.0.7",
                "host.name": "web01",
            },
        ),
        (
            wazuh(groups=["authentication_success"], data={"dstuser": "ana"}),
            {"event.outcome": "success", "user.name": "ana"},
        ),
        (wazuh(data={"srcip": "gate.example", "srcport": "null"}), {"hixdr.kind": "alert", "source.ip": None}),
        (wazuh(rule=None), {"hixdr.kind": "host", "event.dataset": "wazuh.archive", "rule.ruleset": None}),
        (wazuh(timestamp=None, **{"@timestamp": "2026-03-04T12:00:01.000Z"}), {"@timestamp": at(1)}),
        (
            wazuh(rule={"id": "1", "level": 16, "mitre": {"id": ["T1110"]}}),
            {"hixdr.level": 15, "threat.technique.id": ["T1110"]},
        ),
        (wazuh(agent=MANAGER), {"agent.id": "000", "host.ip": None, "host.name": "manager"}),
        (
            wazuh(agent=MANAGER, location="10.0.0.1", predecoder={"hostname": "gate"}),
            {"agent.id": None, "host.ip": "10.0.0.1", "host.name": "gate"},
        ),
        (wazuh(agent=None, agentless={"host": "10.0.0.2"}), {"host.ip": "10.0.0.2"}),
        (
            wazuh(data={"protocol": "GET", "id": "404", "url": "/a"}),
            {
                "http.request.method": "GET",
                "http.response.status_code": 404,
                "url.original": "/a",
                "network.transport": None,
            },
        ),
        (
            wazuh(data={"srcuser": "ana", "dstuser": "root(uid=0)", "command": "/bin/cat /etc/shadow"}),
            {"user.name": "ana", "user.target.name": "root", "process.executable": "/bin/cat"},
        ),
        (
            wazuh(decoder={"name": "su"}, data={"srcuser": "www", "dstuser": "data:ana"}),
            {"user.name": "www-data", "user.target.name": "ana"},
        ),
        (wazuh(groups=["adduser"], data={"dstuser": "new"}), {"user.name": None, "user.target.name": "new"}),
        (wazuh(data={"id": {"orig_h": CLIENT, "resp_h": SERVER}}), {"source.ip": CLIENT, "destination.ip": SERVER}),
        (wazuh(data={"event_type": "alert", "srcip": SERVER}), {"rule.ruleset": "wazuh", "source.ip": SERVER}),
        (
            wazuh(syscheck={"path": "/etc/passwd", "event": "modified"}),
            {"file.path": "/etc/passwd", "event.action": "modified"},
        ),
        (
            windows("4625", ipAddress="::ffff:10.0.0.5", targetUserName="ana", subjectUserName="PC$"),
            {"event.outcome": "failure", "source.ip": CLIENT, "user.name": "ana"},
        ),
        (windows("4624"), {"event.outcome": "success"}),
        (windows("4776", status="0x0"), {"event.outcome": "success"}),
        (windows("4776", status="0xc000006a"), {"event.outcome": "failure"}),
        (
            windows("4720", subjectUserName="ana", targetUserName="new"),
            {"event.outcome": None, "user.name": "ana", "user.target.name": "new"},
        ),
        (
            windows("3", image=r"C:\\a.exe", user=r"LAB\\ana", destinationIp=SERVER, destinationPort="443"),
            {"process.executable": r"C:\a.exe", "user.name": r"LAB\ana", "destination.port": 443},
        ),
        (wazuh(rule=None, data={"hardware": {"ram_usage": "50"}}), {"hixdr.kind": "metric", "hixdr.memory_usage": 0.5}),
        (wazuh(level=9, data={"cpu_usage_%": "75"}), {"hixdr.kind": "alert", "host.cpu.usage": 0.75}),
        (command("CPU_metrics", "25.0"), {"hixdr.kind": "metric", "host.cpu.usage": 0.25}),
        (command("cpu", "%Cpu(s): 20.0 us, 5.0 sy, 75.0 id"), {"host.cpu.usage": 0.25}),
        (command("free -m", "total used\nMem: 800 200 600"), {"hixdr.memory_usage": 0.25}),
        (command("netstat listening ports", "tcp"), {"hixdr.kind": "host"}),
        (wazuh(level=13, data=eve("alert", alert=signature())), {"hixdr.level": 13, "rule.id": "1000001"}),
        (wazuh(level=9, data=eve("tls")), {"hixdr.kind": "alert", "rule.id": "100100", "source.ip": CLIENT}),
        (
            wazuh(7, data={"event_type": "alert", "alert": signature()}),
            {"@timestamp": at(7), "rule.ruleset": "suricata"},
        ),
    ],
)
def test_what_a_record_means(record, expected):
    assert_event(record, expected)


@pytest.mark.parametrize(
    ("record", "rule"),
    [
        (eve("alert", **REPLY, direction="to_client", alert=signature(severity=1)), {"id": "86601", "level": 3}),
        (flow(flow={"start": iso(0), "pkts_toserver": 9, "bytes_toserver": 2**33}), None),
        (eve("dns", dns={"type": "query", "rrname": "a.example"}), None),
    ],
)
def test_suricata_inside_wazuh_is_the_same_event_with_an_agent(record, rule):
    wrapped = read(json_lines(wazuh(90, rule=rule, data=as_wazuh_decodes(record))))

    assert wrapped.events.select("event.module", "agent.id").row(0) == ("wazuh", "007")
    assert_same_events(
        wrapped, read(json_lines(record)), but=["event.module", "event.id", "agent.id", "host.ip", "host.name"]
    )


def test_fields_whose_type_varies_cost_no_record():
    shapes = [{"id": "1"}, {"id": {"a": 1}}, {"audit": "text"}, {"srcip": [1]}, {"win": "text"}, "text", [1], 7]

    assert read(json_lines(*(wazuh(data=data) for data in shapes))).log.used == len(shapes)


def test_hixdr_does_not_read_its_own_echo():
    response = wazuh(groups=["ossec", "active_response"], data={"parameters": {"alert": {"data": eve("alert")}}})
    echoes = [wazuh(data={"integration": "hixdr"}), wazuh(groups=["hixdr"]), response]

    log = read(json_lines(wazuh(), *echoes)).log

    assert (log.used, log.ignored, log.malformed) == (1, 3, 0)
