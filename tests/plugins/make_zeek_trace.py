"""Write the capture for the Zeek package's btests: `python -m tests.plugins.make_zeek_trace`."""

import struct
from ipaddress import ip_address
from pathlib import Path

from tests.logs import NOON

FILE = Path(__file__).parents[2] / "plugins/zeek/testing/Traces/calls.pcap"
# The flagged host calls its peer twice, another host calls a watched address, and a third is left alone.
CALLS = [*[("10.0.0.5", "203.0.113.9")] * 2, ("10.0.0.6", "198.51.100.7"), ("10.0.0.7", "192.0.2.80")]
FIN, SYN, ACK = 1, 2, 16
# Whether it is the reply, the flags, the sequence number, and the one that it acknowledges.
TALK = [
    (0, SYN, 0, 0),
    (1, SYN | ACK, 0, 1),
    (0, ACK, 1, 1),
    (0, FIN | ACK, 1, 1),
    (1, FIN | ACK, 1, 2),
    (0, ACK, 2, 2),
]


def content():
    parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535, 1)]
    for number, (client, server) in enumerate(CALLS):
        for step, (is_reply, flags, *numbers) in enumerate(TALK):
            addresses, ports = zip(*[(client, 50_000 + number), (server, 443)][:: -1 if is_reply else 1], strict=True)
            ip = struct.pack("!BBHHHBBH", 0x45, 0, 40, 0, 0, 64, 6, 0) + b"".join(
                ip_address(a).packed for a in addresses
            )
            frame = bytes(12) + b"\x08\0" + ip + struct.pack("!HHIIBBHHH", *ports, *numbers, 0x50, flags, 8192, 0, 0)
            parts += [struct.pack("<IIII", int(NOON) + number, step * 1000, len(frame), len(frame)), frame]
    return b"".join(parts)


if __name__ == "__main__":
    FILE.write_bytes(content())
