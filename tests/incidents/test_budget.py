from tests.behaviours import beacon, proxy_beacon
from tests.logs import DAY, HOUR, wazuh


def grave_alerts(count, start=0):
    """Each of a rule and on a machine of its own, so that nothing links them."""
    return [wazuh(start + n * 60, f"1{start // DAY}00{n:02}", 12, agent=f"10.0.3.{n + 1}") for n in range(count)]


def test_what_is_over_a_days_budget_is_one_group_and_nothing_is_dropped(scan):
    incidents = scan(grave_alerts(12) + grave_alerts(3, DAY))

    assert sorted(len(incident["hosts"]) for incident in incidents) == [1] * 7 + [8]
    [group] = [incident for incident in incidents if len(incident["hosts"]) > 1]
    assert group["severity"] == "medium"
    assert group["summary"].startswith("The day's further medium findings, on 8 hosts")


def test_the_budget_is_a_setting_and_one_that_is_just_met_groups_nothing(scan):
    assert len(scan(grave_alerts(12), settings={"daily_budget": 12})) == 12
    assert len(scan(grave_alerts(12), settings={"daily_budget": 1})) == 1


def test_high_incidents_are_never_grouped_for_want_of_room(scan):
    bots = [r for n in range(4) for r in beacon(src=f"10.0.4.{n + 1}", dst=f"198.18.{n}.1", port=7000 + n)]

    incidents = scan(bots + grave_alerts(3), settings={"daily_budget": 1})

    assert [len(incident["hosts"]) for incident in incidents] == [1, 1, 1, 1, 3]


def test_the_same_behaviour_on_many_hosts_is_one_incident(scan):
    bots = [r for n in range(30) for r in beacon(span=3 * HOUR, src=f"10.0.4.{n + 1}", dst=f"198.18.{n}.1", port=7000)]

    [incident] = scan(bots)

    assert len(incident["hosts"]) == len(incident["peers"]) == 30
    assert incident["summary"].startswith("The same behaviour on 30 hosts.")


def test_a_service_that_the_whole_site_polls_through_a_proxy_is_nothing_to_read(scan):
    polls = [record for record in proxy_beacon() if record["log"] == "http"]

    assert scan([record | {"src": f"10.0.4.{n + 1}"} for n in range(15) for record in polls]) == []
