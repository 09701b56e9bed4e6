"""Change several files, all of them or none, keeping each one's owner, mode and extended attributes."""

import difflib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hixdr.install.machine import Machine, Owner, encoded
from hixdr.install.tool import Folder


@dataclass(frozen=True)
class Edit:
    """A text of None means that there is no such file."""

    path: Path
    before: str | None
    after: str | None
    # For a new file.
    owner: Owner | None = None
    mode: int = 0o644

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"

    def diff(self) -> Iterator[str]:
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        return difflib.unified_diff(before, after, str(self.path), str(self.path), lineterm="", n=2)


@contextmanager
def made(machine: Machine, folders: Sequence[Folder], edits: Sequence[Edit], backup: Path) -> Iterator[None]:
    """Each file is first copied under `backup`, by its whole path. Everything is put back if the block fails."""
    with ExitStack() as undo:
        for folder in folders:
            _make_folder(machine.real(folder.path), folder.owner, folder.mode, undo)
        for edit in edits:
            real = machine.named(edit.path) if edit.before is None else machine.real(edit.path)
            if edit.before is None:
                _make_folder(real.parent, edit.owner, 0o755, undo)
                write(real, edit.after or "", edit.owner, edit.mode)
                undo.callback(real.unlink)
                continue
            copy = backup / edit.path.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            write(copy, edit.before, like=real)
            undo.callback(write, real, edit.before, like=copy)
            if edit.after is None:
                real.unlink()
            else:
                write(real, edit.after, like=real)
        yield
        undo.pop_all()


def _make_folder(path: Path, owner: Owner | None, mode: int, undo: ExitStack) -> None:
    if path.exists():
        return
    _make_folder(path.parent, None, 0o755, undo)
    path.mkdir(0o700)
    undo.callback(remove_if_empty, path)
    if owner:
        os.chown(path, *owner)
    path.chmod(mode)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def write(path: Path, text: str, owner: Owner | None = None, mode: int = 0o600, like: Path | None = None) -> None:
    # The folder may be another user's, who can swap any name in it. So the draft is touched by its descriptor only.
    descriptor, draft = tempfile.mkstemp(prefix=".hixdr-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if like:
                status = like.stat()
                owner, mode = Owner(status.st_uid, status.st_gid), status.st_mode & 0o7777
            if owner:
                os.fchown(descriptor, *owner)
            if like:
                shutil.copystat(like, f"/dev/fd/{descriptor}")
            os.fchmod(descriptor, mode)
            file.write(encoded(text))
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
