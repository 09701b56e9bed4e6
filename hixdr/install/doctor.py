"""Run every check, as the account that runs hixdr: to root, everything looks readable."""

import os
import pwd
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from hixdr.config import Settings, load_settings
from hixdr.config.response import Actuators
from hixdr.config.sources import SourceSettings
from hixdr.errors import HixdrError
from hixdr.install import check_machine, check_outputs
from hixdr.install.check_sources import check_sources
from hixdr.install.machine import Machine
from hixdr.install.results import Result, Results, attempt, ok, warning
from hixdr.install.tools import TOOLS
from hixdr.service.health import is_running
from hixdr.store.database import Store

_NO_VARIABLE = "The environment variable "


@dataclass
class Doctor:
    config: Path | None
    state: Path | None
    paths: tuple[Path, ...]
    machine: Machine
    results: list[Result] = field(default_factory=list)
    _settings: Settings | None = None
    _is_running: bool = False

    def examine(self, user: str | None, test_patience: float | None) -> list[Result]:
        """A test incident is sent unless `test_patience` is None."""
        account = _account(user, self.state)
        with _acting_as(account):
            self._check("settings", partial(self._load, account))
            if self.state:
                self._check("state", partial(check_machine.check_state, self.state))
                self._check("service", partial(check_machine.check_service, self.state))
            if settings := self._settings:
                self._check_settings(settings, test_patience)
        # These two need root's rights. The service has the first as a capability of its own.
        if self._settings and self._settings.response.nftables:
            self._check("response", partial(check_outputs.check_actuators, Actuators(nftables=True)))
        for kind in TOOLS.values():
            self._check("plugins", partial(check_machine.check_plugin, kind, self.machine, self._settings))
        return self.results

    def _check_settings(self, settings: Settings, test_patience: float | None) -> None:
        self._check("models", partial(check_machine.check_models, settings))
        if not (self.config or self.paths or test_patience is not None):
            return
        self._check("settings", partial(check_machine.check_secrets, settings))
        self._check("sources", partial(check_sources if settings.sources != SourceSettings() else _no_source, settings))
        self._check("outputs", partial(check_outputs.check_outputs, settings))
        self._check("response", partial(check_outputs.check_mode, settings))
        others = settings.response.model_copy(update={"nftables": False})
        self._check("response", partial(check_outputs.check_actuators, others))
        if test_patience is not None:
            self._check("test", partial(check_outputs.send_test, settings, test_patience))

    def _load(self, account: pwd.struct_passwd | None) -> Results:
        if self.state:
            with suppress(HixdrError, OSError), Store(self.state) as store:  # The state's own check says what is wrong.
                self._is_running = is_running(store)
                self.config = self.config or ((named := store.fact("config")) and Path(named))
                self.paths = self.paths or tuple(map(Path, () if self.config else store.fact("files", ())))
        settings = load_settings(self.config) if self.config else Settings()
        sources = settings.sources.model_copy(update={"files": self.paths or settings.sources.files})
        self._settings = settings.model_copy(update={"sources": sources})
        yield ok(f"{self.config} is valid." if self.config else "The defaults. Give --config to check your own.")
        if account:
            yield from check_machine.check_program(account.pw_name)
        elif os.geteuid() == 0 and (self.config or self.paths):
            yield warning("Files are tried as root, who can read all. If hixdr runs as another account, give --user.")

    def _check(self, area: str, check: Callable[[], Iterable[Result]]) -> None:
        for result in attempt(check):
            if self._is_running and result.status == "failed" and _NO_VARIABLE in result.text:
                result = warning(f"{result.text} The service may have it. Set it here too, to check what needs it.")
            if result.text not in (each.text for each in self.results):
                self.results.append(replace(result, area=area))


def _no_source(_: Settings) -> Results:
    yield warning("None is set. Set `sources`, or give the PATH that `hixdr run` is given.")


def _account(user: str | None, state: Path | None) -> pwd.struct_passwd | None:
    """The one to act as, if that is not the present one. By default, the state's owner."""
    if not user:
        with suppress(OSError, KeyError):
            if state and os.geteuid() == 0 and (owner := state.stat().st_uid):
                return pwd.getpwuid(owner)
        return None
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise HixdrError(f'--user: there is no account "{user}". Name the one that runs `hixdr run`.') from None
    if os.geteuid() not in (0, account.pw_uid):
        raise HixdrError(f"--user: only root can try files as {user}. Run this as root, or as {user}.")
    return account if account.pw_uid != os.geteuid() else None


@contextmanager
def _acting_as(account: pwd.struct_passwd | None) -> Iterator[None]:
    if not account:
        yield
        return
    users, groups, further = os.getresuid(), os.getresgid(), os.getgroups()
    try:
        os.initgroups(account.pw_name, account.pw_gid)
        os.setresgid(account.pw_gid, account.pw_gid, -1)
        os.setresuid(account.pw_uid, account.pw_uid, -1)
        yield
    finally:
        os.setresuid(*users)
        os.setresgid(*groups)
        os.setgroups(further)
