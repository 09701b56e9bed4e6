"""One file on disk, and which log it holds.

A log is known by its opening: all that comes up to the end of its first record. That is there as soon as the log has
anything to give, it differs where two Zeek headers are alike, and renaming, copying and compressing all keep it.
"""

import hashlib
import os
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader, RawIOBase
from typing import Any

import orjson

from hixdr.adapters.lines import LONGEST_LINE
from hixdr.adapters.tally import Tally
from hixdr.inputs import compression, documents, files, framing

_HEAD_PIECE = 1 << 12
_HEADS = (_HEAD_PIECE, 1 << 16, framing.HEAD, LONGEST_LINE + 2 * framing.HEAD)
_RECORD_LINE = re.compile(rb"^(?!#)[ \t\r]*+[^\n]", re.MULTILINE)
# A named pipe may have taken the file's place.
_FOR_READING = os.O_RDONLY | os.O_NONBLOCK


class GoneError(Exception):
    """The file is no longer where it was. Not an OSError, which a decompressor would take for damage."""

    def __init__(self, error: OSError | None = None) -> None:
        # None if it has only moved, which the next polls will find.
        self.trouble = files.unreadable(error) if error and not isinstance(error, FileNotFoundError) else None
        self.lasts = isinstance(error, PermissionError)


class LogFile:
    def __init__(self, path: str, identity: tuple[int, int]) -> None:
        self.path = path
        self.identity = identity
        self.size = 0
        self.opening: str | None = None
        # Why it has no opening.
        self.skipped: str | None = None
        self._magic = b""
        self.document = False
        self.descriptor: int | None = None
        # Place, length and checksum of bytes that the verdict rests on. Empty while more content may change it.
        self._proof: list[tuple[int, int, int]] = []

    @property
    def packed(self) -> bool:
        """Whether its lines can be reached only from its start."""
        return self.document or compression.is_compressed(self._magic)

    @property
    def is_gzipped_lines(self) -> bool:
        return self._magic.startswith(compression.GZIP) and not self.document

    @property
    def may_be_live(self) -> bool:
        return not self.packed and (self.opening is not None or not self._proof)

    def hold(self) -> None:
        """Keep it open, to finish it if it is deleted or moved out of sight."""
        if self.descriptor is None:
            with suppress(GoneError):
                self.descriptor = self._open()

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def read_at(self, offset: int, length: int) -> bytes:
        descriptor = self._open() if self.descriptor is None else self.descriptor
        try:
            return os.pread(descriptor, length, offset)
        except OSError as error:
            raise GoneError(error) from error
        finally:
            if self.descriptor is None:
                os.close(descriptor)

    def _open(self) -> int:
        try:
            descriptor = os.open(self.path, _FOR_READING)
        except OSError as error:
            raise GoneError(error) from error
        if files.identity(os.fstat(descriptor)) != self.identity:
            os.close(descriptor)
            raise GoneError
        return descriptor

    def holds_the_same_log(self) -> bool:
        try:
            return bool(self._proof) and all(zlib.crc32(self.read_at(at, n)) == crc for at, n, crc in self._proof)
        except GoneError:
            return False

    def differs_from(self, longer: "LogFile") -> bool:
        """Whether it is surely not a copy of the other's beginning."""
        start = max(0, self.size - _HEAD_PIECE)
        with suppress(GoneError):
            own, other = (file.read_at(start, self.size - start) for file in (self, longer))
            return len(own) == len(other) and own != other and self.holds_the_same_log() and longer.holds_the_same_log()
        return False

    def identify(self) -> None:
        """Judge the file as `scan` does, from as little of it as will do."""
        self.opening, self.skipped, self.document, self._proof = None, None, False, []
        self._magic = self.read_at(0, 8)
        for length in _HEADS:
            if self._judge(length):
                break

    def _judge(self, length: int) -> bool:
        """False if a longer head may say more."""
        raw = _Raw(self)
        head, ended = _head(compression.content(BufferedReader(raw), _HEAD_PIECE, lambda _: None), length)
        tally = Tally("")
        text = b"".join(framing.chunks(iter(head), 2 * length, tally))
        self.skipped, self.document = tally.skipped, tally.unit == "record"
        content = framing.without_nuls(b"".join(head))
        self.opening = _opening(text, last_line_ended=content.endswith(b"\n") and not self.document)
        last_line = len(content) - content.rfind(b"\n")
        hopeless = bool(self.skipped) and length >= framing.HEAD > 16 * last_line
        if self.opening or hopeless or framing.other_format(b"".join(head[:1])) or length == _HEADS[-1]:
            self._proof = list(raw.last_reads)
            return True
        return ended

    def pieces(self, start: int, size: int, warn: Callable[[str], None]) -> Iterator[bytes]:
        """The content from `start` on. That of a packed file starts at 0."""
        if not self.packed:
            while piece := self.read_at(start, size):
                start += len(piece)
                yield piece
            return
        pieces = compression.content(BufferedReader(_Raw(self), 1 << 15), size, warn)
        if not self.document:
            yield from pieces
            return
        # The last record gets no newline, since it may be half written.
        for number, line in enumerate(documents.lines(map(framing.without_nuls, pieces))):
            if number:
                yield b"\n"
            yield line[:-1]

    def unpacks_to(self, length: int) -> bool:
        """Gzip ends with the content's length, which spares unpacking the archive of a log that was read live."""
        ending = (length % (1 << 32)).to_bytes(4, "little")
        return self.is_gzipped_lines and length > 0 and self.read_at(self.size - 4, 4) == ending


class _Raw(RawIOBase):
    """Needs no descriptor between reads, so any number of archives can be half unpacked."""

    def __init__(self, file: LogFile) -> None:
        self._file = file
        self._offset = 0
        self.last_reads: deque[tuple[int, int, int]] = deque(maxlen=2)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._file.read_at(self._offset, len(buffer))
        buffer[: len(piece)] = piece
        if piece:
            self.last_reads.append((self._offset, len(piece), zlib.crc32(piece)))
        self._offset += len(piece)
        return len(piece)


def is_whole_record(line: bytes) -> bool:
    """A JSON object shows where it ends without a newline."""
    try:
        return line.rstrip().endswith(b"}") and isinstance(orjson.loads(framing.as_utf8(line)), dict)
    except orjson.JSONDecodeError:
        return False


def _head(pieces: Iterator[bytes], length: int) -> tuple[list[bytes], bool]:
    """That many bytes, not counting NULs, and whether they are all that there is."""
    head: list[bytes] = []
    for piece in pieces:
        counted = len(piece) - piece.count(0)
        if counted or not head:
            head.append(piece)
        length -= counted
        if length <= 0:
            return head, False
    return head, True


def _opening(text: bytes, last_line_ended: bool) -> str | None:
    mention = framing.ANY_RECORD.search(text)
    record = mention and _RECORD_LINE.search(text, text.rfind(b"\n", 0, mention.start()) + 1)
    if not record:
        return None
    end = text.index(b"\n", record.start())
    if end + 1 == len(text) and not last_line_ended and not is_whole_record(text[record.start() : end]):
        return None
    return hashlib.blake2b(text[:end].rstrip(), digest_size=10).hexdigest()
