"""The people who may use the console."""

import hashlib
import hmac
import re
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Literal

from hixdr.errors import HixdrError
from hixdr.store.chain import HIXDR, record
from hixdr.store.database import Store

Role = Literal["viewer", "approver"]
SUBJECT = "console"
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
# In ASCII, so that no two names in the history look alike.
_NAME = re.compile(r"\w[\w.@-]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    # It changes with the password, which ends the account's sessions.
    salt: bytes


def listed(store: Store) -> list[Account]:
    return [Account(*row) for row in store.db.execute("SELECT name, role, salt FROM accounts ORDER BY name")]


def find(store: Store, name: str) -> Account | None:
    query = "SELECT name, role, salt FROM accounts WHERE name = ?"
    row = _NAME.fullmatch(name) and store.db.execute(query, [name]).fetchone()
    return Account(*row) if row else None


def load(store: Store, name: str) -> Account:
    if not (account := find(store, name)):
        raise HixdrError(f'There is no account "{name}" in {store.folder}. `hixdr accounts list` names them.')
    return account


def check_free(store: Store, name: str) -> None:
    if not _NAME.fullmatch(name) or name.lower() == HIXDR:
        raise HixdrError(
            f'"{name}" cannot name a person. Use up to 64 ASCII letters, digits and . @ _ -, but not hixdr.'
        )
    if find(store, name):
        raise HixdrError(f'"{name}" has an account already. `hixdr accounts password` gives it a new password.')


def add(store: Store, name: str, role: Role, password: str, who: str) -> Account:
    hashed = _new_password(password)
    with store.transaction():
        check_free(store, name)
        store.db.execute("INSERT INTO accounts VALUES (?, ?, ?, ?)", [name, role, *hashed])
        record(store, who, "account added", SUBJECT, {"name": name, "role": role})
        return load(store, name)


def set_password(store: Store, name: str, password: str, who: str) -> None:
    _change(
        store, name, who, "password changed", "UPDATE accounts SET salt = ?, password = ?", *_new_password(password)
    )


def set_role(store: Store, name: str, role: Role, who: str) -> None:
    _change(store, name, who, f"made {role}", "UPDATE accounts SET role = ?", role)


def remove(store: Store, name: str, who: str) -> None:
    _change(store, name, who, "account removed", "DELETE FROM accounts")


def is_password(store: Store, account: Account | None, password: str) -> bool:
    """It takes as long for a name that has no account."""
    row = account and store.db.execute("SELECT password FROM accounts WHERE name = ?", [account.name]).fetchone()
    return hmac.compare_digest(_hash(password, account.salt if account else bytes(16)), row[0] if row else b"")


def _change(store: Store, name: str, who: str, what: str, statement: str, *values: object) -> None:
    with store.transaction():
        name = load(store, name).name
        store.db.execute(f"{statement} WHERE name = ?", [*values, name])
        record(store, who, what, SUBJECT, {"name": name})


def _new_password(password: str) -> tuple[bytes, bytes]:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise HixdrError(
            f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters. A few words make a good one."
        )
    salt = secrets.token_bytes(16)
    return salt, _hash(password, salt)


def _hash(password: str, salt: bytes) -> bytes:
    text = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(text, salt=salt, n=1 << 15, r=8, p=3, maxmem=64 << 20, dklen=32)
