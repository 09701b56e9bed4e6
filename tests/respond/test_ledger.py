import json
from dataclasses import replace
from datetime import timedelta

import pytest

from hixdr.errors import HixdrError
from hixdr.incidents.model import Action
from hixdr.respond import people
from hixdr.respond.actuators.rule_file import RuleFile
from hixdr.respond.policy import Policy
from hixdr.respond.responder import Troubles
from hixdr.store import chain, ledger
from tests import behaviours, logs
from tests.respond.site import OTHER, PEER, attack


@pytest.fixture
def respond(hixdr, site, monkeypatch):
    def run(*words, who="ana"):
        monkeypatch.setenv("SUDO_USER", who)
        return hixdr("respond", *words, "--state", site.state)

    return run


def test_a_block_whose_deadline_passes_while_the_service_is_dead_is_ended_on_record(site):
    site.restart(block_for="10m")
    block = site.find()
    assert site.blocked == {PEER}

    site.now += timedelta(minutes=11)
    site.restart()

    history = [entry.details["status"] for entry in chain.entries(site.store, "subject = 'a1' AND what = 'action'")]
    assert (site.blocked, site.entry(block).status) == (set(), "expired")
    assert history == ["intended", "active", "lifting", "expired"]


def test_two_addresses_are_each_released_at_their_own_deadline(site):
    site.find()
    site.turn(60)
    site.find(target=OTHER, id="a2")
    assert site.blocked == {PEER, OTHER}

    site.turn(3541)
    assert site.blocked == {OTHER}
    site.turn(60)
    assert site.blocked == set()


def test_two_incidents_that_block_one_peer_do_not_lift_each_others_block(site, respond):
    first, second = site.find(), site.find(id="a2")

    assert "another action keeps it in force" in " ".join(respond("undo", first.id).out.split())
    assert site.blocked == {PEER}
    respond("undo", second.id)
    assert site.blocked == set()


def test_each_grave_peer_of_one_incident_is_blocked(site):
    site.policy = Policy
    one, other = (attack(site.now, target=peer, severity="critical", score=0.9999) for peer in (PEER, OTHER))

    site.put(one, log_odds=9.0, findings=(*one.findings, *other.findings))

    assert site.blocked == {PEER, OTHER}


def test_after_an_undo_neither_a_restart_nor_a_replay_brings_the_block_back(site, respond):
    respond("undo", site.find().id)

    site.restart()
    site.find(age=-5)
    replayed = site.find(id="a2")

    assert site.blocked == set()
    assert replayed.status == "pending" and "lately rejected or undone" in replayed.reasons[0]


def test_an_expired_block_comes_back_only_on_new_records(site):
    site.restart(block_for="10m")
    site.find()
    site.turn(601)

    assert site.find(age=601).status == "expired"
    site.turn(5)
    assert site.find().status == "active"


def test_a_crash_between_the_intent_and_its_result_is_made_good(site, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RuleFile, "impose", lambda *_: exit(137))
        site.find()
    assert (site.ledger, site.blocked) == ([("block_peer", "intended")], set())

    site.restart()

    assert (site.ledger, site.blocked) == ([("block_peer", "active")], {PEER})


def test_what_an_actuator_loses_is_put_back(site):
    site.find()
    site.rules.unlink()

    site.turn(31)

    assert site.blocked == {PEER}


def test_an_actuator_that_is_down_shows_in_the_health_and_is_tried_again(site, tmp_path):
    site.rules = tmp_path / "later" / "drop.rules"
    site.restart(suricata_rule_file=site.rules)
    assert site.find().status == "intended"
    with pytest.raises(HixdrError, match="No such file"):
        Troubles(site.responder).turn(site.store)

    site.rules.parent.mkdir()
    site.turn(2)

    Troubles(site.responder).turn(site.store)
    assert (site.ledger, site.blocked) == ([("block_peer", "active")], {PEER})


def test_an_action_that_never_gets_through_ends_as_failed(site, tmp_path):
    site.restart(suricata_rule_file=None, suricata_socket=tmp_path / "nobody")
    site.find()

    site.turn(601)

    assert site.ledger == [("block_peer", "failed")]


def test_an_action_with_no_actuator_is_unsupported_and_the_milder_one_is_taken(site):
    site.find("rate_limit_peer")
    site.find("rate_limit_peer", age=-5)

    assert site.ledger == [("rate_limit_peer", "unsupported"), ("watch_peer", "active")]


def test_a_block_is_still_lifted_after_its_actuator_has_left_the_settings(site):
    site.find()

    site.restart(mode="shadow", suricata_rule_file=None)
    assert site.blocked == {PEER}
    site.turn(3601)

    assert site.blocked == set()


def test_undo_all_needs_no_service_and_pauses_until_resumed(site, respond):
    site.find()
    site.find("watch_peer", OTHER, "a2")

    undone = respond("undo", "--all")

    assert (undone.status, site.blocked, site.watched) == (0, set(), set())
    assert "paused" in undone.err and "paused" in site.find(target="192.0.2.7", id="a3").reasons[0]
    respond("resume")
    assert site.find(target="192.0.2.8", id="a4").status == "active"


def test_an_undo_that_does_not_get_through_says_so_and_is_finished_later(site, respond):
    block = site.find()
    site.rules.unlink()
    site.rules.mkdir()

    undone = respond("undo", block.id)
    assert undone.status == 1 and "lifting" in undone.out and "Is a directory" in " ".join(undone.out.split())

    site.rules.rmdir()
    site.turn()
    assert site.entry(block).status == "undone"


