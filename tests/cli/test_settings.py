import pytest

from tests import logs
from tests.behaviours import beacon


@pytest.fixture
def scan_with(hixdr, tmp_path):
    def run(settings, *flags):
        (tmp_path / "hixdr.yaml").write_bytes(settings if isinstance(settings, bytes) else settings.encode())
        folder = logs.write(tmp_path / "logs", beacon())
        return hixdr("scan", folder, "--config", tmp_path / "hixdr.yaml", "--format", "json", *flags)

    return run


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("home_net: 10.0.0.0/8", 'hixdr.yaml:1: unknown key "home_net". The nearest known one is "home_nets".'),
        ("allow:\n  - domian: a.example", 'hixdr.yaml:2: unknown key "domian". The nearest known one is "domain".'),
        ("home_nets:\n  - 10.0.0.0/8\n  - 10.0.0.0/33", 'hixdr.yaml:3: home_nets: "10.0.0.0/33" is not an address'),
        ("allow:\n  - reason: trust me", "hixdr.yaml:2: allow: an entry needs one of address"),
        ("allow:\n  - {kind: beacon, address: }", 'address: "" is not an address'),
        ("allow:\n  - {kind: beacon, until: 03/04/2026}", '"03/04/2026" is not a date'),
        ("allow:\n  - domain: https://a.example/x", "is not a domain"),
        ("allow:\n  - kind: beacons", 'unknown kind "beacons". The nearest known one is "beacon".'),
        ("allow: []\nallow: []", 'hixdr.yaml:2: not valid YAML: "allow" stands twice'),
        ("allow:\n\t- kind: beacon", "hixdr.yaml:2: not valid YAML"),
        ("- just a list", "expected keys with values"),
        ("allow:\n  kind: beacon", 'hixdr.yaml:1: allow: expected a list. Begin each entry with "- ".'),
        ("response:\nmode: approve", 'hixdr.yaml:2: unknown key "mode". It belongs under "response".'),
        ("soft_rules: nowhere", "nowhere: No such file"),
    ],
)
def test_a_mistake_is_named_with_its_line(scan_with, settings, message):
    run = scan_with(settings)

    assert (run.status, len(run.err.splitlines())) == (2, 1)
    assert message in run.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_work_as_editors_save_them(scan_with, encoding):
    assert scan_with("# quiet\r\n\r\ninventory:\r\nallow:\r\n  - kind: Beacon\r\n".encode(encoding)).incidents == []


def test_an_empty_file_changes_nothing(scan_with):
    assert len(scan_with("").incidents) == 1


@pytest.mark.parametrize(("age", "status"), [("never", 0), ("90d", 0), ("0s", 2)])
def test_a_key_may_be_rotated_after_a_time_or_never(scan_with, age, status):
    assert scan_with(f"evidence: {{rotate_after: {age}}}").status == status


def test_flags_override_the_file(scan_with):
    settings = "home_nets: 172.16.0.0/12\nmin_severity: critical"

    assert scan_with(settings, "--home-net", "10.0.0.0/8").incidents == []
    assert len(scan_with(settings, "--home-net", "10.0.0.0/8", "--min-severity", "medium").incidents) == 1
