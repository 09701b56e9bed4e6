"""Suricata and nftables are real and inside the test's namespaces. Wazuh's daemon and API are stand-ins."""

import json
import os
import time
from dataclasses import replace

import pytest

from hixdr.config.response import Actuators
from hixdr.respond import packets, people
from hixdr.respond.actuators import places
from hixdr.respond.actuators.nftables import Nftables
from hixdr.respond.actuators.rule_file import RuleFile
from hixdr.respond.measures import Measure
from tests.conftest import require
from tests.respond.network import (
    ACCOMPLICE,
    ADMIN,
    BYSTANDER,
    BYSTANDER6,
    INNER_GATEWAY,
    INTRUDER,
    INTRUDER6,
    OUTER_GATEWAY,
    PLUGINS,
    SERVER,
    Suricata,
)
from tests.respond.site import HOST, OTHER, PEER, PROVEN
from tests.respond.wazuh import Agent, Api, order


def is_slowed(network, client):
    """Two megabytes are more than a thousand packets."""
    with pytest.raises(TimeoutError), network.visit(client, 0.15) as get:
        get("/large")
    return network.is_let_in(client)


def test_suricata_blocks_domains_slows_peers_and_gives_up_packets(make_network, site):
    network = make_network(routed=False)
    suricata = Suricata(network).start()
    site.restart(suricata_socket=suricata.socket, suricata_rule_file=None, packets=suricata.folder)
    assert places.check(site.settings.response)[0][1:] == (True, "it runs inline, and has hixdr's rules")

    block = site.find("block_domain", "Evil.Example.", grounds=replace(PROVEN, proxy="10.0.0.3"))
    network.is_dropped(INTRUDER, host="a.b.EVIL.example")
    network.is_let_in(INTRUDER, host="notevil.example")
    people.undo(site.store, block.id, "ana")
    network.is_let_in(INTRUDER, host="evil.example")

    assert site.find("rate_limit_peer", ACCOMPLICE, "a2").status == "active"
    assert is_slowed(network, ACCOMPLICE)
    # Its first four bytes are the bystander's IPv4 address.
    assert site.find(target="c633:640a::", id="a3").status == "unsupported"
    network.is_let_in(BYSTANDER)

    assert "Packets: " in site.find("collect_evidence", ACCOMPLICE, "a4").reasons[1]
    kept = list(filter(None, packets.of_host(suricata.folder, ACCOMPLICE, 0)))[1:]
    assert kept and all(bytes([192, 0, 2, 66]) in packet[42:50] for packet in kept)


def test_a_suricata_that_is_not_inline_is_said_to_have_blocked_nothing(make_network, site):
    network = make_network(routed=False)
    suricata = Suricata(network, inline=False).start()
    site.restart(suricata_socket=suricata.socket, suricata_rule_file=None)

    entry = site.find(target=INTRUDER)

    assert entry.status == "unsupported" and "not run inline, so nothing was blocked" in entry.reasons[0]
    assert places.check(site.settings.response)[0][1] is False


def test_the_plain_rule_file_drops(make_network):
    network = make_network(routed=False)
    rules = network.folder / "drop.rules"
    blocks = [
        Measure("block_peer", INTRUDER),
        Measure("block_peer", INTRUDER6),
        Measure("block_domain", "evil.example"),
    ]
    RuleFile(rules).restore(blocks)

    Suricata(network).start(rules)

    network.is_dropped(INTRUDER)
    network.is_dropped(INTRUDER6)
    network.is_dropped(ACCOMPLICE, host="www.evil.example")
    network.is_let_in(ACCOMPLICE, host="notevil.example")


def test_nftables_blocks_slows_and_isolates_in_a_table_of_its_own(make_network):
    network, nftables = make_network(routed=True), Nftables([ADMIN, "10.9.0.0/24"])
    network.middle.run("nft", "add", "table", "inet", "theirs")

    def impose(*measures):
        # A process is born in the namespace of the thread that starts it.
        return network.middle.call(nftables.impose, measures[0], measures)

    assert network.middle.call(nftables.check)
    blocks = Measure("block_peer", INTRUDER, time.time() + 86_400), Measure("block_peer", INTRUDER6)
    assert impose(*blocks, Measure("rate_limit_peer", ACCOMPLICE)) == "for all traffic through this machine"
    network.is_dropped(INTRUDER)
    network.is_dropped(INTRUDER6)
    assert is_slowed(network, ACCOMPLICE)

    impose(Measure("isolate_host", SERVER))
    network.is_let_in(ADMIN)
    assert not network.gets_through(BYSTANDER)

    network.middle.call(nftables.restore, [])
    network.is_let_in(BYSTANDER)
    assert network.middle.run("nft", "list", "tables").stdout == "table inet theirs\n"


