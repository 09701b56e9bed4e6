"""What hixdr puts into a tool: files of its own, a marked block in the tool's settings, and folders for data."""

import os
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from hixdr.errors import HixdrError
from hixdr.install.machine import Machine, Owner

_BEGIN, _END = "hixdr: begin. Written by hixdr install, removed by hixdr uninstall.", "hixdr: end."


@dataclass(frozen=True)
class Choices:
    """The options of an installation. The next one starts from them."""

    settings: str | None = None
    user: str = "hixdr"
    response: bool = False
    integration: bool = False
    metrics: bool = False
    publish: bool = False


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    owner: Owner
    mode: int = 0o644


@dataclass(frozen=True)
class Folder:
    """For data, so it is made if it is missing, and left alone if it is not."""

    path: Path
    owner: Owner
    mode: int
    # Made likewise: a tool that finds no file may give up looking.
    files: Sequence[File] = ()


@dataclass(frozen=True)
class Block:
    """hixdr's part of a file that is the user's. It goes at the end. Cutting it out gives back every byte."""

    path: Path
    # Empty if there is to be none.
    body: str
    comment: str = "# {}"

    def within(self, text: str) -> str:
        """The block as the text has it, with its marks and the line end before it."""
        begin, end = (self.comment.format(mark) for mark in (_BEGIN, _END))
        found = re.search(rf"(?:\r?\n)?[ \t]*{re.escape(begin)}.*?{re.escape(end)}", text, re.DOTALL)
        if not text.count(begin) == text.count(end) == bool(found):
            raise HixdrError(
                f'{self.path}: the marks "hixdr: begin" and "hixdr: end" are no longer one pair. Remove them, with '
                "hixdr's lines between them, and try again."
            )
        return found[0] if found else ""

    def cut(self, text: str) -> str:
        return text.replace(self.within(text), "")

    def put(self, text: str) -> str:
        """In place of the block that is there, if one is."""
        if present := self.within(text):
            start, lead = text.index(present), ""
            indent = present[: -len(present.lstrip())].lstrip("\r\n")
        else:
            start, lead, indent = self.place(text)
        lines = "\n".join([self.comment.format(_BEGIN), self.body.strip("\n"), self.comment.format(_END)])
        new = f"{lead}\n{textwrap.indent(lines, indent)}"
        return text[:start] + (new.replace("\n", "\r\n") if "\r\n" in text else new) + text[start + len(present) :]

    def place(self, text: str) -> tuple[int, str, str]:
        """The end of the line after which it goes, what must stand before it, and its indentation."""
        return len(text.removesuffix("\n").removesuffix("\r")), "", ""


class Tool(ABC):
    name: ClassVar[str]
    # Where its main settings file usually is.
    usual: ClassVar[Sequence[Path]]
    # The fields of `Choices` that mean something to it.
    options: ClassVar[Sequence[str]]

    def __init__(self, machine: Machine, settings: Path, choices: Choices) -> None:
        self.machine = machine
        self.settings = settings
        self.choices = choices
        self.account = machine.account(choices.user)
        self.me = Owner(os.geteuid(), os.getegid())
        self.service = self.account or self.me

    @abstractmethod
    def blocks(self) -> list[Block]:
        """One for each file in which any installation may have one."""

    @abstractmethod
    def files(self) -> list[File]: ...

    @abstractmethod
    def folders(self) -> list[Folder]: ...

    @abstractmethod
    def checks(self, scratch: Path) -> list[list[str]]:
        """The tool's own tests of its settings as they are on disk. Empty if its program is not here."""

    @abstractmethod
    def restart(self) -> str: ...

    @abstractmethod
    def hixdr_settings(self) -> dict[str, object]:
        """What hixdr.yaml needs in order to work with this installation."""

    @abstractmethod
    def advice(self) -> list[str]: ...

    def refuse_clashes(self) -> None:  # noqa: B027 (most tools have none)
        """Raise if something of the user's would stop working."""
