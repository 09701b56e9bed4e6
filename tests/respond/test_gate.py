import re
import socket
import tempfile
from dataclasses import replace
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.errors import HixdrError
from hixdr.incidents.model import Action
from hixdr.respond import measures, people
from hixdr.respond.actuators.nftables import Nftables
from hixdr.respond.actuators.rule_file import RuleFile
from hixdr.respond.measures import Measure
from hixdr.respond.targets import DISRUPTIVE
from hixdr.store import ledger
from tests.outputs.factories import HOSTILE, make_finding
from tests.respond.site import HOST, OTHER, PEER, PROVEN, Site, attack


def spellings(address):
    number = int(IPv4Address(address))
    carried = [0xFFFF << 32, 0, int(IPv6Address("64:ff9b::"))]
    as_ipv6 = [*(IPv6Address(prefix | number) for prefix in carried), IPv6Address(0x2002 << 112 | number << 80 | 1)]
    return [
        address,
        f"::FFFF:{address}",
        *map(str, as_ipv6),
        *(one.exploded for one in as_ipv6),
        str(number),
        hex(number),
    ]


def test_shadow_is_the_default_and_touches_nothing(tmp_path):
    site = Site(tmp_path, mode="shadow")
    assert type(site.settings.response)().mode == "shadow"

    entry = site.find()
    site.turn(7200)
    site.find()

    assert site.ledger == [("block_peer", "shadow")]
    assert entry.reasons[0] == "In automatic mode it would be done at once."
    assert not site.rules.exists() and not site.watch_list.exists()


@pytest.mark.parametrize("target", [*spellings("127.0.0.1"), "::1", "224.0.0.251", "ff02::1", "0.0.0.0", "fe80::1"])
def test_loopback_and_multicast_are_refused_with_no_list_at_all(site, target):
    entry = site.find(target=target)

    assert (entry.status, site.blocked, site.watched) == ("refused", set(), set())
    assert re.search("is (loopback|multicast|link-local|no single machine|not an address)", entry.reasons[0])


def test_this_machine_and_its_gateways_are_refused(site, tmp_path, monkeypatch):
    tables = {
        "fib_trie": "Local:\n  |-- 192.0.2.5\n     /32 host LOCAL\n  |-- 192.0.2.255\n     /32 link BROADCAST\n",
        "route": f"Iface Destination Gateway\ne 00000000 {socket.htonl(int(IPv4Address('192.0.2.1'))):08X}\n",
        "if_inet6": f"{int(IPv6Address('2001:db8::5')):032x} 02 40 00 80 e\n",
        "ipv6_route": f"{0:032x} 00 {0:032x} 00 {int(IPv6Address('2001:db8::1')):032x} 0 0 0 3 e\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(measures, "_NET", tmp_path)
    expected = {
        "::ffff:192.0.2.5": "192.0.2.5 is this machine's own address.",
        "::ffff:c000:201": "192.0.2.1 is this machine's gateway.",
        "192.0.2.255": "192.0.2.255 is a broadcast address.",
        "2001:DB8:0::5": "2001:db8::5 is this machine's own address.",
        "2001:db8::1": "2001:db8::1 is this machine's gateway.",
    }

    reasons = {target: site.find(target=target, id=f"a{n}").reasons[0] for n, target in enumerate(expected)}

    assert (reasons, site.blocked) == (expected, set())


@pytest.mark.parametrize("listed", ["never_block", "gateways", "resolvers", "proxies", "management"])
def test_a_declared_network_is_reported_and_not_blocked(site, listed):
    site.restart(**{listed: "203.0.113.0/24"})

    entry = site.find(severity="critical")

    assert (entry.status, entry.reasons) == ("refused", (f"{PEER} is listed in {listed}.",))


def test_the_siem_and_the_sources_are_protected_by_address_and_by_name(site, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, _: [(0, 0, 0, "", (PEER, 0))])
    servers = {"outputs": {"elastic": {"url": "https://siem.example.org:9200"}}}
    site.restart(servers | {"sources": {"kafka": [{"brokers": f"{OTHER}:9092", "topic": "eve"}]}})

    entries = [site.find(), site.find(target=OTHER, id="a2"), site.find("block_domain", "example.org", "a3")]

    assert [entry.status for entry in entries] == ["refused"] * 3


def test_nothing_is_automatic_while_the_siem_has_no_known_address(site, monkeypatch):
    def fail(*_):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    site.restart({"outputs": {"elastic": {"url": "https://siem.example.org:9200"}}})

    assert "It might be siem.example.org" in site.find().reasons[0]
    assert site.blocked == set()


@pytest.mark.parametrize("target", [".", "", None, "evil.example", "203.0.113.0/24", "2001:db8::1%a;b", "01.2.3.4"])
def test_a_target_that_is_no_address_is_refused(site, target):
    entry = site.find(target=target)

    assert (entry.status, site.blocked) == ("refused", set())
    assert entry.reasons[0].endswith("is not an address.")


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(("block_domain", name) for name in ("com", "co.uk", "dc.corp", "bank.example", "a.pay.bank.example")),
        *(("disable_account", name) for name in ("root", "Administrator", "BACKUP", "-L", "CORP\\ana")),
    ],
)
def test_registries_local_names_and_vital_accounts_are_refused(site, name, target):
    site.restart(never_block_domains="pay.bank.example", never_disable="backup")

    assert site.find(name, target).status == "refused"


def test_a_target_that_the_incident_does_not_blame_is_refused(site):
    entry = site.put(attack(site.now), action=Action("block_peer", OTHER))

    assert entry.reasons == ("No finding of the incident names the target.",)


