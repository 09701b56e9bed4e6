"""Whether each source can be read, holds what hixdr understands, and keeps this machine's time.

Nothing is taken from a queue, so this is safe beside a running service.
"""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import polars as pl

from hixdr.config import Settings
from hixdr.config.elastic import IndexSource
from hixdr.elastic import Connection
from hixdr.errors import HixdrError
from hixdr.inputs import compression, files
from hixdr.inputs.live.sources import open_sources
from hixdr.inputs.reading import Reading
from hixdr.install.results import Results, attempt, failed, ok, warning
from hixdr.outputs.overview import totals
from hixdr.outputs.words import counted, duration, listed
from hixdr.store.database import DATABASE

_SAMPLED_FILES, _SAMPLE_BYTES = 12, 256 << 10
_AHEAD, _JUST_NOW, _CONNECT = 300, 300, 5  # seconds
_MOST_MALFORMED = 0.05
# Each pair holds the same records.
_TWINS = (("hixdr-eve.json", "eve.json"), ("hixdr-wazuh", "alerts.json"), ("archives.json", "alerts.json"))


def check_sources(settings: Settings) -> Results:
    wanted = settings.sources
    names: set[str] = set()
    for path in wanted.files:
        yield from attempt(partial(_path, path, settings, names))
    for twins in _TWINS:
        if names.issuperset(twins):
            yield warning(f"{' and '.join(twins)} hold the same records. Have hixdr read only one of them.")
    yield from attempt(partial(_links, settings))
    for index in wanted.indices:
        yield from attempt(partial(_index, index))


def _path(path: Path, settings: Settings, names: set[str]) -> Results:
    try:
        path.stat()
    except FileNotFoundError:
        yield failed(f"{path} does not exist. Check the path, and that its tool was restarted after `hixdr install`.")
        return
    except PermissionError:
        yield failed(f"{path} cannot be reached. {_how_to_read(path)}")
        return
    found = [file.path for file in files.find([str(path)]) if file.path and not _is_state(file.path)]
    names |= {path.name, *(each.name for each in found)}
    own = (output.file for output in (settings.outputs.wazuh, settings.outputs.zeek) if output)
    for output in (each for each in own if each.resolve().is_relative_to(path.resolve())):
        yield warning(f"{path} holds hixdr's own {output}, whose lines count as malformed. Move one of the two.")
    if closed := [each for each in found if each.exists() and not os.access(each, os.R_OK)]:
        yield failed(f"{listed([str(each) for each in closed], 1)} cannot be read. {_how_to_read(closed[0])}")
    filled = [each for each in found if each not in closed and each.is_file() and each.stat().st_size]
    if filled:
        yield from _content(path, sorted(filled, key=os.path.getmtime)[-_SAMPLED_FILES:], settings.response.max_age)
    elif not closed:
        yield warning(f"{path} is empty so far. Check that its tool runs, and was restarted after `hixdr install`.")


def _is_state(file: Path) -> bool:
    return any((folder / DATABASE).exists() for folder in file.parents)


def _how_to_read(path: Path) -> str:
    closed = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    try:
        group = closed.group()
    except KeyError:
        group = str(closed.stat().st_gid)
    if group == "root" or not closed.stat().st_mode & 0o040:
        return f"Give {closed} a group that may read it, and put hixdr's account into that group."
    return f"Put hixdr's account into the group of {closed}, and restart hixdr: usermod -aG {group} ACCOUNT"


