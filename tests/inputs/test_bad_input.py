import bz2
import gzip
import lzma

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.adapters.lines import LONGEST_LINE
from hixdr.errors import HixdrError
from hixdr.inputs.compression import zstd
from tests.inputs.logs import assert_same_events, conn, eve, flow, json_lines, read, signature, tsv, wazuh, zeek

LOGS = {
    "tsv": tsv("conn", *map(conn, range(4))),
    "text": tsv("http", *(zeek(second, host="a.example", uri="/", user_agent="b") for second in range(4))),
    "zeek": json_lines(*map(conn, range(4))),
    "eve": json_lines(flow(), eve("alert", 2, alert=signature()), eve("dns", 3, dns={"rrname": "a"}), flow(3)),
    "wazuh": json_lines(wazuh(), wazuh(1, data=eve("alert", 1, alert=signature())), wazuh(2), wazuh(3)),
}
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "comment": lambda text: "### exported\n" + text,
    "copytruncate": lambda text: "\0" * 3_000_000 + text,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", LOGS.values(), ids=LOGS)
def test_the_way_a_file_was_saved_changes_nothing(text, save):
    result = read(save(text))

    assert_same_events(result, read(text))
    assert result.log.read == 4
    assert result.originals == text.splitlines()[-4:]


@pytest.mark.parametrize("around", ["Mar  4 12:00:00 ids suricata[7]: {}\n", "  {},\n"])
def test_text_around_a_record_is_passed_over(around):
    text = "".join(around.format(line) for line in LOGS["eve"].splitlines())

    assert_same_events(read(text), read(LOGS["eve"]))


def test_tools_can_share_one_file():
    log = read("\ufeff".join(LOGS.values())).log

    assert (log.used, log.malformed) == (20, 0)