@pytest.mark.parametrize("age", [3600, 400 * 86_400, -3600])
@pytest.mark.parametrize("name", ["block_peer", "ban_peer", "watch_peer", "notify"])
def test_a_backlog_triggers_nothing(site, name, age):
    site.find(name, None if name == "notify" else PEER, age=age)

    assert site.ledger == [(name, "refused")]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"grounds": replace(PROVEN, proven=False)}, "could have forged"),
        ({"grounds": replace(PROVEN, peer_inside=True)}, "site's own"),
        ({"severity": "medium"}, "less than high"),
    ],
)
def test_under_doubt_a_person_is_asked_and_the_milder_step_is_taken(site, changes, why):
    entry = site.find(**changes)

    assert why in entry.reasons[0]
    assert site.ledger == [("block_peer", "pending"), ("watch_peer", "active")]
    assert (site.blocked, site.watched) == (set(), {PEER})


def test_a_weak_proven_finding_does_not_vouch_for_a_strong_forged_one(site):
    forged = attack(site.now, grounds=replace(PROVEN, proven=False))
    genuine = make_finding(end=site.now, severity="low", grounds=PROVEN)

    assert site.put(forged, findings=(*forged.findings, genuine)).status == "pending"


def test_a_block_that_waited_goes_ahead_once_the_doubt_is_gone(site):
    waiting = site.find(severity="medium")

    assert (site.find().id, site.blocked) == (waiting.id, {PEER})


def test_a_ban_waits_for_a_person_and_a_timed_block_holds_meanwhile(site):
    site.find("ban_peer", severity="critical")

    assert site.ledger == [("ban_peer", "pending"), ("block_peer", "active")]


def test_the_budget_stops_a_runaway_and_comes_back(site):
    site.restart(per_hour=3)

    statuses = [site.find(target=f"203.0.113.{n}", id=f"a{n}").status for n in range(1, 6)]
    site.turn(3601)

    assert statuses == ["active"] * 3 + ["pending"] * 2
    assert site.find(target=OTHER, id="b1").status == "active"


_PROTECTED = ["127.0.0.1", "192.0.2.1", "192.0.2.200", "224.0.0.1"]
_STEPS = st.one_of(
    st.tuples(
        st.just("find"),
        st.sampled_from(["block_peer", "ban_peer"]),
        st.sampled_from([one for address in (*_PROTECTED, PEER, OTHER) for one in spellings(address)]) | st.just(PEER),
        st.sampled_from(["a1", "a2", "a3"]),
        st.sampled_from(["medium", "high", "critical"]),
    ),
    st.tuples(st.sampled_from(["approve", "undo"]), st.integers(1, 5)),
    st.tuples(st.just("mark"), st.sampled_from(["a1", "a2"]), st.sampled_from(["false", "closed", "open", "merged"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 600, 3700])),
    st.tuples(st.sampled_from(["restart", "protect"])),
)


@settings(max_examples=40)
@given(st.lists(_STEPS, min_size=4, max_size=14))
def test_no_sequence_gets_a_protected_address_blocked_or_parts_the_world_from_the_ledger(steps):
    with tempfile.TemporaryDirectory() as folder:
        site, protected = Site(Path(folder), never_block="192.0.2.0/24"), list(_PROTECTED)
        site.find(target=OTHER, id="a3")
        for step, *details in steps:
            try:
                match step:
                    case "find":
                        site.find(*details)
                    case "approve" | "undo":
                        getattr(people, step)(site.store, details[0], "ana")
                    case "mark":
                        site.mark(*details, into="a3" if details[1] == "merged" else None)
                    case "wait":
                        site.turn(details[0])
                    case "restart":
                        site.restart()
                    case "protect":
                        protected.append(PEER)
                        site.restart(never_block=["192.0.2.0/24", PEER])
            except HixdrError:
                assert step in ("approve", "undo")
            site.turn()

            off_limits = {one for address in protected for one in spellings(address)}
            active = [entry for entry in ledger.listing(site.store, ["active"]) if entry.name in DISRUPTIVE]
            assert not (site.blocked | site.watched) & off_limits
            assert site.blocked == {entry.target for entry in active}
            assert all(entry.approvers or entry.until > site.now for entry in active)
        site.store.close()


_NEARLY = st.sampled_from(["", PEER, "2001:db8::1", "2001:db8::1%", "evil.example", "ana"])
_TEXTS = st.builds("{}{}{}".format, _NEARLY, st.text(max_size=4) | st.sampled_from([*HOSTILE, HOSTILE]), _NEARLY)


@settings(max_examples=400)
@given(st.sampled_from(["block_peer", "isolate_host", "block_domain", "disable_account"]), _TEXTS)
def test_log_text_reaches_an_actuator_only_as_a_validated_value(name, text):
    try:
        measure = Measure(name, text)
    except ValueError:
        return

    assert re.fullmatch(r"[\w:][\w.:-]*", measure.target, re.ASCII)
    if name in measures.ON_ADDRESSES:
        assert str(ip_address(text)) == text == str(ip_network(text)[0])
        assert Nftables([]).script([measure], 0).count("\n") == Nftables([]).script([Measure(name, HOST)], 0).count(
            "\n"
        )
    elif name == "block_domain":
        assert RuleFile(Path()).text([measure]).count('"') == 12


@pytest.mark.parametrize("name", [*DISRUPTIVE, "watch_peer"])
def test_hostile_text_in_an_incident_is_refused_and_shown_as_text(site, hixdr, name):
    text = HOSTILE.replace("\udcff", "")

    assert site.find(name, text).status == "refused"
    assert "\x1b" not in hixdr("respond", "list", "--state", site.state).out
    assert (site.blocked, site.watched) == (set(), set())
