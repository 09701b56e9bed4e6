import sys

import pytest

from hixdr.config import load_settings
from hixdr.errors import HixdrError
from hixdr.inputs.live.sources import open_sources


def open_from(folder, sources):
    """Nothing is contacted before the first poll."""
    (folder / "hixdr.yaml").write_text(f"sources: {sources}")
    return open_sources(load_settings(folder / "hixdr.yaml"), folder / "state", lambda _: {})


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("{redis: [{url: 'redis://:sesame@redis.example'}]}", "does not belong in this file"),
        ("{redis: [{password: sesame}]}", "does not belong in this file"),
        ("{redis: [{url: 'redis.example:6379'}]}", "Write it as redis://"),
        ("{redis: [{url: 'redis://redis.example', password: {env: A}}]}", "Use rediss://"),
        ("{redis: [{password: {env: NOT_SET_AT_ALL}}]}", "holds no secret"),
        ("{redis: [{where: {sensor: a}}]}", "need mode: stream"),
        ("{redis: [{key: [a, a]}]}", "given 2 times"),
        ("{kafka: [{brokers: kafka.example, topic: eve, user: u, password: {env: A}}]}", "Set tls: true"),
        ("{kafka: [{brokers: 'a:1,b:2', topic: eve}]}", "several as a list"),
        ("{kafka: [{brokers: a, topic: eve, ca_file: ca.pem}]}", "need tls: true"),
        ("{zeek: [{url: 'http://zeek.example'}]}", "Write it as ws://"),
        ("{zeek: [{url: 'ws://zeek.example', token: {env: A}}]}", "Use wss://"),
        ("{sockets: [{paht: a}]}", 'nearest known one is "path"'),
    ],
)
def test_unsafe_or_mistaken_settings_are_refused_without_repeating_a_secret(tmp_path, sources, message):
    with pytest.raises(HixdrError, match=message) as refusal:
        open_from(tmp_path, sources)

    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize(
    ("extra", "client", "settings"),
    [
        ("redis", "redis", "{}"),
        ("kafka", "confluent_kafka", "{brokers: a, topic: eve}"),
        ("zeek", "websockets.sync.client", "{}"),
    ],
)
def test_missing_client_names_its_extra(tmp_path, monkeypatch, extra, client, settings):
    monkeypatch.setitem(sys.modules, client, None)
    monkeypatch.delitem(sys.modules, f"hixdr.inputs.live.{extra}", raising=False)

    with pytest.raises(HixdrError, match=rf"python[\d.]*'? -m pip install 'hixdr\[{extra}\]'"):
        open_from(tmp_path, f"{{{extra}: [{settings}]}}")