def test_nftables_does_not_claim_an_isolation_that_it_cannot_make(make_network):
    middle, isolation = make_network(routed=False).middle, Measure("isolate_host", SERVER)
    middle.run("sh", "-c", "echo 0 > /proc/sys/net/ipv4/ip_forward")

    with pytest.raises(NotImplementedError, match="routes no traffic"):
        middle.call(Nftables([ADMIN]).impose, isolation, [isolation])


def test_the_script_gives_each_order_its_own_timer_and_obeys_abort_and_delete(make_network):
    network, soon = make_network(routed=True), int(time.time()) + 600
    agent = Agent(network.folder, network.middle)

    first, second = (agent.add(order(target=peer, until=soon), timed=True) for peer in (INTRUDER, ACCOMPLICE))
    assert agent.add(order(target=INTRUDER, until=soon), timed=True) == first != second
    assert agent.log.count("in force") == 2
    longer = agent.add(order(target=ACCOMPLICE, until=soon + 600), timed=True)
    agent.delete(first)
    agent.delete(second)

    network.is_let_in(INTRUDER)
    network.is_dropped(ACCOMPLICE)
    agent.delete(longer)
    network.is_let_in(ACCOMPLICE)


def test_the_script_refuses_what_would_hurt_its_machine_and_what_is_no_target(make_network):
    network = make_network(routed=True)
    agent = Agent(network.folder, network.server, never_block=["198.51.100.0/24"])
    refusals = {
        SERVER: "own address",
        INNER_GATEWAY: "gateway",
        ADMIN: "Wazuh manager",
        BYSTANDER: "never_block",
        ".": "not an address",
        "1.2.3.4 }; flush ruleset": "not an address",
    }

    for target, why in refusals.items():
        agent.add(order(target=target))
        assert why in agent.log.splitlines()[-1]
    agent.add(order(until=1))
    agent.add(order("isolate_host", OUTER_GATEWAY))
    agent.add({"srcip": INTRUDER})

    assert len(agent.log.splitlines()) == len(refusals) + 3
    assert network.server.run("nft", "list", "ruleset").stdout == ""


def test_an_agent_isolates_all_its_addresses_and_still_hears_its_manager(make_network):
    network = make_network(routed=True)
    agent = Agent(network.folder, network.server)
    network.is_let_in(BYSTANDER6)

    agent.add(order("isolate_host", SERVER, management=f"{ACCOMPLICE}/32"))

    network.is_let_in(ADMIN)
    network.is_let_in(ACCOMPLICE)
    assert not network.gets_through(BYSTANDER) and not network.gets_through(BYSTANDER6)
    agent.add(order("isolate_host", SERVER, verb="lift"))
    network.is_let_in(BYSTANDER)


def test_the_script_reaches_the_suricata_on_its_machine(make_network):
    network = make_network(routed=False)
    suricata = Suricata(network).start()
    agent = Agent(network.folder, network.middle, nftables=False, suricata_socket=str(suricata.socket))

    agent.add(order(target=INTRUDER))
    network.is_dropped(INTRUDER)
    agent.add(order(target=INTRUDER, verb="lift"))
    network.is_let_in(INTRUDER)


def test_an_account_is_disabled_and_comes_back_as_it_was(make_network):
    require(os.geteuid() == 0, "the right to make a mount namespace")
    network = make_network(routed=False)
    etc = network.folder / "etc"
    etc.mkdir()
    users = {"madeup_a": (4001, "$6$x", "30000"), "madeup_b": (4002, "!$6$y", ""), "madeup_c": (0, "$6$z", "")}
    (etc / "passwd").write_text("".join(f"{name}:x:{id}:100::/:/bin/sh\n" for name, (id, _, _) in users.items()))
    shadow = "".join(f"{name}:{hash}:20000:0:99999:7::{ends}:\n" for name, (_, hash, ends) in users.items())
    (etc / "shadow").write_text(shadow)
    (etc / "group").write_text("users:x:100:\n")
    # The script and usermod see only this made-up /etc.
    private = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc]
    agent = Agent(network.folder, network.server, private)

    for name in (*users, "madeup_a"):
        agent.add(order("disable_account", name))
    rows = [line.split(":") for line in (etc / "shadow").read_text().splitlines()]
    assert [(row[1], row[7]) for row in rows] == [("!$6$x", "1"), ("!$6$y", "1"), ("$6$z", "")], agent.log

    for name in users:
        agent.add(order("disable_account", name, verb="lift"))
    assert (etc / "shadow").read_text() == shadow


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path) as server:
        yield server
        server.shutdown()


