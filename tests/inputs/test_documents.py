import json

import pytest

from hixdr.adapters.lines import LONGEST_LINE
from tests.inputs.logs import assert_same_events, json_lines, read, wazuh

ALERTS = [wazuh(second, full_log='a "quoted" } brace ] and \\', data={"list": [{"a": 1}]}) for second in range(4)]
HITS = [{"_index": "wazuh-alerts", "_id": "a", "_source": alert, "sort": [1]} for alert in ALERTS]


def response(hits, **options):
    found = {"total": {"value": 4}, "hits": hits}
    return json.dumps({"took": 1, "_shards": {}, "hits": found, "aggregations": {"a": {"buckets": [{}]}}}, **options)


EXPORTS = {
    "array": json.dumps(ALERTS),
    "pretty array": json.dumps(ALERTS, indent=2),
    "pretty records": "\n".join(json.dumps(alert, indent=4) for alert in ALERTS),
    "from Windows": "\ufeff" + json.dumps(ALERTS, indent=1).replace("\n", "\r\n"),
    "with a title": "Alerts of today\n\n" + json.dumps(ALERTS, indent=1),
    "array of hits": json.dumps(HITS),
    "response": response(HITS),
    "pretty response": response(HITS, indent=2),
    "pages of a scroll": response(HITS[:2]) + "\n" + response(HITS[2:]) + "\n" + response([]),
}


@pytest.mark.parametrize("chunk_bytes", [7, 1 << 20])
@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_the_events_of_the_log(text, chunk_bytes):
    result = read(text, chunk_bytes=chunk_bytes)

    assert_same_events(result, read(json_lines(*ALERTS)))
    assert (result.log.unit, result.log.read, result.positions) == ("record", 4, [1, 2, 3, 4])
    assert json.loads(result.originals[2]) in (ALERTS[2], HITS[2])


def test_hits_can_come_one_to_a_line():
    assert_same_events(read(json_lines(*HITS)), read(json_lines(*ALERTS)))


@pytest.mark.parametrize("damage", [('"007"', '"007'), ('"manager"}', '"manager"'), ('"007"', "seven")])
@pytest.mark.parametrize("name", ["array", "pretty array", "pretty records", "response"])
def test_a_broken_record_costs_only_itself(name, damage):
    text = EXPORTS[name].replace('"manager"\n', '"manager"').replace('"manager"    }', '"manager"}')

    result = read(text.replace(*damage, 1))

    assert (result.log.used, result.log.malformed) == (3, 1)


def test_a_cut_off_array_yields_its_whole_records():
    log = read(EXPORTS["pretty array"][:-60]).log

    assert (log.used, [position for position, _ in log.faults]) == (3, [4])


def test_records_past_the_limits_cost_only_themselves():
    large, too_large = (json.dumps(wazuh(full_log="a" * length)) for length in (100_000, LONGEST_LINE))
    too_deep = json.dumps(wazuh(data=0)).replace("0}", "[" * 100_000 + "]" * 100_000 + "}")

    log = read(f"[{large}, {too_large}, {too_deep}, {large}]").log

    assert (log.used, log.faults) == (2, [(2, "longer than 16 MiB"), (3, "nested deeper than 1024 levels")])


def test_a_long_array_streams():
    assert read(json.dumps(ALERTS * 2000), chunk_bytes=100_000).log.used == 8000
