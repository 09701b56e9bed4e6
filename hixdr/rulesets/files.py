"""Find the rule files behind the paths that a user gave.

Paths in, whole texts out. A file is judged by its beginning, so a large log in the same folder costs almost nothing.
Archives are read as streams and never unpacked to disk.
"""

import bz2
import codecs
import gzip
import lzma
import os
import sys
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from hixdr.errors import HixdrError
from hixdr.rulesets.rule import Problem, RuleFile

HEAD_BYTES = 1 << 20
MOST_FILE_BYTES = 256 << 20
MOST_TOTAL_BYTES = 512 << 20

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_TAR_MAGIC = slice(257, 262)
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass
class Search:
    """Gathers the files whose beginning `kind_of` knows."""

    kind_of: Callable[[str], str | None]
    found: dict[str, list[RuleFile]] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)  # paths of rule files and archives
    others: list[str] = field(default_factory=list)  # paths of the files that hold something else
    problems: list[Problem] = field(default_factory=list)
    _bytes: int = 0
    _visited: set[Path] = field(default_factory=set)

    def run(self, paths: Sequence[str]) -> None:
        for name in dict.fromkeys(paths):
            if name == "-":
                self._read("standard input", sys.stdin.fileno())
                continue
            try:
                os.stat(name)  # noqa: PTH116 (as a Path, an empty name would be the current folder)
            except OSError as error:
                raise HixdrError(f"{name}: {error.strerror}. Give a rule file, a folder or an archive.") from error
            for path in self._walk(Path(name), given=True):
                if self._read(_printable(str(path)), path):
                    self.read.append(str(path))
                elif path.is_file():
                    self.others.append(str(path))

    def _walk(self, path: Path, given: bool = False) -> Iterator[Path]:
        try:
            if (real := Path(os.path.realpath(path))) in self._visited:
                return
            self._visited.add(real)
            if path.is_dir():
                for child in sorted(path.iterdir()):
                    # Version control and editors keep old copies of rules under hidden names.
                    if not child.name.startswith("."):
                        yield from self._walk(child)
            elif given or path.is_file():
                yield path
        except OSError as error:
            self.problems.append(Problem(_printable(str(path)), None, f"cannot be read ({error.strerror})"))

    def _read(self, name: str, place: Path | int) -> bool:
        """False if the file can be read and is neither rules nor an archive."""
        try:
            with open(place, "rb") as raw:  # noqa: PTH123 (it may be a descriptor)
                magic = raw.peek(8)
                stream = next((unpack(raw) for start, unpack in _UNPACKERS.items() if magic.startswith(start)), raw)
                if stream.peek(_TAR_MAGIC.stop)[_TAR_MAGIC] != b"ustar":
                    return self._take(name, stream)
                self._take_members(name, stream)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError) as error:
            self.problems.append(Problem(name, None, f"cannot be read ({getattr(error, 'strerror', None) or error})"))
        return True

    def _take_members(self, name: str, stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if member.offset_data + member.size > MOST_TOTAL_BYTES:
                    cause = f"unpacks to more than {MOST_TOTAL_BYTES >> 20} MB; it was read up to there"
                    self.problems.append(Problem(name, None, cause))
                    return
                if member.isfile() and (content := archive.extractfile(member)):
                    self._take(f"{name}/{_printable(member.name.removeprefix('./'))}", content)

    def _take(self, name: str, stream: IO[bytes]) -> bool:
        head = stream.read(HEAD_BYTES)
        if head.startswith(_UTF_16) and self.kind_of(head.decode("utf-16", errors="replace")):
            self.problems.append(Problem(name, None, "is UTF-16, which the sensor cannot read. Save it as UTF-8"))
            return True
        if not (kind := self.kind_of(_text(head))):
            if only_returns := bool(self.kind_of(_text(head).replace("\r", "\n"))):
                self.problems.append(Problem(name, None, "ends its lines with CR alone. Save it with LF line ends"))
            return only_returns
        content = head + stream.read(MOST_FILE_BYTES + 1 - len(head))
        if len(content) > MOST_FILE_BYTES:
            self.problems.append(Problem(name, None, f"is larger than {MOST_FILE_BYTES >> 20} MB and was not read"))
            return True
        self._bytes += len(content)
        if self._bytes > MOST_TOTAL_BYTES:
            raise HixdrError(f"{name}: the rule files add up to more than {MOST_TOTAL_BYTES >> 20} MB. Give fewer.")
        self.found.setdefault(kind, []).append(RuleFile(name, _text(content)))
        return True


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
