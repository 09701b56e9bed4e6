"""What an installation wrote. It tells an old version of a file, which is replaced, from one that the user edited."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from hixdr.errors import HixdrError
from hixdr.install.machine import Machine, encoded
from hixdr.install.tool import Choices

FORMAT = 1
# Apart from the state, which the service can write: root acts on what is recorded here.
RECORDS = Path("/var/lib/hixdr-install")


@dataclass
class Record:
    format: int = FORMAT
    choices: Choices = field(default_factory=Choices)
    # Checksums, by path.
    files: dict[str, str] = field(default_factory=dict)
    blocks: dict[str, str] = field(default_factory=dict)
    # Those that were made for it.
    folders: list[str] = field(default_factory=list)
    # By dashboard and saved object: its checksums as it was sent, and as the server gave it back.
    objects: dict[str, dict[str, tuple[str, str]]] = field(default_factory=dict)

    def text(self) -> str:
        return TypeAdapter(Record).dump_json(self, indent=1).decode() + "\n"


def record_path(tool: str) -> Path:
    return RECORDS / f"{tool.lower()}.json"


def read_record(machine: Machine, tool: str) -> Record | None:
    path = record_path(tool)
    if (text := machine.read(path)) is None:
        return None
    try:
        record = TypeAdapter(Record).validate_json(encoded(text))
    except ValidationError:
        raise HixdrError(f"{machine.real(path)}: is damaged. Remove it, and try again.") from None
    if record.format > FORMAT:
        raise HixdrError(f"{machine.real(path)}: was written by a newer hixdr. Upgrade this one.")
    return record


def checksum(text: str) -> str:
    """Line ends do not count, since an editor may change them unasked."""
    return hashlib.sha256(encoded(text.replace("\r\n", "\n").strip())).hexdigest()
