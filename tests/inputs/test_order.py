import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr import schema
from hixdr.inputs.reading import Reading
from tests.inputs.logs import NOON, at, conn, eve, json_lines, read, tsv, wazuh

YEAR = 365 * 86400


def ending_at(*seconds):
    return tsv("conn", *(conn(second, duration=None) for second in seconds))


def seen_by_line(text):
    events = read(text).events.sort("hixdr.origin")
    return [(seen - at(0)).total_seconds() for seen in events["hixdr.seen"]]


def test_a_long_connection_is_seen_when_it_ends():
    assert seen_by_line(tsv("conn", conn(0, duration=5), conn(-9000, duration=9010))) == [5, 10]


def test_a_late_record_takes_the_clock():
    assert seen_by_line(ending_at(0, 300, 20, 310)) == [0, 300, 300, 310]


@pytest.mark.parametrize("wild", [[YEAR], [YEAR, YEAR], [-NOON]])
def test_a_wild_date_does_not_move_the_clock(wild):
    assert seen_by_line(ending_at(*range(50), *wild, *range(50, 99))) == [*range(50), *[49] * len(wild), *range(50, 99)]


def test_a_wild_first_record_does_not_stop_the_clock():
    assert seen_by_line(ending_at(YEAR, *range(20))) == [0, *range(20)]


@pytest.mark.parametrize("seconds", [[0, 1, YEAR, YEAR + 1, 2 * YEAR], [-NOON, 5 - NOON, 0, 1]])
def test_a_jump_that_stays_moves_the_clock(seconds):
    assert seen_by_line(ending_at(*seconds)) == seconds


@pytest.mark.parametrize(
    "seconds",
    [
        random.Random(1).sample(range(86400), 200),
        random.Random(1).sample(range(3000), 200),
        list(range(100, 0, -1)),
        list(range(10 * 86400, 0, -86400)),
        [*range(0, 86400, 900), *range(5, 86400, 900)],
    ],
    ids=["shuffled", "shuffled within an hour", "newest first", "sparse and newest first", "concatenated"],
)
def test_a_log_in_no_order_is_sorted(seconds):
    events = read(ending_at(*seconds), chunk_bytes=2000, memory=5000).events

    assert events["hixdr.seen"].to_list() == events["event.end"].to_list() == [at(second) for second in sorted(seconds)]


def test_logs_are_merged_and_ties_keep_the_order_of_files():
    events = read(ending_at(0, 2, 4), json_lines(wazuh(1), wazuh(2))).events

    assert events["event.module"].to_list() == ["zeek", "wazuh", "zeek", "wazuh", "zeek"]


_STEPS = st.lists(st.sampled_from([0, 0, 1, 1, 60, 60, -300, 5000, -5000, YEAR]), min_size=1, max_size=25)


@settings(max_examples=30)
@given(st.lists(_STEPS, min_size=3, max_size=3), st.integers(1, 3000), st.integers(1, 40), st.sampled_from([0, 10**9]))
def test_chunks_batches_and_spilling_change_nothing(steps, chunk_bytes, rows, memory):
    first, second, third = ([100 * number + step for number, step in enumerate(log)] for log in steps)
    logs = [
        ending_at(*first) + "broken\n" + ending_at(*second),
        json_lines(*(eve("tls" if second % 2 else "ssh", second) for second in second)),
        json_lines(*map(wazuh, third)) + '{"agent":{"id',
    ]

    whole, cut = read(*logs), read(*logs, chunk_bytes=chunk_bytes, rows=rows, memory=memory)

    assert cut.events.equals(whole.events)
    assert cut.originals == whole.originals
    assert [vars(log) | {"path": ""} for log in cut.logs] == [vars(log) | {"path": ""} for log in whole.logs]


@pytest.mark.parametrize("span", [1, 86400], ids=["one instant", "shuffled"])
def test_batches_from_disk_are_in_order_and_of_the_size_asked_for(tmp_path, span):
    (tmp_path / "conn.log").write_text(ending_at(*random.Random(2).choices(range(span), k=20_000)))

    with Reading([str(tmp_path)], chunk_bytes=300_000, memory=0) as reading:
        reading.load(lambda _: None, lambda _: None)
        batches = list(reading.batches(2000))

    keys = [key for batch in batches for key in batch.select("hixdr.seen", "hixdr.origin").rows()]
    assert keys == sorted(set(keys))
    assert len(keys) == 20_000
    assert all(batch.schema == schema.EVENT and 0 < batch.height <= 4000 for batch in batches)
