import gzip
import re
from pathlib import Path

import pytest

from hixdr.inputs.reading import Reading
from tests.inputs.logs import assert_same_events, read_paths

_ONLY_SHAPES = ("zeek8-tsv-masked", "syscollector-data")
_NO_LOGS = ("README.md", "truth.json", ".pcap", "conn-summary")
_OF_NO_USE = "analyzer|app_stats|dpd|known_|ldap|ntp|ocsp|open_conn|pe|radius|sip|smtp|snmp|software|tunnel"


def count_records(path):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        return sum(1 for line in lines if line.strip() and not line.startswith(b"#"))


@pytest.mark.parametrize("folder", ["formats", "unlabelled", "scenarios"])
def test_no_valid_record_is_lost(shared_data, folder):
    with Reading([str(shared_data / folder)]) as reading:
        reading.load(lambda _: None, lambda _: None)
        events = sum(batch.height for batch in reading.batches(50_000))

    assert events == sum(log.used for log in reading.logs) > 0
    for log in reading.logs:
        path = Path(log.path)
        if any(name in log.path for name in _NO_LOGS):
            assert log.skipped, path
        elif not any(name in log.path for name in _ONLY_SHAPES):
            assert (log.used + log.ignored, log.malformed, log.warnings) == (count_records(path), 0, []), path
            assert log.used or not log.ignored or re.match(_OF_NO_USE, path.name), path
            zeek_logs = [name.removeprefix("zeek.") for name in log.datasets if name.startswith("zeek.")]
            assert all(name in path.name for name in zeek_logs), path


def test_tsv_and_json_twins_give_equal_events(shared_data):
    folder = shared_data / "formats" / "zeek"

    assert_same_events(read_paths(folder / "zeek6-tsv"), read_paths(folder / "zeek6-json-iso-path"))


def test_the_columns_of_zeek_8_are_understood(shared_data, tmp_path):
    for masked in (shared_data / "formats" / "zeek" / "zeek8-tsv-masked").iterdir():
        (tmp_path / masked.name).write_bytes(masked.read_bytes().replace(b"XXXXXXXXXX.XXXXXX", b"1772625600.000000"))

    assert all(log.used == count_records(Path(log.path)) for log in read_paths(tmp_path).logs)
