import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.detect.severity import SEVERITIES
from hixdr.errors import HixdrError
from hixdr.incidents.model import Attribution
from hixdr.outputs.live.delivery import Delivery, Parking
from hixdr.store import incidents
from hixdr.store.database import Store
from hixdr.store.duties import CURSOR
from tests.outputs.factories import make_finding
from tests.outputs.live.delivering import COMMUNITY_ID, UID, put


class Recorder:
    name, batch, down = "recorder", 2, False

    def __init__(self):
        self.changes = []

    def send(self, store, changes):
        if self.down:
            raise HixdrError("down")
        self.changes += changes

    def after_turn(self, store):
        start = len(self.changes)
        Delivery(self, "medium").turn(store)
        return [(new.stored.incident.id, new.stored.status, new.news) for new in self.changes[start:]]


def cursors(store):
    return [name for (name,) in store.db.execute("SELECT name FROM facts") if name.startswith(CURSOR)]


def test_a_low_incident_is_sent_only_if_it_was_sent_before(store):
    sink = Recorder()
    put(store, "a", severity="low")
    put(store, "b")
    assert sink.after_turn(store) == [("b", "open", True)]

    put(store, "a", severity="low")
    put(store, "b", severity="low")

    assert sink.after_turn(store) == [("b", "open", False)]
    assert sink.after_turn(store) == []


def test_closing_merging_and_withdrawing_are_delivered(store):
    sink = Recorder()
    for id in "abc":
        put(store, id)
    sink.after_turn(store)

    put(store, "d", severity="low")
    incidents.set_status(store, "a", "closed", "ana")
    incidents.set_status(store, "b", "merged", "hixdr", into="d")
    incidents.set_status(store, "c", "withdrawn", "hixdr")

    sent = [(id, status) for id, status, _ in sink.after_turn(store)]
    assert sent == [("d", "open"), ("a", "closed"), ("b", "merged"), ("c", "withdrawn")]
    assert sink.changes[-2].stored.merged_into == "d"


def test_retention_waits_for_an_output_that_is_down_from_the_start(store):
    sink = Recorder()
    sink.down = True
    put(store)

    with pytest.raises(HixdrError):
        sink.after_turn(store)

    assert [store.fact(name) for name in cursors(store)] == [0]


def test_a_removed_output_holds_nothing_back_and_goes_on_where_it_was_if_it_returns(store):
    sink = Recorder()
    store.set_fact(CURSOR + "respond", 0)
    put(store, "a")
    sink.after_turn(store)

    Parking([]).turn(store)
    assert cursors(store) == [CURSOR + "respond"]

    put(store, "b")
    assert sink.after_turn(store) == [("b", "open", True)]


def test_an_idle_turn_is_one_query(store):
    put(store)
    job, statements = Delivery(Recorder(), "medium"), []
    job.turn(store)

    store.db.set_trace_callback(statements.append)
    job.turn(store)

    assert len(statements) == 1


def test_no_field_of_an_incident_takes_a_secret_to_a_sink(store):
    secret, sink = "password=hunter2", Recorder()
    texts = dict.fromkeys(("host", "host_name", "summary"), secret)
    finding = make_finding(domain=secret, user=secret, **texts)
    put(store, findings=(finding,), attributions=(Attribution("x", 1, 1, secret),), domains=(secret,), **texts)

    sink.after_turn(store)

    assert "hunter2" not in repr(sink.changes)
    assert sink.changes[0].stored.incident.summary == "password=[masked]"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"1772615730.1\t{UID}\t10.0.0.5\t-\t{COMMUNITY_ID}\n", ((UID,), (COMMUNITY_ID,), ())),
        (f'{{"ts":1,"uid":"{UID}","community_id":"{COMMUNITY_ID}"}}', ((UID,), (COMMUNITY_ID,), ())),
        (
            r'{"flow_id":1234,"community_id":"1:a\/vss6rpWqWPmU02DPqD34hjq+M="}',
            ((), ("1:a/" + COMMUNITY_ID[4:],), ("1234",)),
        ),
        ('{"data":{"flow_id":"1234.000000","uid":"0"}}', ((), (), ("1234",))),
        (rf'{{"url":"/\"uid\":\"{UID}\""}}', ((), (), ())),
        (None, ((), (), ())),
    ],
)
def test_search_ids_come_from_the_original_lines(store, line, expected):
    sink = Recorder()
    put(store, lines=[line])

    sink.after_turn(store)

    assert tuple(vars(sink.changes[0].pivots).values()) == expected


STEPS = st.tuples(st.sampled_from("abc"), st.sampled_from([*SEVERITIES, "closed", "open", "turn", "outage"]))


@settings(max_examples=40)
@given(st.lists(STEPS, min_size=5, max_size=25))
def test_after_any_outages_the_output_is_up_to_date_and_heard_only_of_rises(tmp_path_factory, steps):
    sink, ids = Recorder(), set()
    with Store(tmp_path_factory.mktemp("state"), create=True) as store:
        store.db.execute("PRAGMA synchronous = OFF")
        for id, step in [*steps, ("", "turn")]:
            if step in SEVERITIES:
                put(store, id, severity=step)
                ids.add(id)
            elif step in ("closed", "open") and id in ids:
                incidents.set_status(store, id, step, "ana")
            else:
                sink.down = step == "outage"
                try:
                    sink.after_turn(store)
                except HixdrError:
                    assert sink.down

        for id in ids:
            now, sent = incidents.load(store, id), [each for each in sink.changes if each.stored.incident.id == id]
            assert sent[-1].stored == now if sent else now.incident.severity == "low"
            told = [SEVERITIES[each.stored.incident.severity] for each in sent if each.news]
            assert told == sorted(set(told))
            if now.status == "open" and now.incident.severity != "low":
                assert told[-1] >= SEVERITIES[now.incident.severity]
