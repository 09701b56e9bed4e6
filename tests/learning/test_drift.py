import random
from datetime import UTC, datetime

from hixdr.store import drift, verdicts
from hixdr.store.database import Store
from tests.behaviours import beacon, port_scan
from tests.logs import DAY, HOUR, MINUTE, NOON, conn

HOSTS = [f"10.0.3.{number}" for number in range(1, 13)]
CHANGE = 30 * HOUR + 7 * MINUTE


def office(span):
    """Browsing by day and backups by night: the two have nothing in common."""
    rng, records = random.Random(1), []
    for at in range(0, span, 150):
        for host in HOSTS:
            if at % DAY < 10 * HOUR:
                sizes = {"sent": rng.randrange(600, 4000), "received": rng.randrange(3000, 400_000)}
                records += [conn(at + rng.uniform(0, 150), host, f"198.51.{rng.randrange(9)}.10", **sizes)]
            else:
                records += [conn(at + rng.uniform(0, 150), host, "10.0.0.20", 445, sent=rng.randrange(10**4, 10**5))]
    return records


def reported(site):
    with Store(site.state) as store:
        return drift.listed(store)


def test_a_daily_rhythm_is_no_drift_and_neither_is_one_hosts_attack(site):
    attack = [record | {"ts": record["ts"] + CHANGE + n} for n, record in enumerate(port_scan(7000, src=HOSTS[0]))]

    site.scan(office(2 * DAY) + attack)

    assert reported(site) == []
    assert "None within the last day" in site("models").out


def test_a_change_is_reported_within_an_hour_with_what_moved_and_only_once(site):
    ends = {"dst": "198.18.0.1", "port": 7451, "proto": "udp"}
    records = office(34 * HOUR) + [one for host in HOSTS for one in beacon(45, 3 * HOUR, 0.1, CHANGE, src=host, **ends)]

    for _ in range(2):
        site.scan(records)

    (found,) = reported(site)
    assert 0 < found.reported.timestamp() - (NOON + CHANGE) <= HOUR
    assert {"port_class", "transport"} <= {shift.feature for shift in found.shifts}
    assert "traffic changed at about 2026-03-05 18:00" in " ".join(site("models").out.split())


def test_with_little_data_the_watch_says_what_it_lacks_and_the_detectors_report(site):
    assert len(site.scan(beacon())) == 1

    assert "still learning: it needs 25 hours of logs" in " ".join(site("models").out.split())


def test_a_fall_in_f1_is_drift_and_a_steady_share_of_false_incidents_is_not(tmp_path):
    def judge(pattern, first):
        for number, attack in enumerate(pattern, first):
            seen = (datetime.fromtimestamp(NOON + number, UTC), True, "beacon", "high", 3.0, "")
            verdicts.put(store, verdicts.Verdict(str(number), None, bool(attack), None, "", "ann", *seen))

    with Store(tmp_path, create=True) as store, store.transaction():
        judge([1, 1, 0, 1] * 15, 0)
        assert drift.fall(store) is None

        judge([0, 0, 0, 1] * 5, 100)
        assert "F1 has fallen from 0.86 to 0.40" in drift.notes(store)[0]
