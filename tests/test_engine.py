from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from hixdr import engine
from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import State, replay, step
from hixdr.features.addresses import PRIVATE_NETS
from hixdr.features.catalogue import CIRCUMSTANCES, SPANS, features_of
from hixdr.incidents.publish import publish
from hixdr.inputs.reading import Reading
from hixdr.service.context import make_context
from tests import logs
from tests.behaviours import ATTACKS, beacon, browsing, port_scan
from tests.conftest import ROOT
from tests.logs import DAY, HOST, HOUR, NOON, SERVER, conn, lease, signature, unanswered, wazuh

CONTEXT = make_context(Settings(), PRIVATE_NETS)


def read(*folders):
    with Reading(list(map(str, folders))) as reading:
        reading.load(lambda _: None, lambda _: None)
        return pl.concat(reading.batches())


def outcome(batches, context=CONTEXT):
    judged = list(replay(batches, context))
    findings = latest_versions(*(part.findings for part in judged if part.findings is not None))
    return publish(findings, context.detector, "low", 5)[0], pl.concat(part.events for part in judged)["hixdr.score"]


def cut(events, places):
    edges = [0, *sorted(int(place * len(events)) for place in places), len(events)]
    return [events[first:last] for first, last in pairwise(edges)]


@pytest.fixture(scope="module")
def busy_site(tmp_path_factory):
    """Every attack, spread over a week so that episodes end and state expires, with a second sensor and DHCP moves."""
    records = browsing(span=DAY) + browsing("10.0.0.8", DAY, seed=5)
    for number, (_, _, make) in enumerate(ATTACKS.values()):
        records += [record | {"ts": record["ts"] + number % 7 * 26 * HOUR + number * 97} for record in make()]
    records += [
        lease(n * 11 * HOUR, HOST if n % 3 else "10.0.0.8", f"02:00:00:00:00:0{n % 2}", f"m{n % 2}") for n in range(9)
    ]
    records += [unanswered(n, f"192.0.2.{n}", SERVER, 23) for n in range(40)]
    records += [wazuh(2 * HOUR + n, f"10020{n}", level=8) for n in range(6)]
    folder = tmp_path_factory.mktemp("site")
    second_sensor = [record for record in records[::3] if record["log"] in ("conn", "dns")]
    return read(logs.write(folder / "a", records), logs.write(folder / "b", second_sensor, "eve"))


@pytest.fixture(scope="module")
def whole(busy_site):
    return outcome([busy_site])


@settings(max_examples=8)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_batches_of_any_size_give_the_same_incidents_and_scores(busy_site, whole, places):
    incidents, scores = outcome(cut(busy_site, places))

    assert sum(len(incident.findings) for incident in incidents) > 20
    assert incidents == whole[0]
    assert scores.to_numpy() == pytest.approx(whole[1].to_numpy(), abs=1e-5)


def test_one_record_at_a_time_gives_the_same_incidents():
    events = read(ROOT / "examples").slice(1800, 1500)

    assert outcome(events.iter_slices(1))[0] == outcome([events])[0]


@settings(max_examples=2)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_eviction_and_crowded_windows_do_not_depend_on_the_batches(busy_site, places):
    tight, events = replace(CONTEXT, max_state_rows=250), busy_site.head(3000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "MAX_WINDOW_RECORDS", 700)

        assert outcome(cut(events, places), tight)[0] == outcome([events], tight)[0]


def test_no_window_is_lost_or_repeated_when_only_the_verdicts_tables_overfill(busy_site, monkeypatch):
    """The next batch has been measured by then, and must be measured again."""
    events = busy_site.head(3000)
    real_watch, batches = engine.watch, []

    def filling(memory, hosts):
        rows = CONTEXT.max_state_rows * (len(batches) == 1) + 1
        batches.append(hosts)
        memory.tables["filler"] = pl.select(key=pl.int_range(rows), expires=pl.int_range(rows))
        return real_watch(memory, hosts)

    expected, _ = outcome([events])
    monkeypatch.setattr(engine, "watch", filling)
    incidents, scores = outcome(events.iter_slices(1000))

    assert len(batches) == 5
    assert (incidents, len(scores)) == (expected, len(events))


