"""Faults in reading that users of similar tools have reported."""

import time

import pytest

from hixdr.errors import HixdrError
from tests.inputs.logs import NOON, assert_event, assert_same_events, at, conn, flow, json_lines, read, tsv


def test_half_an_address_costs_one_line_which_is_named():
    result = read(tsv("conn", conn(), conn(1, **{"id.resp_h": "192.0."}), conn(2)))

    assert result.positions == [7, 9]
    assert result.log.faults == [(8, 'id.resp_h: "192.0." is not an address')]


def test_a_row_with_a_trailing_tab_is_read():
    text = tsv("conn", conn(), conn(1))

    assert_same_events(read(text.removesuffix("\n") + "\t\n"), read(text))


def test_rows_of_the_wrong_width_are_never_shifted_even_if_their_tabs_add_up():
    result = read(tsv("conn", conn(), conn(1, uid="two\tcells"), conn(2, uid="gone")).replace("gone\t", ""))

    assert result.positions == [7]
    assert result.log.faults == [
        (8, "has 18 fields where the header names 17"),
        (9, "has 16 fields where the header names 17"),
    ]


@pytest.mark.parametrize("text", [tsv("conn", conn()), json_lines(conn())])
def test_underscores_in_field_names_change_nothing(text):
    assert_same_events(read(text.replace("id.", "id_")), read(text))


def test_input_that_is_not_understood_says_why():
    with pytest.raises(HixdrError, match=r"0000\.log: not a Suricata, Wazuh or Zeek log$"):
        read('{"name": "a package"}\n')


@pytest.mark.parametrize(
    "spelling",
    [
        NOON + 0.25,
        NOON * 1000 + 250,
        f"{NOON}.250000",
        "2026-03-04T12:00:00.250000Z",
        "2026-03-04T12:00:00.25Z",
        "2026-03-04T12:00:00.250000000Z",
        "2026-03-04T17:30:00.250+0530",
        "2026-03-04T08:30:00.250-03:30",
        "2026-03-04 12:00:00,25 UTC",
    ],
)
def test_every_spelling_of_an_instant_is_that_instant(spelling):
    assert_event(conn(ts=spelling), {"@timestamp": at(0.25)})
    assert read(json_lines(conn(), conn(ts=spelling))).events["@timestamp"].to_list() == [at(0), at(0.25)]


@pytest.fixture
def far_time_zone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        yield
    time.tzset()


def test_a_change_of_offset_midway_changes_nothing(far_time_zone):
    shifting = json_lines(*(flow(60 * minute, hours_east=2 if minute < 5 else 1) for minute in range(10)))

    assert_same_events(read(shifting), read(json_lines(*(flow(60 * minute) for minute in range(10)))))
