"""What the actuators share that keep all their measures in one file, which another program reads."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from hixdr.respond.measures import Measure


class WholeFile(ABC):
    refresh = 30.0
    note: str

    def __init__(self, path: Path) -> None:
        self._path = path

    @abstractmethod
    def text(self, standing: Sequence[Measure]) -> str: ...

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        self.restore(standing)
        return self.note

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        self.restore(standing)

    def restore(self, standing: Sequence[Measure]) -> None:
        text = self.text(standing).encode()
        if self._path.is_file() and self._path.read_bytes() == text:
            return
        descriptor, draft = tempfile.mkstemp(prefix=".hixdr-", dir=self._path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(text)
                # The reader is another user. The folder decides who may read.
                os.fchmod(descriptor, 0o644)
            Path(draft).replace(self._path)
        finally:
            Path(draft).unlink(missing_ok=True)

    def life(self) -> object:
        return None

    def check(self) -> str:
        with tempfile.TemporaryFile(dir=self._path.parent):
            return "it can be written"
