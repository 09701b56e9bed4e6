"""Read a Redis stream, list or channel.

A stream's ids are positions. A list has none, so batches are moved from it, in one step, to a stream of hixdr's own,
and deleted there once they are committed. A channel keeps nothing.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
import redis

from hixdr.config.sources import RedisSource
from hixdr.inputs.live.queued import PATIENCE, Inbox, Link, as_lines

_TIMEOUT = 10
_BEGINNING = "0-0"
# A script that fails is not undone, so the list is cut last. A full Redis refuses XADD unless the script has already
# written, hence the first line, which changes nothing.
_MOVE_BATCH = """
redis.call('LTRIM', KEYS[1], 0, -1)
local from_left = ARGV[1] == 'rpush'
local records = redis.call('LRANGE', KEYS[1], from_left and 0 or -1000, from_left and 999 or -1)
local fields, count, length = {}, 0, 0
while count < #records and length < 4000000 do
    local record = records[from_left and count + 1 or #records - count]
    count, length = count + 1, length + #record
    fields[2 * count - 1], fields[2 * count] = 'eve', record
end
if count > 0 then
    redis.call('XADD', KEYS[2], '*', unpack(fields))
    redis.call('LTRIM', KEYS[1], from_left and count or 0, from_left and -1 or -1 - count)
end
"""


def redis_links(settings: RedisSource) -> list[Link]:
    kinds: dict[str, Callable[[RedisSource, str], Link]] = {
        "channel": _Channel,
        "publish": _Channel,
        "stream": _Stream,
        "xadd": _Stream,
    }
    return [kinds.get(settings.mode, _List)(settings, key) for key in settings.key]


class _Server:
    advice = "Check that Redis runs there, the login, and that `mode` is the one that the sensor writes with."

    def __init__(self, settings: RedisSource, key: str) -> None:
        self.name = f"{settings.url.rstrip('/')} {key}"
        self._settings, self._key = settings, key
        self._password = settings.password.reveal() if settings.password else None

    def _connect(self) -> Any:
        url, ca_file = self._settings.url, self._settings.ca_file
        tls = {"ssl_cert_reqs": "required", "ssl_check_hostname": True, "ssl_ca_certs": ca_file and str(ca_file)}
        return redis.Redis.from_url(
            url,
            username=self._settings.user,
            password=self._password,
            protocol=2,
            socket_timeout=_TIMEOUT,
            socket_connect_timeout=_TIMEOUT,
            **(tls if url.startswith("rediss:") else {}),
        )


class _Channel(_Server):
    def receive(self, inbox: Inbox) -> None:
        with self._connect() as server, server.pubsub() as channel:
            channel.subscribe(self._key)
            channel.connection.health_check_interval = _TIMEOUT  # notices a connection that died in silence
            while not inbox.closing.is_set():
                message = channel.get_message(timeout=PATIENCE)
                if message and message["type"] == "subscribe":
                    inbox.connected()
                elif message and message["type"] == "message":
                    inbox.put_or_drop(self.name, as_lines([message["data"]]))


class _Acknowledged(_Server):
    def receive(self, inbox: Inbox) -> None:
        with self._connect() as server:
            position = self._begin(server, inbox.queued.get(self.name))
            acknowledged = None
            while True:
                closing = inbox.closing.is_set()
                if (committed := inbox.committed.get(self.name)) != acknowledged:
                    self._acknowledge(server, committed)
                    acknowledged = committed
                if closing:
                    return
                if inbox.has_room():
                    position, messages = self._fetch(server, after := position, inbox)
                    inbox.connected()
                    if position != after:
                        inbox.put(self.name, as_lines(messages), position)

    def _begin(self, server: Any, position: str | None) -> str:
        raise NotImplementedError

    def _fetch(self, server: Any, position: str, inbox: Inbox) -> tuple[str, list[bytes]]:
        raise NotImplementedError

    def _acknowledge(self, server: Any, position: Any) -> None:
        raise NotImplementedError


class _Stream(_Acknowledged):
    """A group would deal one sensor's entries out to several readers, so it only records how far this one has come."""

    def __init__(self, settings: RedisSource, key: str) -> None:
        super().__init__(settings, key)
        self._where = {name.encode(): set(map(str.encode, values)) for name, values in settings.where.items()}
        self._group = settings.group or "-".join(["hixdr", *sorted(sum(settings.where.values(), ()))])

    def _begin(self, server: Any, position: str | None) -> str:
        try:
            server.xgroup_create(self._key, self._group, _BEGINNING, mkstream=True)
        except redis.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        groups = {group["name"].decode(): group["last-delivered-id"] for group in server.xinfo_groups(self._key)}
        return position or str(groups[self._group].decode())

    def _fetch(self, server: Any, position: str, inbox: Inbox) -> tuple[str, list[bytes]]:
        for _, entries in server.xread({self._key: position}, count=1000, block=int(1000 * PATIENCE)):
            mine = [fields for _, fields in entries if all(fields.get(n) in one for n, one in self._where.items())]
            return entries[-1][0].decode(), list(map(self._record, mine))
        return position, []

    def _record(self, fields: dict[bytes, bytes]) -> bytes:
        if record := fields.get(self._settings.field.encode()):
            return record
        # Given as it is, so that it is counted as a record that hixdr does not understand.
        return orjson.dumps(
            {name.decode(errors="replace"): text.decode(errors="replace") for name, text in fields.items()}
        )

    def _acknowledge(self, server: Any, position: Any) -> None:
        server.xgroup_setid(self._key, self._group, position)


class _List(_Acknowledged):
    def __init__(self, settings: RedisSource, key: str) -> None:
        super().__init__(settings, key)
        self._taken = f"{key}:hixdr"

    def _begin(self, server: Any, position: str | None) -> str:
        # An entry holds many records under one name, which the client would fold into one.
        server.set_response_callback("XRANGE", lambda entries, **_: entries)
        if position:
            # Ids then go on from here, even if Redis has lost its data and its clock was set back.
            with suppress(redis.ResponseError):
                server.xadd(self._taken, {"eve": ""}, position)
        return position or _BEGINNING

    def _fetch(self, server: Any, position: str, inbox: Inbox) -> tuple[str, list[bytes]]:
        for batch, fields in server.xrange(self._taken, f"({position}", count=1):
            return batch.decode(), fields[1::2]
        if server.llen(self._key):
            server.eval(_MOVE_BATCH, 2, self._key, self._taken, self._settings.mode)
        else:
            inbox.closing.wait(PATIENCE)
        return position, []

    def _acknowledge(self, server: Any, position: Any) -> None:
        time, number = position.split("-")
        server.xtrim(self._taken, minid=f"{time}-{int(number) + 1}", approximate=False)
