"""Check an export with nothing but the file, or the whole chain of a state folder."""

import io
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import TypeVar

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from pydantic import BaseModel, ValidationError

from hixdr.errors import HixdrError
from hixdr.evidence import archive, layout
from hixdr.evidence.layout import Broken, Custody, Head, Line, Listing, Manifest
from hixdr.store import chain, hashing, keys
from hixdr.store.database import Store
from hixdr.store.keys import Signer

Row = TypeVar("Row", bound=BaseModel)
_LONGEST_ROW = 8 << 20
_VERSIONS = ("found", "rescored", "updated")


@dataclass(frozen=True)
class Verified:
    manifest: Manifest
    entries: int


def verify(path: Path, key: str | None = None, known_hash: str | None = None) -> Verified:
    """Raises `Broken`. `key` must be the signer's, or one that vouched for it; `known_hash` must lie on the chain."""
    files = archive.unpack(path)
    manifest = _parsed(Manifest, files[layout.MANIFEST], layout.MANIFEST)
    if not manifest.signers[-1].signed(files[layout.MANIFEST], files[layout.SIGNATURE]):
        raise Broken(f"{layout.MANIFEST}: does not match {layout.SIGNATURE}. One of the two has been changed.")
    if manifest.format > layout.FORMAT:
        raise HixdrError(f"{path}: has format {manifest.format}, and this hixdr reads {layout.FORMAT}. Upgrade hixdr.")
    for name in layout.MEMBERS[2:]:
        if name not in manifest.files:
            raise Broken(f"{layout.MANIFEST}: does not list {name}.")
        _check_file(name, files[name], manifest.files[name])
    if files[layout.KEY] != manifest.signers[-1].pem():
        raise Broken(f"{layout.KEY}: is not the key that signed.")
    entries = check_case(manifest, files, known_hash)
    if key and key not in trusted(manifest.signers):
        raise Broken(f"{layout.SIGNATURE}: is by the key {manifest.signers[-1].key}, not by yours or an heir of it.")
    return Verified(manifest, entries)


def trusted(signers: Sequence[Signer]) -> list[str]:
    """The last key, and those whose word leads to it."""
    found = [signers[-1].key]
    for heir, before in pairwise(reversed(signers)):
        if not before.endorsed(heir):
            break
        found.append(before.key)
    return found


