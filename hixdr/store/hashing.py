"""What the chain hashes and signs. Writing it and verifying it share these few lines, and docs/evidence.md has them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

ORIGIN = bytes(32)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def seal(salt: str, who: str, subject: str, details: object) -> str:
    """Salted, so that an export can show that an entry exists and keep what it says."""
    return sha256(_canonical([salt, who, subject, details]))


def digest(entry: int, at: str, what: str, sealed: str) -> bytes:
    return hashlib.sha256(_canonical([entry, at, what, sealed])).digest()


def link(previous: bytes, digest: bytes) -> bytes:
    return hashlib.sha256(previous + digest).digest()


def of_lines(lines: Iterable[Sequence[object]]) -> str:
    """Each is an origin, a file, a unit and a text."""
    return sha256(_canonical([list(line) for line in lines]))


def head_text(entry: int, hash: bytes) -> bytes:
    return f"hixdr chain {entry} {hash.hex()}".encode()


def handover_text(since: int, key: str, owner: str) -> bytes:
    return f"hixdr key {since} {key} {owner}".encode()


def _canonical(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
