"""Unpack an export that anybody may have made: in memory, within limits, and with no room for stowaways."""

import io
import re
import struct
import zipfile
import zlib
from pathlib import Path

from hixdr.errors import HixdrError
from hixdr.evidence.layout import MEMBERS, MOST_BYTES, Broken, is_bomb

_END = struct.Struct("<4s8xII2x")
_END_MARK, _ZIP64_MARK = b"PK\5\6", b"PK\6\7"
_LOCAL = struct.Struct("<26xHH")
_HAS_DESCRIPTOR, _DESCRIPTOR_SIZES = 0x08, (12, 16)
_LARGEST_DIRECTORY = 1 << 16
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OverflowError)


def unpack(path: Path) -> dict[str, bytes]:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MOST_BYTES
            content = b"" if too_large else file.read(MOST_BYTES + 1)
    except OSError as error:
        raise HixdrError(f"{path}: {error.strerror}.") from error
    if too_large or len(content) > MOST_BYTES:
        raise Broken(f"the zip: is larger than the {MOST_BYTES >> 30} GiB that an export may hold.")
    directory = _directory_start(content)
    place = "the zip's directory"
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_members(archive.infolist())
            files = {}
            for member in archive.infolist():
                place = member.filename
                with archive.open(member) as packed:
                    # With no size given, all of a lying member would be unpacked at once.
                    files[place] = packed.read(member.file_size + 1)
            _check_no_gaps(archive.infolist(), content, directory)
    except _DAMAGE as error:
        raise Broken(f"{place}: is damaged ({error or 'it ends early'}).") from None
    return files


def _directory_start(content: bytes) -> int:
    mark, size, start = _END.unpack(content[-_END.size :].rjust(_END.size))
    if mark != _END_MARK:
        if (end := content.rfind(_END_MARK)) >= 0 and end + _END.size < len(content):
            raise Broken(f"the zip: something has been added after its end, at byte {end + _END.size:,}.")
        begun = re.findall(rb"PK\x03\x04.{26}(%b)" % "|".join(MEMBERS).encode(), content, re.DOTALL)
        if not content.startswith(b"PK"):
            raise Broken("the file: is not a zip.")
        place = begun[-1].decode() if begun else MEMBERS[0]
        raise Broken(f"the zip: its end is cut off at byte {len(content):,}, in or after {place}.")
    if size > _LARGEST_DIRECTORY or content[-_END.size - 20 :].startswith(_ZIP64_MARK):
        raise Broken("the zip's directory: lists far more than an export holds.")
    if start + size + _END.size != len(content):
        raise Broken("the zip: bytes have been added or removed before its directory.")
    return int(start)


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    names = [member.orig_filename for member in members]
    for member, name in zip(members, names, strict=True):
        if name not in MEMBERS or names.count(name) > 1:
            raise Broken(f"{name}: has been added.")
        if member.comment:
            raise Broken(f"{name}: a comment has been added.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Broken(f"{name}: is packed by another method than an export's.")
        if is_bomb(member.file_size, member.compress_size):
            raise Broken(f"{name}: would unpack to {member.file_size:,} bytes, as a zip bomb does. It is not read.")
    if sum(member.file_size for member in members) > MOST_BYTES:
        raise Broken(f"the zip: would unpack to more than {MOST_BYTES >> 30} GiB. It is not read.")
    if missing := [name for name in MEMBERS if name not in names]:
        raise Broken(f"{missing[0]}: has been removed.")
    if moved := [wanted for name, wanted in zip(names, MEMBERS, strict=True) if name != wanted]:
        raise Broken(f"{moved[0]}: has been moved within the zip.")


def _check_no_gaps(members: list[zipfile.ZipInfo], content: bytes, directory: int) -> None:
    end, gaps = 0, [0]
    for member in members:
        if member.header_offset - end not in gaps:
            raise Broken(f"{member.filename}: has been moved, or something has been put before it.")
        end = member.header_offset + _LOCAL.size + sum(_LOCAL.unpack_from(content, member.header_offset))
        end += member.compress_size
        gaps = [*_DESCRIPTOR_SIZES] if member.flag_bits & _HAS_DESCRIPTOR else [0]
    if directory - end not in gaps:
        raise Broken(f"{members[-1].filename}: something has been put after it.")
