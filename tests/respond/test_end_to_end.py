"""Real packets, a real inline Suricata, real nftables and `hixdr run`."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from tests import logs
from tests.respond.network import ACCOMPLICE, BYSTANDER, EXPLOIT, INTRUDER, INTRUDER6, Hixdr, Suricata
from tests.respond.wazuh import Agent
from tests.running import eventually


def test_suricata_drops_an_intruder_across_crashes_until_undo_or_expiry(make_network):
    network = make_network(routed=False)
    suricata = Suricata(network).start()
    hixdr = Hixdr(network, suricata.eve, suricata_socket=suricata.socket).start()
    with network.bystander():
        for intruder in (INTRUDER, INTRUDER6):
            network.is_let_in(intruder)
            network.scan(intruder)
            hixdr.action(intruder, "active")
            network.is_dropped(intruder)

    # Suricata is the wire, so nobody passes while it is down. It comes back with empty sets.
    suricata.kill()
    suricata.start()
    with network.bystander():
        network.is_dropped(INTRUDER)
        hixdr.respond("undo", hixdr.action(INTRUDER, "active").id)
        network.is_let_in(INTRUDER)

        hixdr.kill()
        network.is_dropped(INTRUDER6)
        hixdr.respond("undo", "--all")
        network.is_let_in(INTRUDER6)

        hixdr.respond("resume")
        hixdr = Hixdr(network, suricata.eve, suricata_socket=suricata.socket, block_for="8s").start()
        network.scan(ACCOMPLICE)
        block = hixdr.action(ACCOMPLICE, "active")
        hixdr.kill()
        network.is_dropped(ACCOMPLICE)
        eventually(lambda: datetime.now(UTC) > block.until)
        hixdr.start()
        hixdr.action(ACCOMPLICE, "expired")
        network.is_let_in(ACCOMPLICE)
        network.is_let_in(INTRUDER)

    ended = {(entry.target, entry.status) for entry in hixdr.actions()}
    assert ended == {(INTRUDER, "undone"), (INTRUDER6, "undone"), (ACCOMPLICE, "expired")}


def test_the_shipped_rules_and_policy_drop_a_client_that_follows_a_word_list_with_an_exploit(make_network):
    network = make_network(routed=False)
    suricata = Suricata(network)
    suricata.start(suricata.with_signature())
    hixdr = Hixdr(network, suricata.eve, own_rules=False, suricata_socket=suricata.socket).start()

    with network.bystander():
        network.scan(INTRUDER, paths=3200)
        network.gets_through(INTRUDER, path=EXPLOIT)
        hixdr.action(INTRUDER, "active")
        network.is_dropped(INTRUDER)

    assert [entry.target for entry in hixdr.actions()] == [INTRUDER]


def test_a_forwarded_for_header_gets_no_bystander_blocked(make_network):
    network = make_network(routed=False)
    xff = {"enabled": True, "mode": "overwrite", "deployment": "reverse", "header": "X-Forwarded-For"}
    suricata = Suricata(network, xff=xff).start()
    hixdr = Hixdr(network, suricata.eve, suricata_socket=suricata.socket).start()

    with network.bystander():
        network.scan(INTRUDER, header=f"X-Forwarded-For: {BYSTANDER}")
        network.scan(ACCOMPLICE)
        hixdr.action(ACCOMPLICE, "active")

    assert BYSTANDER in suricata.eve.read_text()
    assert BYSTANDER not in [entry.target for entry in hixdr.actions(None)]


def guess_passwords(alerts, source):
    with alerts.open("a") as file:
        for port in range(50_000, 50_012):
            groups = ("sshd", "authentication_failed")
            alert = logs.wazuh(0, "5760", 5, "sshd: authentication failed.", groups, srcip=source, dstuser="ana")
            line = f"Jan  6 05:00:00 web sshd[7]: Failed password for ana from {source} port {port} ssh2"
            told = {"timestamp": logs.stamp(time.time()), "decoder": {"name": "sshd"}, "full_log": line}
            print(json.dumps(told | alert["document"]), file=file)


def test_nftables_drops_an_intruder_through_the_wazuh_script_until_undo_or_expiry(make_network):
    network = make_network(routed=True)
    alerts, orders, ended = network.folder / "alerts.json", network.folder / "orders.json", threading.Event()
    alerts.touch()
    orders.touch()
    agent = Agent(network.folder, network.middle)
    with ThreadPoolExecutor(1) as pool, network.bystander():
        following = pool.submit(agent.follow, orders, ended)
        try:
            hixdr = Hixdr(network, alerts, wazuh_orders=orders).start()
            guess_passwords(alerts, INTRUDER)
            block = hixdr.action(INTRUDER, "active")
            network.is_dropped(INTRUDER)
            hixdr.kill()
            network.is_dropped(INTRUDER)
            hixdr.respond("undo", block.id)
            network.is_let_in(INTRUDER)

            hixdr = Hixdr(network, alerts, wazuh_orders=orders, block_for="8s").start()
            guess_passwords(alerts, ACCOMPLICE)
            eventually(lambda: f"block_peer {ACCOMPLICE}: in force" in agent.log)
            hixdr.kill()
        finally:
            ended.set()
        following.result()

        # With hixdr and Wazuh both gone, the kernel ends it.
        network.is_let_in(ACCOMPLICE)
        network.is_let_in(INTRUDER)
        hixdr.start().action(ACCOMPLICE, "expired")
