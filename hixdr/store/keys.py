"""The keys that sign the chain. The private one is a file beside the database, so a copy of that cannot sign."""

import functools
import os
import time
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hixdr.errors import HixdrError
from hixdr.store import hashing
from hixdr.store.database import Store

_FILES = "signing-{}.key"


@dataclass(frozen=True)
class Signer:
    since: int
    # Public, as 64 hexadecimal digits.
    key: str
    owner: str
    made_at: float
    endorsement: str | None

    def signed(self, text: bytes, signature: bytes) -> bool:
        try:
            self._public().verify(signature, text)
        except (InvalidSignature, ValueError):
            return False
        return True

    def endorsed(self, heir: "Signer") -> bool:
        try:
            text = hashing.handover_text(heir.since, heir.key, heir.owner)
            return self.signed(text, bytes.fromhex(heir.endorsement or ""))
        except ValueError:
            return False

    def pem(self) -> bytes:
        return self._public().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)

    def _public(self) -> Ed25519PublicKey:
        return Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.key))


def signers(store: Store) -> list[Signer]:
    """Oldest first."""
    return [Signer(*row) for row in store.db.execute("SELECT * FROM signers ORDER BY since")]


def private(store: Store, key: str) -> Ed25519PrivateKey | None:
    """None if its file is gone."""
    path = store.folder / _FILES.format(key[:16])
    try:
        return _parsed(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    except OSError as error:
        raise HixdrError(f"{path}: the signing key cannot be read ({error.strerror}). Check its owner.") from error


def add(store: Store, since: int, owner: str, endorser: Ed25519PrivateKey | None) -> tuple[str, Ed25519PrivateKey]:
    """The file reaches the disk before the database names it."""
    secret = Ed25519PrivateKey.generate()
    key = secret.public_key().public_bytes_raw().hex()
    text = secret.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    _write(store.folder / _FILES.format(key[:16]), text)
    endorsement = endorser.sign(hashing.handover_text(since, key, owner)).hex() if endorser else None
    store.db.execute("INSERT INTO signers VALUES (?, ?, ?, ?, ?)", [since, key, owner, time.time(), endorsement])
    return key, secret


def destroy(store: Store, key: str) -> None:
    (store.folder / _FILES.format(key[:16])).unlink(missing_ok=True)


@functools.lru_cache(maxsize=4)
def _parsed(text: bytes) -> Ed25519PrivateKey:
    secret = serialization.load_pem_private_key(text, None)
    if not isinstance(secret, Ed25519PrivateKey):
        raise ValueError("not an Ed25519 key")
    return secret


def _write(path: Path, text: bytes) -> None:
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            # The service must be able to read a key that root made.
            if os.geteuid() == 0:
                folder = path.parent.stat()
                os.fchown(file.fileno(), folder.st_uid, folder.st_gid)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise HixdrError(f"{path}: the signing key cannot be written ({error.strerror}).") from error
