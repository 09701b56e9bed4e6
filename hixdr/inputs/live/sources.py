"""Open every source that the settings name."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hixdr.config import Settings
from hixdr.config.sources import SourceSettings
from hixdr.errors import HixdrError, missing_extra
from hixdr.inputs.live.files import FileSource
from hixdr.inputs.live.queued import Link, QueuedSource
from hixdr.inputs.live.sockets import SocketLink
from hixdr.inputs.live.source import Positions, Source


def open_sources(settings: Settings, state: Path, positions: Callable[[str], Positions]) -> list[Source]:
    """`positions` gives what is stored under a source's name. Nothing in the `state` folder is read as a log."""
    wanted = settings.sources
    sources: list[Source] = [FileSource(wanted.files, state, positions(FileSource.name))] if wanted.files else []
    sources += [QueuedSource(link, positions(link.name)) for link in _links(wanted, state)]
    for name, count in Counter(source.name for source in sources).items():
        if count > 1:
            raise HixdrError(f'sources: "{name}" is given {count} times. Give it once.')
    return sources


def _links(wanted: SourceSettings, state: Path) -> list[Link]:
    links: list[Link] = [*map(SocketLink, wanted.sockets)]
    for server in wanted.redis:
        with _extra("redis"):
            from hixdr.inputs.live.redis import redis_links
        links += redis_links(server)
    for cluster in wanted.kafka:
        with _extra("kafka"):
            from hixdr.inputs.live.kafka import KafkaLink
        links += [KafkaLink(cluster, topic, state) for topic in cluster.topic]
    for zeek in wanted.zeek:
        with _extra("zeek"):
            from hixdr.inputs.live.zeek import ZeekLink
        links.append(ZeekLink(zeek))
    if wanted.indices:
        from hixdr.inputs.live.index import IndexLink

        links += map(IndexLink, wanted.indices)
    return links


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra(name, f"sources.{name}") from error
