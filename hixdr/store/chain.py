"""The history: who did what, to what, and when.

Each entry is hashed onto the one before it and signed at once. The chain runs over salted digests, so an entry can be
dropped by retention, or left out of an export, and all others still verify.
"""

import json
import secrets
import socket
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hixdr.store import hashing, keys
from hixdr.store.database import Store

# The `who` of what no person asked for.
HIXDR = "hixdr"
HEAD = "chain_head"
# Subjects that bear on every incident. An export shows those of their entries that were in force.
CONTEXT = ("settings", "models", "versions")
# The subject of the chain's own entries.
CHAIN = "chain"


@dataclass(frozen=True)
class Entry:
    entry: int
    at: float
    who: str
    what: str
    subject: str
    details: dict[str, Any]
    salt: bytes
    previous: bytes
    signature: bytes

    @property
    def sealed(self) -> str:
        return hashing.seal(self.salt.hex(), self.who, self.subject, self.details)

    @property
    def digest(self) -> bytes:
        return hashing.digest(self.entry, hashing.stamp(self.at), self.what, self.sealed)


def record(store: Store, who: str, what: str, subject: str, details: Mapping[str, object]) -> None:
    """Call it inside the transaction that makes the change. `subject` is an incident's id wherever there is one."""
    with store.transaction():
        _append(store, *signing_key(store), who, what, subject, details)


def record_version(store: Store, id: str, document: str, what: str | None, details: Mapping[str, object]) -> None:
    """With no `what`, it is one of a live incident's many rewrites, and waits for `chain_drafts`."""
    sha256 = hashing.sha256(document.encode())
    if what:
        store.db.execute("DELETE FROM drafts WHERE incident = ?", [id])
        record(store, HIXDR, what, id, {**details, "sha256": sha256})
    else:
        store.db.execute(
            "INSERT INTO drafts VALUES (?, ?, ?) ON CONFLICT (incident) DO UPDATE SET sha256 = excluded.sha256",
            [id, sha256, time.time()],
        )


def record_lines(store: Store, id: str, origins: Iterable[int]) -> None:
    """Of lines that have just been copied into `originals`."""
    query = "SELECT origin, file, unit, text FROM originals WHERE incident = ? AND origin = ?"
    if lines := [store.db.execute(query, [id, origin]).fetchone() for origin in sorted(origins)]:
        details = {"origins": [line["origin"] for line in lines], "lines_sha256": hashing.of_lines(lines)}
        record(store, HIXDR, "lines", id, details)


def chain_drafts(store: Store, where: str, values: Sequence[object]) -> None:
    if store.db.execute(f"SELECT 1 FROM drafts WHERE {where} LIMIT 1", values).fetchone():
        with store.transaction():
            for id, sha256, _ in store.db.execute(f"SELECT * FROM drafts WHERE {where}", values).fetchall():
                store.db.execute("DELETE FROM drafts WHERE incident = ?", [id])
                record(store, HIXDR, "updated", id, {"sha256": sha256})


def entries(store: Store, where: str, values: Sequence[object] = ()) -> Iterable[Entry]:
    for row in store.db.execute(f"SELECT * FROM history WHERE {where}", values):
        yield Entry(**{**dict(row), "details": json.loads(row["details"])})


def forget(store: Store, subjects: Iterable[str], before: float) -> None:
    """Drop all entries of `subjects`, the incidents that retention removes, and other entries made before `before`.

    Entries of the incidents that remain stay, however old, as do those on settings, models and the chain itself.
    """
    kept = (*CONTEXT, CHAIN)
    with store.transaction():
        # Entries are in order of time, so the old ones end at the first that is young.
        young = "coalesce((SELECT entry FROM history WHERE at >= ? ORDER BY entry LIMIT 1), 1 << 62)"
        found = store.db.execute(
            "SELECT entry FROM history WHERE subject IN (SELECT value FROM json_each(?))"
            f" UNION SELECT entry FROM history WHERE entry < {young} AND subject NOT IN ({', '.join('?' * len(kept))})"
            " AND subject NOT IN (SELECT id FROM incidents) ORDER BY 1",
            [json.dumps(list(subjects)), before, *kept],
        )
        if spans := _spans(entry for (entry,) in found):
            store.db.executemany("DELETE FROM history WHERE entry BETWEEN ? AND ?", spans)
            record(store, HIXDR, "forgotten", CHAIN, {"entries": spans})


def rotate(store: Store, who: str, owner: str | None = None) -> None:
    """The old key vouches for the new one and is destroyed, so a later thief cannot sign the past anew."""
    with store.transaction():
        old, secret = signing_key(store)
        _change_key(store, who, owner or keys.signers(store)[-1].owner, secret)
    keys.destroy(store, old)


def signing_key(store: Store) -> tuple[str, Ed25519PrivateKey]:
    """Inside a transaction. Losing the key's file must not stop detection: a new key takes over, with no one's word."""
    current = store.db.execute("SELECT key, owner FROM signers ORDER BY since DESC LIMIT 1").fetchone()
    if not current:
        return keys.add(store, 0, socket.gethostname(), None)
    if secret := keys.private(store, current["key"]):
        return current["key"], secret
    return _change_key(store, HIXDR, current["owner"], None)


def _change_key(store: Store, who: str, owner: str, old: Ed25519PrivateKey | None) -> tuple[str, Ed25519PrivateKey]:
    key, secret = keys.add(store, store.fact(HEAD, {"entry": 0})["entry"] + 1, owner, old)
    _append(store, key, secret, who, "key", CHAIN, {"key": key, "owner": owner, "old_key_lost": old is None})
    return key, secret


def _append(
    store: Store, key: str, secret: Ed25519PrivateKey, who: str, what: str, subject: str, details: Mapping[str, object]
) -> None:
    head = store.fact(HEAD, {"entry": 0, "hash": hashing.ORIGIN.hex()})
    number, previous, text = head["entry"] + 1, bytes.fromhex(head["hash"]), json.dumps(details)
    entry = Entry(number, time.time(), who, what, subject, json.loads(text), secrets.token_bytes(16), previous, b"")
    digest = entry.digest
    hash = hashing.link(previous, digest)
    signature = secret.sign(hashing.head_text(number, hash))
    store.db.execute("INSERT INTO links VALUES (?, ?)", [number, digest])
    row = [number, entry.at, who, what, subject, text, entry.salt, previous, signature]
    store.db.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    at = hashing.stamp(entry.at)
    store.set_fact(HEAD, {"entry": number, "hash": hash.hex(), "key": key, "signature": signature.hex(), "at": at})


def _spans(numbers: Iterable[int]) -> list[list[int]]:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return spans
