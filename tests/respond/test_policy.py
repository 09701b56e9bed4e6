from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hixdr.config import Settings
from hixdr.detect.rule_files import load_rules
from hixdr.detect.severity import severity_of
from hixdr.incidents.model import Grounds
from hixdr.respond.observation import KINDS
from hixdr.respond.policy import Policy
from hixdr.respond.targets import ACTIONS, DISRUPTIVE, LASTING
from tests.behaviours import beacon
from tests.logs import HOST
from tests.outputs.factories import HOSTILE, make_finding, make_incident

PEER, MACHINE = "203.0.113.9", "10.0.0.5"
CALLING = Grounds(outbound=True, proven=True, remedy="block_peer")
POLICIES = {method: Policy(Settings(policy={"response": method})) for method in ("playbook", "dqn", "ppo")}
each_policy = pytest.mark.parametrize("policy", POLICIES.values(), ids=list(POLICIES))


def incident_of(log_odds=7.0, grounds=CALLING, others=(), **changes):
    lead = make_finding(grounds=grounds, severity=severity_of(log_odds), **changes)
    return make_incident(log_odds=log_odds, severity=lead.severity, host=lead.host, findings=(lead, *others))


def offered(action):
    return {one.name: one.target for one in (action, *action.alternatives)}


def ever_offered(policy, incident):
    return offered(policy.decide(incident, ["block_peer", "block_domain"])) | offered(policy.decide(incident, []))


incidents = st.builds(
    incident_of,
    log_odds=st.floats(-2, 40),
    kind=st.sampled_from([*KINDS, "my_own"]),
    host=st.sampled_from([MACHINE, "web01"]),
    peer=st.sampled_from([PEER, None]),
    domain=st.sampled_from(["evil.test", PEER, HOSTILE, None]),
    user=st.sampled_from(["alice", HOSTILE, None]),
    grounds=st.builds(
        Grounds,
        **dict.fromkeys(("outbound", "peer_inside", "via_hub", "proven"), st.booleans()),
        proxy=st.sampled_from([None, "10.0.0.3"]),
        remedy=st.sampled_from(
            ["notify", "collect_evidence", "watch_peer", "block_peer", "block_domain", "isolate_host"]
        ),
    ),
)


@each_policy
@given(incident=incidents, taken=st.lists(st.sampled_from(ACTIONS)))
def test_only_new_actions_with_a_valid_target_and_sound_evidence_are_offered(policy, incident, taken):
    action, grounds = policy.decide(incident, taken), incident.findings[0].grounds

    valid = {"block_domain": ["evil.test"], "isolate_host": [MACHINE], "disable_account": ["alice"]}
    valid |= {"observe": [None], "notify": [None], "collect_evidence": [incident.host]}
    for name, target in offered(action).items():
        assert target in valid.get(name, [] if grounds.peer_inside or grounds.via_hub else [PEER])
        assert name == "observe" or name not in taken
        assert name not in DISRUPTIVE or (grounds.proven and incident.severity in ("high", "critical"))
    assert action.reason
    assert HOSTILE not in action.reason


@each_policy
@given(incident=incidents)
def test_no_critical_incident_is_left_without_a_response(policy, incident):
    assert policy.decide(replace(incident, log_odds=max(incident.log_odds, 5)), []).name != "observe"


@each_policy
def test_a_sure_beacon_is_blocked_and_a_doubtful_one_is_not(policy):
    sure, doubtful = policy.decide(incident_of(6), []), policy.decide(incident_of(1), [])

    assert (sure.name, sure.target, sure.finding) == ("block_peer", PEER, "f1")
    assert sure.alternatives[0].name in sure.reason
    assert doubtful.name in ("notify", "collect_evidence")
    assert "below high severity" in doubtful.reason


def test_forgeable_evidence_is_named_as_the_reason_for_holding_back():
    action = POLICIES["dqn"].decide(incident_of(grounds=replace(CALLING, proven=False)), [])

    assert "block_peer is ruled out: with no completed handshake" in action.reason


@each_policy
def test_lasting_actions_wait_until_the_timed_block_has_been_tried(policy):
    assert not offered(policy.decide(incident_of(), [])).keys() & set(LASTING)
    assert offered(policy.decide(incident_of(), ["block_peer"])).keys() >= {"ban_peer", "isolate_host"}


@each_policy
def test_the_victim_of_a_flood_is_never_the_target(policy):
    flooding = Grounds(outbound=True, proven=True, remedy="isolate_host")

    sent = ever_offered(policy, incident_of(kind="flood", grounds=flooding))
    received = ever_offered(policy, incident_of(kind="flood", grounds=replace(flooding, outbound=False)))

    assert PEER not in sent.values()
    assert sent["isolate_host"] == MACHINE
    assert "isolate_host" not in received
    assert received["block_peer"] == PEER


def test_a_name_is_blocked_behind_a_proxy_but_not_where_malware_only_claims_it():
    proxied = incident_of(peer=None, domain="evil.test", grounds=replace(CALLING, via_hub=True, proxy="10.0.0.3"))

    action = POLICIES["dqn"].decide(proxied, [])

    assert (action.name, action.target) == ("block_domain", "evil.test")
    assert "block_domain" not in ever_offered(POLICIES["dqn"], incident_of(domain="popular.test"))


def test_a_weak_finding_lends_no_target_to_a_strong_incident():
    habit = make_finding(id="f2", severity="medium", grounds=CALLING)

    def targets(other):
        return ever_offered(POLICIES["dqn"], incident_of(peer=None, grounds=Grounds(), others=[other])).values()

    assert PEER not in targets(habit)
    assert PEER in targets(replace(habit, severity="high"))


@given(st.lists(incidents, max_size=6))
def test_an_incident_is_judged_the_same_in_any_company(several):
    together = POLICIES["dqn"].advise(several)

    assert all(POLICIES["dqn"].advise([one])[0] in together for one in several)
    assert [one.priority for one in together] == sorted((one.priority for one in together), reverse=True)
    assert all(abs(one.priority - one.log_odds) <= 2.001 for one in together)


def test_a_valuable_machine_is_read_first_unless_the_ranking_is_by_score():
    assets = [{"hosts": "10.0.9.0/24", "value": 4}]
    queue = [incident_of(5.2), incident_of(5, host="10.0.9.1")]

    def first(**chosen):
        return Policy(Settings(policy=chosen)).advise(queue)[0].host

    assert (first(), first(assets=assets), first(assets=assets, ranking="score")) == (MACHINE, "10.0.9.1", MACHINE)


def test_every_shipped_kind_of_finding_is_known_to_the_policies():
    assert {rule.kind for rule in load_rules().values()} == set(KINDS)


def test_the_action_of_a_users_rule_is_proposed_as_written(scan, tmp_path):
    rule = {"id": "mine", "kind": "mine", "subject": "calls", "summary": "{host} calls.", "needs": {"calls": [2, 10]}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(rule | {"log_odds": 8, "action": "isolate_host"}))

    [incident] = scan(beacon(), settings={"soft_rules": str(tmp_path / "mine.yaml")})

    assert (incident["action"]["name"], incident["action"]["target"]) == ("isolate_host", HOST)
    assert incident["action"]["reason"] == "Your rule mine asks for it."
    assert "notify" in [other["name"] for other in incident["action"]["alternatives"]]