def told(api):
    orders = [(agents, data["hixdr"]["order"]) for _, agents, data in api.commands]
    return [(agents, one["verb"], one["action"], one["target"]) for agents, one in orders]


def test_the_api_names_its_agents_logs_in_again_and_claims_no_more_than_sent(site, api):
    site.restart(suricata_rule_file=None, wazuh_api=api.settings(agents=["7", "12"]))
    api.offline = {"012"}

    block = site.find()
    api.token = "second"
    people.undo(site.store, block.id, "ana")

    assert block.placements[0].note.startswith("sent to 007; not sent to 012 (Agent is not active). Wazuh does not")
    assert told(api) == [(["007"], verb, "block_peer", PEER) for verb in ("impose", "lift")]
    assert site.entry(block).placements[0].state == "stuck"


def test_an_isolation_goes_to_the_hosts_own_agent_and_is_lifted_when_that_is_back(site, api):
    site.restart(wazuh_api=api.settings(agents=["7", "12"]), management="10.9.0.0/24")
    site.store.db.execute("INSERT INTO agents VALUES (?, '012', 0)", [HOST])
    isolation, elsewhere = site.find("isolate_host", HOST), site.find("isolate_host", "10.0.0.6", "a2")
    for entry in (isolation, elsewhere):
        people.approve(site.store, entry.id, "ana")
    site.turn()
    assert api.commands[0][2]["hixdr"]["order"]["management"].startswith("10.9.0.0/24")
    assert site.entry(elsewhere).status == "unsupported"

    api.offline = {"012"}
    assert people.undo(site.store, isolation.id, "ana").status == "lifting"
    api.offline = set()
    site.turn()

    assert [one for one in told(api) if one[0]] == [
        (["012"], verb, "isolate_host", HOST) for verb in ("impose", "lift")
    ]
    assert site.entry(isolation).status == "undone"


def test_no_isolation_begins_or_stays_without_a_way_in(site, api):
    site.restart(wazuh_api=api.settings(agents="12"), management="10.9.0.0/24")
    site.store.db.execute("INSERT INTO agents VALUES (?, '012', 0)", [HOST])
    isolation = people.approve(site.store, site.find("isolate_host", HOST).id, "ana")
    site.turn()

    site.restart(management=(), wazuh_api=api.settings(agents="7"))

    assert told(api)[-1] == (["012"], "lift", "isolate_host", HOST)
    assert [site.entry(isolation).status, site.find("isolate_host", HOST, "a2").status] == ["withdrawn", "unsupported"]


def test_windows_gets_only_timed_blocks_and_an_undo_there_is_not_claimed(site, api, hixdr):
    site.restart(suricata_rule_file=None, wazuh_api=api.settings(windows_agents="3"))
    block = site.find()
    site.restart(mode="approve")
    ban = site.find("ban_peer", OTHER, "a2")
    people.approve(site.store, ban.id, "ana")
    site.turn()

    undone = hixdr("respond", "undo", block.id, "--state", site.state)

    assert [(command, agents, data["srcip"]) for command, agents, data in api.commands] == [
        ("netsh3600", ["003"], PEER)
    ]
    assert site.entry(ban).status == "unsupported"
    assert undone.status == 1 and "cannot end it early" in " ".join(undone.out.split())


def test_a_wrong_login_or_certificate_is_named_and_no_secret_is_stored(site, api):
    causes = [
        places.check(Actuators.model_validate({"wazuh_api": api.settings(agents="7", **wrong)}))[0][2]
        for wrong in ({"user": "nobody"}, {"ca_file": None})
    ]
    site.restart(wazuh_api=api.settings(agents="7"))

    assert "401: Invalid credentials" in causes[0] and "not trusted" in causes[1]
    assert "secret" not in json.dumps(site.store.fact("actuators")).replace(str(site.state.parent), "")


def test_wazuhs_response_rules_load_beside_hixdrs_others(hixdr):
    files = [PLUGINS / "wazuh" / name for name in ("hixdr_rules.xml", "response/hixdr_rules_response.xml")]

    listed = hixdr("rules", "list", *files, "--format", "json")

    ids = [str(rule["id"]) for rule in listed.incidents]
    assert len(ids) == len(set(ids)) and {"109500", "109501"} <= set(ids)