@settings(max_examples=150)
@given(
    st.sampled_from(list(LOGS)),
    st.integers(-4, -1),
    st.integers(0, 400),
    st.integers(0, 400),
    st.binary(max_size=8)
    | st.sampled_from([b"\t", b'"', b"{", b"}", b"\\", b"\r", b"x^", b"9" * 45, b"\\udc00", b"-"]),
)
def test_damage_to_one_line_costs_at_most_that_record(name, line, start, length, junk):
    lines = LOGS[name].encode().splitlines()
    start %= len(lines[line])
    lines[line] = lines[line][:start] + junk.replace(b"\n", b"") + lines[line][start + length :]
    others = pl.col("hixdr.origin") != len(lines) + line + 1

    result = read(b"\n".join(lines))

    kept, clean = (
        one.events.filter(others).drop("hixdr.seen").sort("hixdr.origin") for one in (result, read(LOGS[name]))
    )
    assert kept.equals(clean)
    assert result.log.used == result.events.height
    # Junk before a whole record counts as one more.
    assert result.log.read in (4, 5) or lines[line].startswith(b"#") or not lines[line].strip(b"\0 \t\r")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json_lines(flow())[:150], "cut off"),
        (json_lines(flow())[:20], "cut off"),
        (json_lines(flow()).replace(",", ",,", 1), "not valid JSON at character 48"),
        (json_lines(flow(flow_id=10**45)), "not valid JSON"),
        ("x^ a title", "not a Suricata, Wazuh or Zeek record"),
        (json_lines(flow(src_ip=None)), "src_ip is missing"),
        (json_lines(flow(src_port=65536)), 'src_port: "65536" is not a number from 0 to 65535'),
        (json_lines(flow(dest_port={"a": 1})), "dest_port: "),
        (json_lines(conn(orig_pkts=-1)), 'orig_pkts: "-1" is not a count'),
        (json_lines(conn(orig_ip_bytes=2**64)), "is not a count"),
        (json_lines(conn(duration="nan")), "is not a duration"),
        (json_lines(conn(ts=-5)), "is not a time from 1970 to 2100"),
        (json_lines(eve("ssh", timestamp="2101-01-01T00:00:00.000000+0000")), "is not a time from 1970 to 2100"),
        (json_lines(eve("ssh", timestamp="2026-02-30T00:00:00.000000+0000")), "is not a time"),
        (json_lines(eve("ssh", timestamp="2026-03-04T12:00:00")), "with a zone"),
        (
            json_lines(flow(extra=0)).replace(":0}", ":" + "[" * 100_000 + "]" * 100_000 + "}"),
            "deeper than 1024 levels",
        ),
        ("a" * (LONGEST_LINE + 1), "longer than 16 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_counted_and_named(line, cause):
    result = read(line.rstrip("\n") + "\n" + LOGS["eve"])

    ((position, told),) = result.log.faults
    assert (position, result.log.malformed, result.positions) == (1, 1, [2, 3, 4, 5])
    assert cause in told


def test_the_largest_record_that_suricata_writes_is_read_and_shown_short():
    result = read(json_lines(eve("alert", alert=signature(), payload="A" * (10 << 20))))

    assert len(result.originals[0]) < 10_000


def test_invalid_utf8_does_not_cost_the_record():
    result = read(LOGS["text"].encode().replace(b"\tb\n", b"\t\xff\n", 1))

    assert result.events["user_agent.original"].to_list() == ["\ufffd", "b", "b", "b"]


def test_a_record_glued_to_a_cut_one_is_kept():
    log = read(json_lines(eve("ssh"))[:120] + json_lines(flow())).log

    assert (log.datasets, log.malformed) == ({"suricata.flow": 1}, 1)


def test_only_the_first_few_of_many_faults_are_named():
    log = read((json_lines(flow()) + json_lines(flow())[:150] + "\n") * 2000, chunk_bytes=100_000).log

    assert (log.used, log.malformed) == (2000, 2000)
    assert [position for position, _ in log.faults] == [2, 4, 6, 8, 10]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_archives_are_known_by_content_and_may_have_several_members(compress):
    text = LOGS["tsv"].encode()

    assert_same_events(read(compress(text[:300]) + compress(text[300:])), read(text))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_cut_off_archive_yields_what_it_holds(compress):
    archive = compress(json_lines(*(conn(second, uid=str(second**5)) for second in range(12_000))).encode())

    result = read(archive[: len(archive) * 4 // 5])

    assert result.log.used > 8000
    assert result.positions == list(range(1, result.log.used + 1))
    assert result.log.warnings == ["the archive is cut off; it was read up to there"]


def test_a_damaged_archive_is_named():
    log = read(gzip.compress(LOGS["eve"].encode()) + b"garbage").log

    assert log.used == 4
    assert "damaged" in log.warnings[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty"),
        (LOGS["eve"].encode("utf-16"), "saved as UTF-16"),
        (LOGS["eve"].replace("\n", "\r"), "carriage return"),
        (b"PK\x03\x04", "a zip archive"),
        (b"\xd4\xc3\xb2\xa1", "a packet capture"),
        (tsv("conn", conn(0.5)).splitlines()[-1], "without their #fields header"),
        ("** Alert 1772625600.1: - syslog", "give alerts.json"),
        ('The key "ts": is a time.', "not a Suricata, Wazuh or Zeek log"),
        (gzip.compress(b"a" * 3 * LONGEST_LINE, 1), "longer than 16 MiB"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_another_kind_of_file_is_skipped_with_its_reason(content, reason):
    other, _ = read(content, LOGS["tsv"]).logs

    assert other.read == 0
    assert reason in other.skipped
    with pytest.raises(HixdrError, match=reason):
        read(content)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        ([], "there are no files"),
        ([LOGS["tsv"].partition("\n1")[0]], "holds no records"),
        ([tsv("ntp", zeek()), "notes"], "no use for"),
        (["notes", tsv("conn", conn(ts="noon"))], r'0001\.log .*line 7: ts: "noon" is not a time'),
    ],
)
def test_no_usable_input_gives_one_line_that_says_why(contents, reason):
    with pytest.raises(HixdrError, match=reason):
        read(*contents)
