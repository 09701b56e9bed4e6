"""What an export holds, and the limits within which it is read."""

import io
import math
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field

from hixdr.store import hashing
from hixdr.store.keys import Signer

FORMAT = 1
MANIFEST, SIGNATURE = "manifest.json", "manifest.sig"
KEY, REPORT, STIX = "key.pem", "report.html", "stix.json"
INCIDENT, LINES, CUSTODY, LINKS = "incident.json", "lines.jsonl", "custody.jsonl", "links.txt"
MEMBERS = (MANIFEST, SIGNATURE, KEY, REPORT, INCIDENT, LINES, STIX, CUSTODY, LINKS)

MOST_BYTES = 1 << 30
_MOST_MARKS = 4096

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Signature = Annotated[str, Field(pattern="^[0-9a-f]{128}$")]


class Broken(Exception):
    """A check has failed. The message begins with the place."""


class _Exact(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Listing(_Exact):
    """One file's hash, and a short one for each line, or run of lines, that tells where it was changed."""

    sha256: Hash
    lines: int
    lines_per_mark: Annotated[int, Field(ge=1, le=MOST_BYTES)]
    marks: str

    @classmethod
    def of(cls, content: bytes, lines_per_mark: int | None = None) -> Self:
        lines = content.count(b"\n") + (content[-1:] not in b"\n")
        step, file = lines_per_mark or math.ceil(lines / _MOST_MARKS) or 1, io.BytesIO(content)
        runs = islice(iter(lambda: b"".join(islice(file, step)), b""), _MOST_MARKS)
        marks = " ".join(hashing.sha256(run)[:8] for run in runs)
        return cls(sha256=hashing.sha256(content), lines=lines, lines_per_mark=step, marks=marks)


class Head(_Exact):
    entry: int
    hash: Hash
    key: Hash
    signature: Signature
    at: str


class Manifest(_Exact):
    format: int
    incident: str
    exported_by: str
    pseudonymised: bool
    signers: Annotated[list[Signer], Field(min_length=1)]
    # The entry with which links.txt begins, and the chain's hash before it.
    first_entry: int
    previous: Hash
    head: Head
    files: dict[str, Listing]


class Custody(_Exact):
    """An entry of the chain. Without its `salt`, only the export's signature vouches for who, subject and details."""

    entry: int
    at: str
    who: str
    what: str
    subject: str
    details: dict[str, Any]
    salt: str | None
    sealed: Hash
    previous: Hash
    signature: Signature


class Line(_Exact):
    incident: str
    origin: int
    file: str
    unit: str
    position: int
    text: str | None


def is_bomb(size: int, packed: int) -> bool:
    return size > 100 * packed + (1 << 20)
