"""Who is logged in. Sessions are kept in memory alone, so they end with the console and no file holds one."""

import hashlib
import math
import secrets
import threading
from dataclasses import dataclass, field
from time import monotonic, time

from fastapi import HTTPException

from hixdr.store import accounts
from hixdr.store.accounts import Account
from hixdr.store.chain import record
from hixdr.store.database import Store

_FREE_TRIES, _FIRST_WAIT, _LONGEST_WAIT = 5, 5, 300
_SESSIONS_EACH = 20
_STRANGERS = 10_000


@dataclass(frozen=True)
class Session:
    account: Account
    ends_at: float
    token: str = field(default_factory=secrets.token_urlsafe)
    # A page repeats it with every change that it asks for. Another site's page cannot.
    csrf: str = field(default_factory=secrets.token_urlsafe)


class Sessions:
    def __init__(self, seconds: float) -> None:
        # While there is no account, whoever knows this may make the first.
        self.invitation: str | None = None
        self._seconds = seconds
        self._open: dict[bytes, Session] = {}
        # By name: failures in a row, and when the next try is allowed. Made-up names cannot push out an account's.
        self._failures: dict[str, tuple[int, float]] = {}
        self._strangers: dict[str, tuple[int, float]] = {}
        self._one_at_a_time = threading.Lock()

    def log_in(self, store: Store, name: str, password: str) -> Session:
        if not self._one_at_a_time.acquire(timeout=5):
            raise _too_many(5)
        try:
            account = accounts.find(store, name)
            failures, name = self._failures if account else self._strangers, name.lower()
            count, allowed_at = failures.get(name, (0, 0.0))
            if (wait := allowed_at - monotonic()) > 0:
                raise _too_many(wait)
            if accounts.is_password(store, account, password) and account:
                failures.pop(name, None)
                return self._begin(store, account, count)
            wait = min(_FIRST_WAIT << min(count + 1 - _FREE_TRIES, 9), _LONGEST_WAIT) if count + 1 >= _FREE_TRIES else 0
            failures[name] = count + 1, monotonic() + wait
            if len(self._strangers) > _STRANGERS:
                del self._strangers[next(iter(self._strangers))]
            raise HTTPException(401, "The name or the password is wrong.")
        finally:
            self._one_at_a_time.release()

    def welcome(self, store: Store, invitation: str, name: str, password: str) -> Session:
        with self._one_at_a_time:
            if not self.invitation or accounts.listed(store) or not is_same(invitation, self.invitation):
                raise HTTPException(403, "This link does not work any more. Log in, or use the link last printed.")
            account = accounts.add(store, name, "approver", password, name)
            self.invitation = None
            return self._begin(store, account, 0)

    def find(self, store: Store, token: str) -> Session | None:
        """With the account as it is now, so that a change by `hixdr accounts` holds at once."""
        session = self._open.get(_key(token))
        account = session and time() < session.ends_at and accounts.find(store, session.account.name)
        if not session or not account or account.salt != session.account.salt:
            return None
        return Session(account, session.ends_at, session.token, session.csrf)

    def end(self, session: Session) -> None:
        self._open.pop(_key(session.token), None)

    def _begin(self, store: Store, account: Account, failures: int) -> Session:
        record(store, account.name, "logged in", accounts.SUBJECT, {"failures_before": failures})
        own = [session for session in list(self._open.values()) if session.account.name == account.name]
        for session in own[: 1 - _SESSIONS_EACH]:
            self.end(session)
        session = Session(account, time() + self._seconds)
        self._open[_key(session.token)] = session
        return session


def is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(_key(given), _key(secret))


def _key(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _too_many(wait: float) -> HTTPException:
    seconds = math.ceil(wait)
    return HTTPException(429, f"Too many tries. Wait {seconds} s.", {"Retry-After": str(seconds)})
