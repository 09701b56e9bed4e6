"""Against a small server that follows the documentation of Zeek's WebSocket API."""

import json
import ssl

from tests.inputs import logs
from tests.inputs.live.peers import zeek_event, zeek_server
from tests.servers import make_certificate


def test_records_in_either_spelling_give_the_events_of_the_log_file(follow):
    flat = logs.conn(0)
    ends = {"orig_h": logs.CLIENT, "orig_p": {"port": 50123, "proto": "tcp"}, "resp_h": logs.SERVER}
    nested = {name: value for name, value in logs.conn(1).items() if not name.startswith("id.")}
    nested["id"] = ends | {"resp_p": {"port": 443, "proto": "tcp"}}

    with zeek_server([zeek_event("conn", flat, encode=False), zeek_event("conn", nested)]) as zeek:
        follower = follow(zeek=[{"url": zeek.url}])
        follower.gather(2)
        follower.stop()

    assert zeek.visits[0][:2] == ("/v1/messages/json", ["hixdr.logs"])
    logs.assert_same_events(logs.read(b"\n".join(follower.lines)), logs.read(logs.tsv("conn", flat, logs.conn(1))))


def test_bad_frames_cost_only_themselves_and_a_hang_up_is_followed_by_a_new_connection(follow):
    bad = [b"\xff{\n", b"[]", zeek_event("conn", [1]), zeek_event("conn", {}, name="Other::event")]

    with zeek_server([*bad, zeek_event("conn", logs.conn(0))], [zeek_event("conn", logs.conn(1))]) as zeek:
        follower = follow(zeek=[{"url": zeek.url}])
        follower.gather(5)
        follower.stop()

    assert [json.loads(line)["ts"] - logs.NOON for line in follower.lines[3:]] == [0, 1]


def test_certificate_is_checked_before_the_token_is_sent_and_proxy_variables_are_ignored(follow, tmp_path, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate := make_certificate(tmp_path / "zeek.pem"))
    monkeypatch.setenv("TOKEN", "sesame")

    with zeek_server([zeek_event("conn", logs.conn(0))], ssl=context) as zeek:
        monkeypatch.setenv("https_proxy", zeek.url.replace("wss", "http"))
        monkeypatch.setenv("no_proxy", "")
        settings = {"url": zeek.url, "token": {"env": "TOKEN"}}
        assert "certificate verify failed" in follow(zeek=[settings]).problem()
        assert zeek.visits == []
        follower = follow(zeek=[settings | {"ca_file": certificate}])
        follower.gather(1)
        follower.stop()

    assert zeek.visits[0][2]["Authorization"] == "Bearer sesame"