def read_key(given: str) -> str:
    """Hexadecimal digits, or a file with those or with PEM."""
    if digits := _as_hash(given):
        return digits
    cause = "is not an Ed25519 public key"
    try:
        with Path(given).open("rb") as file:
            text = file.read(4096)
        spelled = text.decode("utf-16" if text[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        if digits := _as_hash(spelled):
            return digits
        if isinstance(public := load_pem_public_key(spelled.encode()), Ed25519PublicKey):
            return public.public_bytes_raw().hex()
    except OSError as error:
        cause = error.strerror or cause
    except (ValueError, UnsupportedAlgorithm):
        pass
    raise HixdrError(f"{given}: {cause}. Give 64 hexadecimal digits, or a file of those or of PEM.")


def read_hash(given: str) -> str:
    if not (digits := _as_hash(given)):
        raise HixdrError(f'"{given}" is not a hash of the chain. Give the 64 hexadecimal digits that the SIEM has.')
    return digits


def check_case(manifest: Manifest, files: Mapping[str, bytes], known_hash: str | None = None) -> int:
    """That the entries lie on one signed chain, and that the incident and its lines are those that the entries name."""
    entries: dict[int, tuple[str, Custody, bytes]] = {}
    for place, entry in _rows(Custody, files, layout.CUSTODY):
        if entry.entry <= next(reversed(entries), 0):
            raise Broken(f"{place}: entry {entry.entry} is out of order.")
        if entry.salt and hashing.seal(entry.salt, entry.who, entry.subject, entry.details) != entry.sealed:
            raise Broken(f"{place}: entry {entry.entry} has been changed.")
        hash = hashing.link(
            bytes.fromhex(entry.previous), hashing.digest(entry.entry, entry.at, entry.what, entry.sealed)
        )
        if not _signed(manifest.signers, entry.entry, hash, bytes.fromhex(entry.signature)):
            raise Broken(f"{place}: entry {entry.entry} does not match its signature.")
        entries[entry.entry] = place, entry, hash

    hash, number, met = bytes.fromhex(manifest.previous), manifest.first_entry - 1, known_hash == manifest.previous
    for row, digest in enumerate(io.BytesIO(files[layout.LINKS]), 1):
        if not re.fullmatch(rb"[0-9a-f]{64}\n", digest):
            raise Broken(f"{layout.LINKS}:{row}: is not a digest.")
        hash, number = hashing.link(hash, bytes.fromhex(digest.decode())), number + 1
        met = met or known_hash == hash.hex()
        if number in entries and entries[number][2] != hash:
            raise Broken(f"{layout.LINKS}:{row}: the chain does not lead to entry {number}.")
    _check_head(manifest.head, manifest.signers, number, hash, layout.LINKS)
    if next(reversed(entries), 0) != number:
        raise Broken(f"{layout.CUSTODY}: does not end with entry {number}, the export itself.")
    if known_hash and not met:
        raise Broken(
            f"{layout.LINKS}: the hash that you gave is not one of entries {manifest.first_entry} to {number}."
        )
    if not manifest.pseudonymised:
        _check_content(manifest.incident, [entry for _, entry, _ in entries.values() if entry.salt], files)
    return len(entries)


def check_store(store: Store, known_hash: str | None = None) -> Head | None:
    """Every entry of a state folder. None if it has none yet."""
    store.db.execute("BEGIN")  # One view of it, while the service goes on writing.
    try:
        with store.db:
            return _walk(store, known_hash)
    except (ValueError, TypeError, LookupError) as error:
        raise Broken(f"the chain: an entry is not as hixdr writes them ({error}).") from None


def _walk(store: Store, known_hash: str | None) -> Head | None:
    signers, head = keys.signers(store), store.fact(chain.HEAD)
    retention = chain.entries(store, "subject = ? AND what = 'forgotten'", [chain.CHAIN])
    forgotten = iter(sorted(span for entry in retention for span in entry.details["entries"]))
    kept = iter(chain.entries(store, "1 ORDER BY entry"))
    entry, span = next(kept, None), next(forgotten, None)
    hash, number, met = hashing.ORIGIN, 0, False
    for (digest,) in store.db.execute("SELECT digest FROM links ORDER BY entry"):
        previous, hash, number = hash, hashing.link(hash, digest), number + 1
        met = met or known_hash == hash.hex()
        while span and span[1] < number:
            span = next(forgotten, None)
        if entry and entry.entry == number:
            unchanged = (entry.digest, entry.previous) == (digest, previous)
            if not unchanged or not _signed(signers, number, hash, entry.signature):
                raise Broken(f"entry {number}: does not match its signature.")
            entry = next(kept, None)
        elif not span or number < span[0]:
            raise Broken(f"entry {number}: has been removed, and not by retention.")
    if entry:
        raise Broken(f"entry {entry.entry}: is not on the chain.")
    if number and not head:
        raise Broken("the chain: its head has been removed.")
    if head:
        _check_head(Head(**head), signers, number, hash, "the chain")
    if known_hash and not met:
        raise Broken("the chain: does not hold the hash that you gave. It has been cut short or written anew.")
    return Head(**head) if head else None


def _check_file(name: str, content: bytes, listed: Listing) -> None:
    if hashing.sha256(content) == listed.sha256:
        return
    found, step = Listing.of(content, listed.lines_per_mark), listed.lines_per_mark
    pairs = enumerate(zip_longest(found.marks.split(), listed.marks.split()))
    first = step * next((run for run, (one, other) in pairs if one != other), 0) + 1
    place = f"{name}:{first}" if step == 1 else f"{name}, lines {first} to {first + step - 1}"
    if first > found.lines:
        raise Broken(f"{place}: its end is cut off. It had {listed.lines:,} lines.")
    count = "" if found.lines == listed.lines else f" The file had {listed.lines:,} lines, and has {found.lines:,}."
    raise Broken(f"{place}: is not what was signed.{count}")


def _check_head(head: Head, signers: Sequence[Signer], number: int, hash: bytes, place: str) -> None:
    if (number, hash.hex()) != (head.entry, head.hash) or not _signed(
        signers, number, hash, bytes.fromhex(head.signature)
    ):
        raise Broken(f"{place}: ends at entry {number}, and not in the signed head, entry {head.entry}.")
    if signers[-1].since > number:
        raise Broken(f"{place}: its head is not signed by the key in force.")


def _check_content(id: str, entries: list[Custody], files: Mapping[str, bytes]) -> None:
    versions = [entry for entry in entries if entry.subject == id and entry.what in _VERSIONS]
    if not versions or versions[-1].details.get("sha256") != hashing.sha256(files[layout.INCIDENT]):
        raise Broken(f"{layout.INCIDENT}: is not the version that the chain has last.")
    lines = {(line.incident, line.origin): (place, line) for place, line in _rows(Line, files, layout.LINES)}
    unnamed = set(lines)
    for entry in (entry for entry in entries if entry.what == "lines"):
        origins = entry.details.get("origins")
        named = (
            [(entry.subject, origin) for origin in origins if isinstance(origin, int)]
            if isinstance(origins, list)
            else []
        )
        found = [lines[name] for name in named if name in lines]
        digest = hashing.of_lines((line.origin, line.file, line.unit, line.text) for _, line in found)
        if digest != entry.details.get("lines_sha256"):
            place = found[0][0] if found else layout.LINES
            raise Broken(f"{place}: the lines of entry {entry.entry} are not those that were copied.")
        unnamed.difference_update(named)
    if unnamed:
        raise Broken(f"{lines[min(unnamed)][0]}: no entry names this line.")


def _signed(signers: Sequence[Signer], entry: int, hash: bytes, signature: bytes) -> bool:
    in_force = bisect_right(signers, entry, key=lambda signer: signer.since) - 1
    return in_force >= 0 and signers[in_force].signed(hashing.head_text(entry, hash), signature)


def _rows(model: type[Row], files: Mapping[str, bytes], name: str) -> Iterator[tuple[str, Row]]:
    for number, text in enumerate(io.BytesIO(files[name]), 1):
        yield f"{name}:{number}", _parsed(model, text, f"{name}:{number}")


def _parsed(model: type[Row], text: bytes, place: str) -> Row:
    if len(text) > _LONGEST_ROW:
        raise Broken(f"{place}: is longer than {_LONGEST_ROW >> 20} MiB.")
    try:
        return model.model_validate(json.loads(text))
    except ValidationError as error:
        fault = error.errors()[0]
        raise Broken(f"{place}: {'.'.join(map(str, fault['loc']))} has been changed ({fault['msg']}).") from None
    except (ValueError, RecursionError):
        raise Broken(f"{place}: has been changed or cut, and is no longer JSON.") from None


def _as_hash(text: str) -> str | None:
    digits = re.sub(r"[\s:]", "", text).lower()
    return digits if re.fullmatch("[0-9a-f]{64}", digits) else None
