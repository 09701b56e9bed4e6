"""Receive log records from a running Zeek over its WebSocket API.

Zeek publishes on the topic `hixdr.logs` the event

    Hixdr::log(path: string, record: string)

`path` is the log's name, such as "conn". `record` is one row as JSON text, as Zeek's JSON logs or its `to_json` write
it. It should be sent as `encode_base64(...)`, since Zeek does not escape every byte of a string; text that begins with
"{" is taken as it is. Records come in the order of their writing, so all of them are one log.
"""

import binascii
import logging
import socket
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import orjson
from websockets.sync.client import connect
from websockets.uri import parse_uri

from hixdr.adapters.lines import LONGEST_LINE
from hixdr.config.sources import ZeekSource
from hixdr.inputs import framing
from hixdr.inputs.live.queued import PATIENCE, Inbox, as_lines

TOPIC = "hixdr.logs"
EVENT = "Hixdr::log"

_ENDPOINT = "/v1/messages/json"
_TIMEOUT = 10
# Faults are reported as problems, and need no traceback beside them.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class ZeekLink:
    advice = "Check that Zeek runs, listens for WebSocket clients there, and has loaded hixdr's package."

    def __init__(self, settings: ZeekSource) -> None:
        self.name = f"zeek {settings.url}"
        self._url = settings.url if urlsplit(settings.url).path.strip("/") else settings.url.rstrip("/") + _ENDPOINT
        self._ca_file = settings.ca_file
        self._headers = {"X-Application-Name": "hixdr"}
        if settings.token:
            self._headers["Authorization"] = f"Bearer {settings.token.reveal()}"

    def receive(self, inbox: Inbox) -> None:
        address = parse_uri(self._url)
        # On a connection of our own, the client follows neither a proxy variable nor a redirect.
        with (
            socket.create_connection((address.host, address.port), _TIMEOUT) as connection,
            connect(
                self._url,
                sock=connection,
                ssl=ssl.create_default_context(cafile=self._ca_file) if address.secure else None,
                additional_headers=self._headers,
                logger=_SILENT,
                compression=None,
                max_size=2 * LONGEST_LINE,
                open_timeout=_TIMEOUT,
                close_timeout=1,
            ) as zeek,
        ):
            zeek.send(orjson.dumps([TOPIC]).decode())
            if orjson.loads(zeek.recv(_TIMEOUT)).get("type") != "ack":
                raise OSError("the subscription was refused")
            inbox.connected()
            while not inbox.closing.is_set():
                try:
                    # Undecoded, so that a stray byte costs one record and not the connection.
                    frame = zeek.recv(PATIENCE, decode=False)
                except TimeoutError:
                    continue
                if line := _line(frame):
                    inbox.put_or_drop(self.name, as_lines([line]))


def _line(frame: bytes) -> bytes | None:
    """What cannot be understood is passed on, to be counted as malformed."""
    text = frame
    try:
        message = orjson.loads(framing.as_utf8(frame))
        if message["type"] != "data-message":
            return None
        name, arguments = (part["data"] for part in message["data"][2]["data"][:2])
        if name != EVENT:
            return None
        path, record = (argument["data"] for argument in arguments)
        text = record.encode() if record.startswith("{") else binascii.a2b_base64(record)
        return orjson.dumps({"_path": str(path), **dict(_flat(orjson.loads(framing.as_utf8(text))))})
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text.translate(None, b"\r\n")


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """`to_json` nests records and spells a port as an object. The logs do neither."""
    for name, value in record.items():
        if not isinstance(value, dict):
            yield prefix + name, value
        elif value.keys() == {"port", "proto"}:
            yield prefix + name, value["port"]
        else:
            yield from _flat(value, f"{prefix}{name}.")
