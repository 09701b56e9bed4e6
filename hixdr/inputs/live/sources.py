"""Open every source that the settings name."""

from collections.abc import Callable
from pathlib import Path

from hixdr.config import Settings
from hixdr.inputs.live.files import FileSource
from hixdr.inputs.live.source import Positions, Source


def open_sources(settings: Settings, state: Path, positions: Callable[[str], Positions]) -> list[Source]:
    """`positions` gives what is stored under a source's name. Nothing in the `state` folder is read as a log."""
    paths = settings.sources.files
    return [FileSource(paths, state, positions(FileSource.name))] if paths else []