def test_a_step_leaves_its_state_as_it_was(busy_site):
    state, _ = step(State(), busy_site.head(5000), CONTEXT)
    copies = {
        name: pl.DataFrame(table.to_dict(as_series=False), schema=table.schema) for name, table in state.tables.items()
    }

    step(state, busy_site.slice(5000, 5000), CONTEXT)

    for name, table in copies.items():
        assert_frame_equal(state.tables[name], table)


def test_the_open_window_can_be_judged_early_without_closing_it(tmp_path):
    state, judged = step(State(), read(logs.write(tmp_path, [signature(0)])), CONTEXT)
    later = replace(CONTEXT, complete_until=datetime.fromtimestamp(NOON + HOUR, UTC))

    assert judged == []
    assert step(state, state.pending.clear(), later)[1][0].findings["kind"].to_list() == ["grave_alert"]
    assert len(state.pending) == 1


def test_a_late_record_joins_the_open_window_and_is_counted(tmp_path):
    events = read(logs.write(tmp_path, [signature(0), conn(HOUR), conn(2 * HOUR)]))

    state, _ = step(State(), events[1], CONTEXT)
    state, judged = step(state, pl.concat([events[0], events[2]]), CONTEXT)

    assert state.late == 1
    assert (len(judged[0].events), judged[0].findings["kind"].to_list()) == (2, ["grave_alert"])


def test_a_larger_scan_raises_the_count_and_not_the_evidence_or_the_state(tmp_path):
    tight = replace(CONTEXT, max_state_rows=400)

    def measured(ports):
        events = read(logs.write(tmp_path / str(ports), [*port_scan(ports), conn(HOUR)]))
        state, judged = step(State(), events, tight)
        [finding] = publish(judged[0].findings, tight.detector, "medium", 5)[0][0].findings
        assert max(map(len, state.tables.values())) <= 400
        return finding.records, len(finding.evidence)

    (small, small_sample), (large, large_sample) = measured(600), measured(6000)

    assert (small, large) == (600, 6000)
    assert small_sample == large_sample <= 11


def test_a_scans_debris_is_evicted_before_a_beacon(tmp_path):
    debris = [unanswered(3 * HOUR + n / 100, "10.0.0.66", f"198.18.{n // 250}.{n % 250}") for n in range(3000)]

    incidents, _ = outcome([read(logs.write(tmp_path, beacon() + debris))], replace(CONTEXT, max_state_rows=400))

    assert next(i for i in incidents if i.host == HOST).findings[0].records == 360


def test_state_empties_once_the_hosts_have_gone(busy_site, tmp_path):
    state, _ = step(State(), busy_site, CONTEXT)

    state, _ = step(state, read(logs.write(tmp_path, [conn(60 * DAY), conn(61 * DAY)])), CONTEXT)

    assert max(len(table) for name, table in state.tables.items() if name != "assets") <= 4


def test_every_feature_in_the_catalogue_is_measured(busy_site, monkeypatch):
    seen = {}
    real_judge = engine.judge

    def watching(memory, measured, hosts, *rest):
        seen.update(
            {(subject.name, subject.span): set(subject.rows.columns) for subject in (*measured.subjects, hosts)}
        )
        return real_judge(memory, measured, hosts, *rest)

    monkeypatch.setattr(engine, "judge", watching)
    step(State(), busy_site, CONTEXT)

    assert set(seen) == {(subject, span) for subject, spans in SPANS.items() for span in spans}
    for (subject, _), columns in seen.items():
        assert columns >= features_of(subject).keys() - CIRCUMSTANCES.keys()