def test_in_approve_mode_a_block_waits_for_a_person_and_then_expires(site, respond):
    site.restart(mode="approve")
    block = site.find()
    assert site.blocked == set()

    site.turn(3000)
    assert "not running" in respond("approve", block.id).err
    site.turn()

    assert (site.blocked, site.entry(block).approvers) == ({PEER}, ("ana",))
    site.turn(3601)
    assert site.blocked == set()


def test_a_ban_can_need_two_different_people_and_lasts(site, respond):
    site.restart(approvers=2, mode="approve")
    ban = site.find("ban_peer")

    respond("approve", ban.id)
    assert "second person" in respond("approve", ban.id, who="ANA").err
    site.turn()
    assert site.blocked == set()
    respond("approve", ban.id, who="bo")
    site.turn()
    site.turn(400 * 86_400)

    assert site.blocked == {PEER}


def test_an_approval_that_is_not_carried_out_in_time_lapses(site, respond):
    site.restart(mode="approve")
    approved, unanswered = site.find(), site.find(target=OTHER, id="a2")
    respond("approve", approved.id)

    site.turn(4 * 3600 + 1)

    assert (site.entry(approved).status, site.entry(unanswered).status, site.blocked) == ("lapsed", "lapsed", set())
    assert "is lapsed" in respond("approve", unanswered.id).err


def test_a_rejected_action_is_not_proposed_again(site, respond):
    site.restart(mode="approve")
    respond("reject", site.find().id, "--note", "our auditor")

    assert site.find(age=-5).reasons == ("Rejected by ana.", "our auditor")


def test_a_target_that_has_become_protected_is_neither_approved_nor_restored(site, respond):
    standing, waiting = site.find(), site.find(target="203.0.113.10", id="a2", severity="medium")
    people.approve(site.store, waiting.id, "ana")

    site.restart(never_block="203.0.113.0/24")

    assert site.blocked == set()
    assert [site.entry(entry).status for entry in (standing, waiting)] == ["withdrawn"] * 2


def test_an_approved_target_is_checked_again_against_what_the_logs_have_shown(site):
    waiting = site.find(severity="medium")
    people.approve(site.store, waiting.id, "ana")
    site.store.db.execute("INSERT INTO reliance VALUES (?, 40, 0)", [PEER])

    site.turn()

    assert (site.entry(waiting).status, site.blocked) == ("refused", set())


@pytest.mark.parametrize(
    ("status", "automatic", "approved"),
    [("false", "withdrawn", "withdrawn"), ("withdrawn", "withdrawn", "active"), ("closed", "active", "active")],
)
def test_what_the_end_of_an_incident_does_to_its_actions(site, status, automatic, approved):
    by_itself = site.find()
    by_ana, waiting = (site.find(target=f"192.0.2.{n}", id=f"a{n}", severity="medium") for n in (2, 3))
    people.approve(site.store, by_ana.id, "ana")
    site.turn()

    for id in ("a1", "a2", "a3"):
        site.mark(id, status)

    assert [site.entry(entry).status for entry in (by_itself, by_ana, waiting)] == [automatic, approved, "withdrawn"]
    assert len(site.blocked) == [automatic, approved].count("active")


def test_a_merged_incident_hands_its_block_to_the_one_that_stays(site):
    block = site.find(id="a2")
    site.put(attack(site.now), action=Action("observe", None))

    site.mark("a2", "merged", into="a1")
    assert (site.entry(block).incident, site.blocked) == ("a1", {PEER})

    site.mark("a1", "false")
    assert site.blocked == set()


def test_an_automatic_block_ends_when_its_finding_is_withdrawn(site):
    site.find()

    site.put(replace(attack(site.now, target=OTHER), action=Action("observe", None)))

    assert (site.ledger, site.blocked) == ([("block_peer", "withdrawn")], set())


def test_readers_meet_each_change_to_an_action(site):
    block = site.find()
    seen = ledger.changed_since(site.store, 0)[-1].revision

    people.undo(site.store, block.id, "ana")

    assert [(entry.id, entry.status) for entry in ledger.changed_since(site.store, seen)] == [(block.id, "undone")]


def test_an_idle_turn_costs_one_query_even_with_a_block_in_force(site):
    site.find()
    site.turn()
    queries = []
    site.store.db.set_trace_callback(queries.append)

    site.responder.turn(site.store)

    assert len(queries) == 1


@pytest.mark.parametrize("words", [["undo"], ["undo", 1, "--all"], ["approve", 7], ["reject", 10**30], ["list", "zz"]])
def test_bad_usage_is_a_clear_error(respond, words):
    ran = respond(*words)

    assert ran.status == 2 and "Traceback" not in ran.err


def test_a_scan_records_what_would_have_been_done_and_touches_nothing(hixdr, tmp_path):
    rules, state = tmp_path / "drop.rules", tmp_path / "state"
    (tmp_path / "hixdr.yaml").write_text(f"response: {{mode: automatic, suricata_rule_file: {rules}}}")
    logs.write(tmp_path / "logs", behaviours.beacon(port=4444, span=12 * logs.HOUR))

    for _ in range(2):
        found = hixdr(
            "scan", tmp_path / "logs", "--state", state, "--config", tmp_path / "hixdr.yaml", "--format", "json"
        )

    listed = [
        json.loads(line) for line in hixdr("respond", "list", "--state", state, "--format", "json").out.splitlines()
    ]
    assert (listed[0]["name"], listed[0]["target"]) == tuple(
        found.incidents[0]["action"][key] for key in ("name", "target")
    )
    assert {entry["status"] for entry in listed} == {"shadow"}
    assert len({entry["name"] for entry in listed}) == len(listed) and not rules.exists()


def test_what_shadow_mode_only_showed_does_not_count_as_done_afterwards(site):
    site.restart(mode="shadow")
    site.find(age=5)

    site.restart(mode="automatic")
    site.turn(10)
    site.find()

    assert site.blocked == {PEER}
