"""The machine that is being set up: this one, or the tree of files under `--root`."""

import os
import pwd
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from hixdr.errors import HixdrError

PLUGINS = Path(str(files("hixdr.plugins")))
_TOP = Path("/")


class Owner(NamedTuple):
    user: int
    group: int


@dataclass(frozen=True)
class Machine:
    """Paths are spelled as its own programs see them, and `real` says where they are from here."""

    root: Path = _TOP

    def real(self, path: Path) -> Path:
        """Links are followed, so that a linked settings file stays a link."""
        spelled = self.root / path.relative_to(_TOP)
        found = Path(os.path.realpath(spelled))
        # Some of these folders are a service's, which must not get root to write elsewhere for it.
        for link in filter(Path.is_symlink, (spelled, *spelled.parents)):
            if link.lstat().st_uid not in (0, os.geteuid(), link.exists() and link.stat().st_uid):
                raise HixdrError(
                    f"{link}: is another account's link to what is not its own. Remove it, or make it root's."
                )
        if not found.is_relative_to(os.path.realpath(self.root)):
            raise HixdrError(f"{path}: leads out of {self.root}, to {found}. Make the link relative.")
        return found

    def named(self, path: Path) -> Path:
        """With its last link not followed: a tool looks for further files beside the name that it is given."""
        return self.real(path.parent) / path.name

    def inside(self, path: Path) -> Path:
        """A path from the command line, which may be given with the root or without."""
        whole = Path(os.path.normpath(path.absolute()))
        return _TOP / whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole

    def read(self, path: Path) -> str | None:
        """Whatever its bytes are, `encoded` gives them back."""
        try:
            return self.real(path).read_bytes().decode(errors="surrogateescape")
        except (FileNotFoundError, NotADirectoryError):
            return None

    def first_file(self, paths: Iterable[Path]) -> Path | None:
        return next((path for path in paths if self.real(path).is_file()), None)

    def program(self, name: str, *folders: Path) -> str | None:
        """From one of the machine's folders, or else from this process's PATH."""
        return shutil.which(name, path=os.pathsep.join([*(str(self.real(f)) for f in folders), *os.get_exec_path()]))

    def owner(self, path: Path) -> Owner:
        """That of the nearest folder, for a path that does not exist."""
        real = self.real(path)
        status = next(each for each in (real, *real.parents) if each.exists()).stat()
        return Owner(status.st_uid, status.st_gid)

    def account(self, name: str) -> Owner | None:
        if self.root == _TOP:
            try:
                entry = pwd.getpwnam(name)
            except KeyError:
                return None
            return Owner(entry.pw_uid, entry.pw_gid)
        entries = (line.split(":") for line in (self.read(Path("/etc/passwd")) or "").splitlines())
        return next((Owner(int(each[2]), int(each[3])) for each in entries if each[0] == name), None)


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def shipped(name: str) -> str:
    return (PLUGINS / name).read_text("utf-8")
