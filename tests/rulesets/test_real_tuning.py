"""Tuning lines, tried on the real Suricata."""

import struct
from ipaddress import ip_address

import pytest

from tests.logs import HOST, HOUR, NOON, SERVER, STRANGER
from tests.rulesets.factories import signature, suricata

UDP = "alert udp any any -> any any"
RULES = {
    "a.rules": signature(1, tests='content:"pair";', head=UDP)
    + signature(2, tests='flow:to_server; content:"fan";', head=UDP)
    + signature(3, tests='flow:to_client; content:"reply";', head=UDP)
}


def packet(at, source, destination, ports, payload):
    datagram = struct.pack("!4H", *ports, 8 + len(payload), 0) + payload
    ends = ip_address(source).packed + ip_address(destination).packed
    if len(ends) == 8:
        raw = struct.pack("!BBHHHBBH", 0x45, 0, 20 + len(datagram), 0, 0, 64, 17, 0) + ends + datagram
    else:
        raw = struct.pack("!IHBB", 6 << 28, len(datagram), 17, 64) + ends + datagram
    return struct.pack("<4I", int(NOON + at), 0, len(raw), len(raw)) + raw


def capture():
    """Four hours of steady pairs, a client that calls ever new peers, and their replies."""
    packets = [struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)]
    for number, at in enumerate(range(0, 4 * HOUR, 70)):
        peer, port = f"198.51.100.{number + 1}", 40_000 + number
        packets += [
            packet(at, HOST, STRANGER, (port, 900), b"pair"),
            packet(at, SERVER, STRANGER, (port, 900), b"pair"),
            packet(at, "fd00::5", "2001:db8::9", (port, 900), b"pair"),
            packet(at, SERVER, peer, (port, 901), b"fan"),
            packet(at, peer, SERVER, (901, port), b"reply"),
        ]
    return b"".join(packets)


@pytest.mark.parametrize(
    ("allow", "tracks"),
    [
        ([], ["by_both", "by_src", "by_dst"]),
        ([{"address": HOST}, {"network": "fd00::/8"}, {"rule": "3"}], ["by_either", "by_both", "by_src", "sig_id 3"]),
    ],
)
def test_suricata_accepts_the_lines_and_drops_as_many_alerts_as_promised(audit, rule_folder, allow, tracks):
    rules = rule_folder(RULES | {"traffic.pcap": capture()})

    def alerts_with(thresholds):
        folder = rule_folder({"threshold.config": thresholds})
        checked = suricata(folder, rules / "a.rules", "-T")
        assert checked.returncode == 0 and f"{thresholds.count('sig_id')} rule(s) found" in checked.stdout
        suricata(folder, rules / "a.rules", "-r", rules / "traffic.pcap", "-k", "none", "--runmode", "single")
        return folder / "eve.json"

    before = alerts_with("")
    lines = audit(RULES, "--logs", before, allow=allow)["tuning"]
    after = alerts_with("".join(f"{line['text']}\n" for line in lines))

    assert all(track in line["text"] for track, line in zip(tracks, lines, strict=True))
    assert before.read_text().count("\n") - after.read_text().count("\n") == sum(line["removed"] for line in lines)
