"""Go on with a log from a position, in any file that holds it.

A position is an offset in the unpacked content and a checksum of what precedes it, so it holds for a log's copies and
archives too, and shows up a file that only begins alike.
"""

import zlib

from hixdr.inputs import framing
from hixdr.inputs.live.logfile import LogFile, is_whole_record

_TAIL = 1024
_PIECE = 1 << 16
# A gzip stream keeps some 200 kB between reads, and the other packed formats keep megabytes.
_HEAVY = 8


class OtherLogError(Exception):
    """What precedes the position in this file is not what was read."""


class Cursor:
    def __init__(self, file: LogFile, offset: int, checksum: int) -> None:
        self.file, self.file_size = file, file.size
        # The end of the last line given.
        self.offset, self.checksum = offset, checksum
        self.weight = _HEAVY if file.packed and not file.is_gzipped_lines else 1
        self.ended = False
        self.damage: list[str] = []
        self.arrived = offset == 0
        self._reached = 0 if file.packed else max(0, offset - _TAIL)
        self._pieces = file.pieces(self._reached, _PIECE, self.damage.append)
        self._tail = self._ahead = b""
        self._cutter = framing.LineCutter()
        # The line at the position was given before its newline came.
        self._within_given_line = False

    def take(self, size: int, is_last_copy: bool) -> bytes:
        parts: list[bytes | memoryview] = []
        length = 0
        while length < size:
            piece = self._ahead or next(self._pieces, None)
            if piece is None:
                self.ended = True
                parts.append(self._last_line(is_last_copy))
                break
            if not self.arrived:
                self._ahead = self._past_position(piece)
                continue
            end = piece.find(b"\n", size - length - 1) + 1 or len(piece)
            lines, self._ahead = self._lines(piece[:end]), piece[end:]
            parts += lines
            length += sum(map(len, lines))
        return framing.as_utf8(b"".join(parts))

    def _past_position(self, piece: bytes) -> bytes:
        missing = self.offset - self._reached
        self._pass(piece[:missing])
        if self._reached == self.offset:
            if zlib.crc32(self._tail) != self.checksum:
                raise OtherLogError
            self.arrived, self._within_given_line = True, not self._tail.endswith(b"\n")
        return piece[missing:]

    def _lines(self, piece: bytes) -> list[bytes | memoryview]:
        if end := piece.rfind(b"\n") + 1:
            self.offset = self._reached + end
            self.checksum = zlib.crc32((self._tail + piece[max(0, end - _TAIL) : end])[-_TAIL:])
        self._pass(piece)
        if self._within_given_line:
            self._within_given_line, piece = not end, piece.partition(b"\n")[2]
        return self._cutter.feed(framing.without_nuls(piece))

    def _pass(self, piece: bytes) -> None:
        self._reached += len(piece)
        self._tail = (self._tail + piece[-_TAIL:])[-_TAIL:]

    def _last_line(self, is_last_copy: bool) -> bytes:
        """A line with no newline waits, unless it is seen to be whole or can never be."""
        rest = self._cutter.rest()
        final = is_last_copy and self.file.packed and not self.file.document and not self.damage
        if not rest or not (final or is_whole_record(rest)):
            return b""
        self.offset, self.checksum = self._reached, zlib.crc32(self._tail)
        return rest + b"\n"
