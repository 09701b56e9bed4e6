"""One host's packets from the files of Suricata's pcap-log."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hixdr.respond.measures import address_of

_ORDERS = {b"\xd4\xc3\xb2\xa1": "<", b"\xa1\xb2\xc3\xd4": ">"}
_FILE_HEADER, _PACKET_HEADER, _LARGEST_PACKET = 24, 16, 1 << 18
# By link type: where the protocol's number stands. Raw IP has none.
_ETHERNET, _COOKED = 1, 113
_PROTOCOL_AT = {_ETHERNET: 12, _COOKED: 14, 12: None, 101: None}
_VLAN_TAGS, _IP = (b"\x81\x00", b"\x88\xa8"), (b"\x08\x00", b"\x86\xdd")
# By IP version: where the two addresses begin, and their size.
_ADDRESSES = {4: (12, 4), 6: (8, 16)}


def of_host(folder: Path, host: str, since: float) -> Iterator[bytes]:
    """The pieces of a pcap file: its header, then each packet, newest file first. Other packets give empty pieces."""
    address, first = address_of(host).packed, b""
    files = [path for path in folder.iterdir() if path.is_file() and path.stat().st_mtime >= since]
    for path in sorted(files, key=lambda path: -path.stat().st_mtime):
        with path.open("rb") as file:
            header = file.read(_FILE_HEADER)
            if len(header) < _FILE_HEADER or not (order := _ORDERS.get(header[:4])):
                continue
            (link,) = struct.unpack(f"{order}I", header[20:])
            if link not in _PROTOCOL_AT or first not in (b"", header):
                continue
            if not first:
                yield (first := header)
            for head, seconds, packet in _packets(file, order):
                yield head + packet if seconds >= since and address in _ends(packet, link) else b""
    if not first:
        raise ValueError(f"{folder} holds no recent pcap file that is not compressed")


def _packets(file: BinaryIO, order: str) -> Iterator[tuple[bytes, int, bytes]]:
    # The last one may be half written.
    while len(head := file.read(_PACKET_HEADER)) == _PACKET_HEADER:
        seconds, _, size, _ = struct.unpack(f"{order}4I", head)
        if size > _LARGEST_PACKET or len(packet := file.read(size)) < size:
            return
        yield head, seconds, packet


def _ends(packet: bytes, link: int) -> tuple[bytes, ...]:
    if (at := _PROTOCOL_AT[link]) is not None:
        while packet[at : at + 2] in _VLAN_TAGS:
            at += 4
        packet = packet[at + 2 : at + 42] if packet[at : at + 2] in _IP else b""
    if not packet or packet[0] >> 4 not in _ADDRESSES:
        return ()
    start, size = _ADDRESSES[packet[0] >> 4]
    return packet[start : start + size], packet[start + size : start + 2 * size]
