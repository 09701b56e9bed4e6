"""Cut a log's content into chunks of whole lines, one record to a line.

Pieces of any size in, chunks out that are valid UTF-8, end with a newline and hold no line past the limit. Both passes
over a file come through here, so a position means the same to both.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from hixdr.adapters.lines import LONGEST_LINE, OVERLONG
from hixdr.adapters.tally import Tally
from hixdr.inputs import documents

HEAD = 1 << 20
ANY_RECORD = re.compile(rb'#fields\W|"(?:ts|event_type|agent|agentless)"\s*:')
# What a file is instead, by how it begins.
_OTHER_FORMATS = {
    rb"\xff\xfe|\xfe\xff": "saved as UTF-16; save it as UTF-8",
    rb"PK\x03\x04": "a zip archive; unpack it first",
    rb"(?s:.{257})ustar": "a tar archive; unpack it first",
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x4d\x3c\xb2\xa1|\n\r\r\n": "a packet capture; run Zeek or Suricata on it",
    rb"\x1f\x8b": "compressed twice; unpack it once",
    rb'(?:#|\{")[^\r\n]*\r[^\n]+\Z': "its lines end in a carriage return alone; convert them to line feeds",
    rb"SQLite format 3": "a database",
}
EMPTY = "empty"
HEADERLESS = "Zeek rows without their #fields header line"
_WITHOUT_RECORDS = {
    rb"\s*$": EMPTY,
    rb"\d+\.\d{6}\t|ts[\t,;]": HEADERLESS,
    rb"\s*\*\* Alert ": "Wazuh's text log; give alerts.json instead",
    rb"\S+ +(?:\[\w+\] )?\[\*\*\] ": "Suricata's fast.log; give eve.json instead",
}
NOT_A_LOG = "not a Suricata, Wazuh or Zeek log"


def chunks(pieces: Iterator[bytes], size: int, tally: Tally) -> Iterator[bytes]:
    """Chunks of about `size` bytes. Sets the tally's unit, or says there why the file is skipped."""
    head, pieces = _peek(pieces)
    if other := other_format(head):
        tally.skipped = other
        return
    head, pieces = _peek(map(without_nuls, pieces))
    if documents.is_document(head):
        tally.unit = "record"
        pieces = documents.lines(pieces)
    head, lines = _peek(map(as_utf8, _whole_lines(pieces, size)))
    if ANY_RECORD.search(head):
        yield from lines
    elif head.startswith(OVERLONG.encode()):
        tally.skipped = f"begins with a line longer than {LONGEST_LINE >> 20} MiB, and {NOT_A_LOG}"
    else:
        tally.skipped = _first_match(_WITHOUT_RECORDS, head) or NOT_A_LOG


def other_format(head: bytes) -> str | None:
    return _first_match(_OTHER_FORMATS, head)


def _first_match(patterns: dict[bytes, str], head: bytes) -> str | None:
    return next((meaning for pattern, meaning in patterns.items() if re.match(pattern, head)), None)


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all the pieces again."""
    taken, length = [], 0
    for piece in pieces:
        taken.append(piece)
        length += len(piece)
        if length >= HEAD:
            break
    return b"".join(piece[:HEAD] for piece in taken)[:HEAD], chain(iter(taken), pieces)


class LineCutter:
    """Holds back the line that has not ended. No piece may be longer than a line's limit."""

    def __init__(self) -> None:
        self._begun: list[bytes] = []
        self._length = 0

    def feed(self, piece: bytes) -> list[bytes | memoryview]:
        """The parts of the lines that this piece ends."""
        first_end, last_end = piece.find(b"\n"), piece.rfind(b"\n") + 1
        self._length += first_end if last_end else len(piece)
        overlong = self._length > LONGEST_LINE
        if overlong:
            self._begun = [OVERLONG.encode()]
        if not last_end:
            self._begun += [] if overlong else [piece]
            return []
        whole: list[bytes | memoryview] = [*self._begun, memoryview(piece)[first_end if overlong else 0 : last_end]]
        self._begun, self._length = [piece[last_end:]], len(piece) - last_end
        return whole

    def rest(self) -> bytes:
        return b"".join(self._begun)


def _whole_lines(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    cutter = LineCutter()
    whole: list[bytes | memoryview] = []
    length = 0
    for piece in pieces:
        parts = cutter.feed(piece)
        whole += parts
        length += sum(map(len, parts))
        if parts and length >= size // 2:
            yield b"".join(whole)
            whole, length = [], 0
    if rest := cutter.rest():
        whole += [rest, b"\n"]
    if whole:
        yield b"".join(whole)


def without_nuls(piece: bytes) -> bytes:
    """Truncating a log under its writer leaves a run of NULs."""
    return piece.translate(None, b"\0") if b"\0" in piece else piece


def as_utf8(chunk: bytes) -> bytes:
    if chunk.isascii():
        return chunk
    # Joined files bring their byte-order marks along.
    return chunk.decode("utf-8-sig", errors="replace").replace("\n\ufeff", "\n").encode()
