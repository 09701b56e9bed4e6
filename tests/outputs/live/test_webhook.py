import re
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.config import Settings, load_settings
from hixdr.detect.rule_files import load_rules
from hixdr.errors import HixdrError
from hixdr.outputs.advice import next_steps
from hixdr.outputs.chat import inert
from hixdr.outputs.live.jobs import sinks
from hixdr.outputs.live.sink import sample_change
from hixdr.store import incidents
from tests.outputs.factories import HOSTILE, make_finding, make_incident
from tests.outputs.live.delivering import COMMUNITY_ID, UID, deliver, put
from tests.servers import make_certificate, serving

PATH = "/hooks/s3cr3t"


@pytest.fixture
def chat(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("HOOK", server.url + PATH)
        yield server


def notify(store, **settings):
    deliver(store, {"webhooks": [{"url": {"env": "HOOK"}, **settings}]})


def titles(chat):
    return [request.json["text"].splitlines()[0].removeprefix("hixdr: ") for request in chat.requests]


def test_a_message_says_who_what_to_check_and_what_to_search_for(store, chat):
    put(store, lines=[f"1772615730.1\t{UID}\t10.0.0.5\t{COMMUNITY_ID}"], finding={"user": "ana"})

    notify(store)

    assert [request.path for request in chat.requests] == [PATH]
    assert chat.requests[0].json["text"].splitlines() == [
        "hixdr: new high incident 7f3a9c1e",
        "```",
        "10.0.0.5 has called 203.0.113.9:443 every 60 s for 6 h. No other host talks to it.",
        "Host: 10.0.0.5 (web01)",
        "User: ana",
        "Peers: 203.0.113.9",
        "Check: Find the program on web01 that calls 203.0.113.9, and check who owns that destination.",
        "When: 2026-03-04 09:00 to 15:00 UTC",
        f"Zeek uid: {UID}",
        f"Community id: {COMMUNITY_ID}",
        "```",
    ]


def test_there_is_one_message_per_incident_and_rise_across_restarts(store, chat):
    for severity in ("low", "medium", "medium", "high", "medium", "high", "critical"):
        put(store, "a", severity=severity)
        notify(store)
    for status in ("acknowledged", "closed", "open"):
        incidents.set_status(store, "a", status, "ana")
        notify(store)

    assert titles(chat) == ["new medium incident a", "incident a has risen to high", "incident a has risen to critical"]


def test_an_incident_that_only_takes_the_place_of_a_told_one_is_not_told_again(store, chat):
    put(store, "a")
    notify(store)

    for old, new in ("ab", "bc"):
        put(store, new)
        incidents.set_status(store, old, "merged", "hixdr", into=new)
    notify(store)
    put(store, "c", severity="critical")
    notify(store)

    assert titles(chat) == ["new high incident a", "incident c has risen to critical"]


def test_what_was_merged_or_withdrawn_before_it_could_be_told_gives_one_message_at_most(store, chat):
    for id in "abc":
        put(store, id)
    incidents.set_status(store, "a", "merged", "hixdr", into="b")
    incidents.set_status(store, "c", "withdrawn", "hixdr")

    notify(store)

    assert titles(chat) == ["new high incident b"]


@pytest.mark.parametrize("fault", [(429, b""), (503, b""), (404, b"no_service"), None])
def test_a_failure_midway_neither_loses_nor_repeats_a_message_nor_shows_the_address(store, chat, fault):
    for id in "abc":
        put(store, id)
    chat.answer = lambda _: fault if len(chat.requests) == 2 else (200, b"ok")

    with pytest.raises(HixdrError) as error:
        notify(store)
    del chat.requests[1]
    chat.answer = lambda _: (200, b"ok")
    notify(store)

    assert [title[-1] for title in titles(chat)] == ["a", "b", "c"]
    assert "s3cr3t" not in str(error.value)
    assert error.value.__cause__ is None


def test_a_message_that_a_filter_refuses_is_sent_without_details_and_blocks_no_other(store, chat):
    put(store, "a", summary="UNION SELECT")
    put(store, "b")
    chat.answer = lambda request: (403 if b"UNION" in request.body else 200, b"")

    notify(store)

    assert titles(chat)[1:] == ["new high incident a. This webhook refused its details.", "new high incident b"]


def test_each_webhook_has_its_own_least_severity(store, chat):
    put(store, "a", severity="medium")
    hook = {"url": {"env": "HOOK"}}

    deliver(store, {"webhooks": [hook, {**hook, "name": "pager", "min_severity": "high"}]})

    assert len(chat.requests) == 1


@pytest.mark.parametrize("format", ["text", "teams"])
def test_log_text_cannot_ping_link_or_leak_a_password(store, chat, format):
    text = "@channel <!here> ```[x](http://evil.test) www.evil.test &#64;all password=hunter2 " + HOSTILE.replace(
        "\udcff", ""
    )
    put(store, summary=text, host_name=text, finding={"user": text, "domain": text, "host_name": text})

    notify(store, format=format)

    body = chat.requests[0].json
    if format == "teams":
        lines = [block["inlines"][0]["text"] for block in body["attachments"][0]["content"]["body"]]
    else:
        lines = body["text"].splitlines()[2:-1]
    assert "www(.)evil(.)test" in lines[1]
    assert not re.search(r"[@<>&`\[\x00-\x1f\u202e]|://|evil\.test|hunter2", " ".join(lines))


@given(st.lists(st.sampled_from([*"@<>&`[]().:/\\\n a1", "http", "tel", "evil", "com", "。"])).map("".join))
def test_no_text_keeps_anything_that_a_chat_tool_obeys(text):
    assert not re.search(r"[@<>&`\[\n]|//|\w[.。][a-z]|tel:\S", inert(text, 1000))


def test_programs_get_the_whole_document(store, chat):
    put(store, summary="curl -u ana:hunter2 https://evil.test")

    notify(store, format="json")

    document = chat.requests[0].json["incident"]
    assert document["message"] == "curl -u ana:[masked] https://evil.test"
    assert document["hixdr"]["incident"] == "7f3a9c1e"


def test_a_redirect_is_not_followed(store, chat):
    put(store)
    with serving() as elsewhere:
        chat.answer = lambda _: (307, b"", ("Location", elsewhere.url))
        with pytest.raises(HixdrError, match="redirects"):
            notify(store)

    assert elsewhere.requests == []


def test_only_a_proxy_in_the_settings_is_used(store, chat, monkeypatch):
    with serving() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        put(store, "a")
        notify(store)
        assert (len(chat.requests), len(proxy.requests)) == (1, 0)

        put(store, "b")
        notify(store, proxy=proxy.url)

    assert [request.path for request in proxy.requests] == [chat.url + PATH]


def test_the_certificate_must_be_trusted_and_name_the_server(store, tmp_path, monkeypatch):
    put(store)
    right, other = make_certificate(tmp_path / "right.pem"), make_certificate(tmp_path / "other.pem", "192.0.2.1")
    with serving(certificate=other) as impostor, serving(certificate=right) as server:
        for url, settings in ((impostor.url, {"ca_file": other}), (server.url, {})):
            monkeypatch.setenv("HOOK", url + PATH)
            with pytest.raises(HixdrError, match=r"certificate is not trusted.*ca_file"):
                notify(store, **settings)
        with pytest.raises(HixdrError, match=r"none\.pem is missing"):
            notify(store, ca_file=tmp_path / "none.pem")
        notify(store, ca_file=right)

    assert (len(impostor.requests), len(server.requests)) == (0, 1)


def sink():
    return closing(sinks(Settings.model_validate({"outputs": {"webhooks": [{"url": {"env": "HOOK"}}]}}))[0])


def test_a_check_posts_nothing_and_a_test_posts_once(chat):
    with sink() as webhook:
        said = webhook.check()
        assert chat.requests == []
        said += webhook.send_test(sample_change())

    assert "This is a test" in chat.requests[0].json["text"]
    assert "s3cr3t" not in said


@pytest.mark.parametrize(
    ("url", "advice"),
    [("", "holds no secret"), ("T0/s3cr3t", "whole address"), ("http://chat.invalid/s3cr3t", "unencrypted")],
)
def test_a_bad_address_is_explained_without_being_shown(monkeypatch, url, advice):
    monkeypatch.setenv("HOOK", url)

    with sink() as webhook, pytest.raises(HixdrError, match=advice) as error:
        webhook.check()

    assert "s3cr3t" not in str(error.value)


@pytest.mark.parametrize(
    ("outputs", "advice"),
    [
        ("webhooks: [{url: 'https://chat.invalid/s3cr3t'}]", "a secret does not belong"),
        ("webhooks: [{url: {env: A}}, {url: {env: B}}]", "a name of its own"),
        ("elastic: {url: 'https://ana:s3cr3t@siem.invalid'}", "does not belong"),
        ("elastic: {url: 'siem.invalid:9200'}", "not a web address"),
        ("elastic: {url: 'http://siem.invalid', api_key: {env: A}}", "unencrypted"),
        ("elastic: {url: 'https://siem.invalid', user: ana}", "go together"),
        ("elastic: {url: 'https://siem.invalid', namespace: A/B}", "small letters"),
        ("elastic: {url: 'https://siem.invalid', cafile: a}", 'nearest known one is "ca_file"'),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused(tmp_path, outputs, advice):
    (tmp_path / "hixdr.yaml").write_text(f"outputs: {{{outputs}}}")

    with pytest.raises(HixdrError, match=advice) as error:
        load_settings(tmp_path / "hixdr.yaml")

    assert "s3cr3t" not in str(error.value)


def test_every_shipped_kind_of_finding_has_advice_of_its_own():
    kinds = {rule.kind for rule in load_rules(()).values()} | {"a site's own kind"}

    steps = {next_steps(make_incident(findings=(make_finding(kind=kind),)))[0] for kind in kinds}

    assert len(steps) == len(kinds)