def _content(path: Path, newest: Sequence[Path], max_age: float) -> Results:
    frames: list[pl.DataFrame] = []
    with TemporaryDirectory(prefix="hixdr-") as folder:
        for number, log in enumerate(newest):
            Path(folder, str(number)).write_bytes(_sample(log))
        with Reading([folder]) as reading:
            try:
                reading.load(lambda _: None, frames.append)
            except HixdrError:
                frames.clear()
    counts = totals(reading.logs)
    if not frames:
        verdict = warning if counts["ignored"] else failed
        yield verdict(f"{path}: its newest lines are of no use to hixdr. `hixdr scan {path}` says why.")
        return
    events = pl.concat(frames)
    datasets = events["event.dataset"].cast(pl.String).unique().sort().to_list()
    yield ok(f"{path} can be read. Its newest lines hold {listed(datasets, 8)}.")
    if counts["malformed"] > _MOST_MALFORMED * counts["read"]:
        share = f"{counts['malformed']:,} of its {counted(counts['read'], 'newest line')}"
        yield warning(f"{path}: {share} are malformed. `hixdr scan {path}` names them.")
    # Not the very latest, since one record's time may be damaged.
    ends = events["event.end"].sort()
    yield from _clock(
        path, ends[min(len(ends) * 99 // 100, max(len(ends) - 2, 0))], newest[-1].stat().st_mtime, max_age
    )


def _clock(path: Path, latest: datetime, written: float, max_age: float) -> Results:
    now = datetime.now(UTC)
    fix = "Keep both clocks with NTP, and check the sensor's time zone."
    if (latest - now).total_seconds() > _AHEAD:
        yield failed(f"{path}: its records are {duration(now, latest)} ahead of this machine's clock. {fix}")
    elif (now - latest).total_seconds() <= max_age:
        yield ok(f"{path}: its records keep this machine's time.")
    elif time.time() - written < _JUST_NOW:
        yield warning(
            f"{path}: was written just now, with records that are {duration(latest, now)} old. hixdr responds to none "
            f"that old. {fix}"
        )
    else:
        yield warning(f"{path}: its newest records are {duration(latest, now)} old. Check that its tool runs.")


def _sample(path: Path) -> bytes:
    """The last whole lines, under the header if Zeek wrote one. Of an archive, the first ones."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES)
        if compression.is_compressed(head):
            file.seek(0)
            head = next(compression.content(file, _SAMPLE_BYTES, lambda _: None), b"")
        elif len(head) == _SAMPLE_BYTES:
            header = takewhile(lambda line: line.startswith(b"#"), head.splitlines(keepends=True))
            file.seek(-_SAMPLE_BYTES, os.SEEK_END)
            head = b"".join(header) + file.read(_SAMPLE_BYTES).partition(b"\n")[2]
    return head[: head.rfind(b"\n") + 1] or head


def _links(settings: Settings) -> Results:
    wanted = settings.sources
    # Making a source checks its client, its secrets and its group. Only polling it would connect.
    others = wanted.model_copy(update={"files": (), "indices": ()})
    for source in open_sources(settings.model_copy(update={"sources": others}), Path(os.devnull), lambda _: {}):
        source.close()
    for each in wanted.sockets:
        if os.access(each.path.parent, os.W_OK | os.X_OK):
            yield ok(f"hixdr can make the socket {each.path}.")
        else:
            yield failed(f"hixdr cannot make the socket {each.path}. Make its folder, for hixdr's account to write in.")
    for name, address in _servers(settings):
        try:
            if isinstance(address, str):
                with socket.socket(socket.AF_UNIX) as connection:
                    connection.connect(address)
            else:
                socket.create_connection(address, _CONNECT).close()
        except OSError as error:
            yield failed(f"{name} cannot be reached ({error.strerror or error}). Check the address, and that it runs.")
        else:
            yield ok(f"{name} takes connections. The login is tried only by the service.")


def _servers(settings: Settings) -> Iterator[tuple[str, str | tuple[str, int]]]:
    wanted = settings.sources
    urls = [
        *((server.url, 6379) for server in wanted.redis),
        *((f"kafka://{broker}", 9092) for cluster in wanted.kafka for broker in cluster.brokers),
        *((zeek.url, 443 if zeek.url.startswith("wss:") else 80) for zeek in wanted.zeek),
    ]
    for url, usual_port in urls:
        parts = urlsplit(url)
        yield url, (parts.hostname, parts.port or usual_port) if parts.hostname else parts.path


def _index(index: IndexSource) -> Results:
    names = ",".join(index.index)
    with closing(Connection(index)) as connection:
        count = connection.ask("GET", f"/{names}/_count").get("count", 0)
    if count:
        yield ok(f"{index.url} has {counted(count, 'document')} in {names}.")
    else:
        yield warning(f"{index.url} has no documents in {names}. Check the name, and the login's right to read it.")
