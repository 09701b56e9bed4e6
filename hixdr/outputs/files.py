"""Write files that hold log text.

Only the owner can read them, and they appear whole or not at all: a failed run leaves yesterday's report as it was.
Devices, pipes and the program's own standard streams are written to in place.
"""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from hixdr.errors import HixdrError


@contextmanager
def writing(path: Path, disguise: type[Exception] = OSError) -> Iterator[None]:
    """Turn the system's refusal, which a library may report as a `disguise`, into an error naming the place."""
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, as with `| head`: nothing is wrong with the place.
    except (OSError, disguise) as error:
        cause = getattr(error, "strerror", None) or error
        raise HixdrError(f"{path}: cannot be written ({cause}). Check the folder and its free space.") from error


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """Errors of the block pass unchanged, as they may be about an input. Wrap its writes in `writing`."""
    with ExitStack() as stack:
        with writing(path):
            file = stack.enter_context(_opened(path))
        try:
            yield file
        except BaseException:
            # After a failed write, closing fails too, and needs the same wording.
            with writing(path):
                stack.__exit__(*sys.exc_info())
            raise
        with writing(path):
            stack.close()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A draft that becomes the folder when the block succeeds. What is there already is never replaced."""
    with writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise HixdrError(f"{path}: exists already. Name a new or empty folder.")
        drafts = tempfile.TemporaryDirectory(prefix=".hixdr-", dir=path.resolve().parent)
    with drafts as place:
        yield Path(place, "draft")
        with writing(path):
            Path(place, "draft").replace(path.resolve())


def check_places(paths: Sequence[Path]) -> None:
    """Refuse before the work what could not be written after it."""
    targets = [Path(os.path.realpath(path)) for path in paths if not is_stream(path)]
    for target in targets:
        if targets.count(target) > 1:
            raise HixdrError(f"{target}: is named for two outputs. Give each a file of its own.")
        with writing(target), tempfile.TemporaryFile(dir=target.parent):
            pass


def spare_inputs(inputs: Iterable[str], outputs: Sequence[Path]) -> None:
    for name in inputs:
        if any(output.is_file() and Path(name).is_file() and output.samefile(name) for output in outputs):
            raise HixdrError(f"{name}: is being read, and would be overwritten. Name another file for the output.")


def write_private(path: Path, text: str) -> None:
    with writing(path), _opened(path) as file:
        file.write(text.encode())


def is_stream(path: Path) -> bool:
    """Whether the path is something to write into, rather than a file to replace."""
    return path.exists() and (not path.is_file() or _standard_descriptor(path) is not None)


def _standard_descriptor(path: Path) -> int | None:
    return next((number for number in (1, 2) if os.path.samestat(path.stat(), os.fstat(number))), None)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    if is_stream(path):
        # Opening /dev/stdout afresh would overwrite what was already printed to a redirected file.
        descriptor = _standard_descriptor(path)
        sys.stdout.flush()
        with os.fdopen(os.dup(descriptor), "wb") if descriptor else path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    descriptor, draft = tempfile.mkstemp(prefix=".hixdr-", dir=target.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
