"""Receive Suricata's EVE output on a Unix socket.

hixdr binds and Suricata connects. When the queue is full nothing is read: on live traffic Suricata then discards
records and never waits, and on a capture file it waits and loses none.
"""

import grp
import os
import selectors
import socket
from contextlib import ExitStack, suppress
from typing import cast

from hixdr.config.sources import SocketSource
from hixdr.errors import HixdrError
from hixdr.inputs import framing
from hixdr.inputs.live.queued import PATIENCE, Inbox, as_lines

_MODE = 0o660
_LONGEST_PATH = 107
_MOST_WRITERS = 16
# Linux sends no larger datagram.
_LARGEST_READ = 5 << 20


class SocketLink:
    advice = "Check that its folder exists, and that hixdr's user may write there and is in the socket's group."

    def __init__(self, settings: SocketSource) -> None:
        self._path = settings.path.absolute()
        self._type = socket.SOCK_STREAM if settings.type == "unix_stream" else socket.SOCK_DGRAM
        self.name = f"socket {self._path}"
        if len(os.fsencode(self._path)) > _LONGEST_PATH:
            raise HixdrError(f"{self._path}: a socket's path can have {_LONGEST_PATH} bytes. Choose a shorter one.")
        try:
            self._group = grp.getgrnam(settings.group).gr_gid if settings.group else -1
        except KeyError:
            raise HixdrError(f'{self._path}: there is no group "{settings.group}". Name Suricata\'s.') from None
        self._buffer = memoryview(bytearray(_LARGEST_READ))

    def receive(self, inbox: Inbox) -> None:
        with ExitStack() as stack:
            server = stack.enter_context(socket.socket(socket.AF_UNIX, self._type))
            self._bind(server, stack)
            selector = stack.enter_context(selectors.DefaultSelector())
            selector.register(server, selectors.EVENT_READ)
            try:
                inbox.connected()
                while not inbox.closing.is_set():
                    if inbox.has_room():
                        self._serve(selector, inbox)
                    else:
                        inbox.report_loss("hixdr fell behind, and a Suricata on live traffic then discards records")
            finally:
                for key in selector.get_map().values():
                    cast(socket.socket, key.fileobj).close()

    def _serve(self, selector: selectors.BaseSelector, inbox: Inbox) -> None:
        for key, _ in selector.select(PATIENCE):
            ready, text = cast(socket.socket, key.fileobj), b""
            if key.data:
                text = self._from_stream(ready, key.data, selector)
            elif self._type == socket.SOCK_DGRAM:
                text = self._datagrams(ready)
            elif len(selector.get_map()) <= _MOST_WRITERS:
                selector.register(ready.accept()[0], selectors.EVENT_READ, framing.LineCutter())
            else:
                ready.accept()[0].close()
                inbox.report_loss(f"more than {_MOST_WRITERS} programs connected, and the others were turned away")
            if text:
                inbox.put(self.name, text)

    def _bind(self, server: socket.socket, stack: ExitStack) -> None:
        if self._path.is_socket():
            with socket.socket(socket.AF_UNIX, self._type) as probe:
                probe.settimeout(1)
                try:
                    probe.connect(str(self._path))
                except ConnectionRefusedError:
                    self._path.unlink()
                else:
                    raise OSError("another program listens there")
        elif os.path.lexists(self._path):
            raise OSError("a file that is no socket is in the way")
        os.fchmod(server.fileno(), _MODE)  # so that it is never open to others, whatever the umask
        server.bind(str(self._path))
        stack.callback(self._path.unlink, missing_ok=True)
        os.chown(self._path, -1, self._group)
        self._path.chmod(_MODE)
        server.setblocking(False)
        if self._type == socket.SOCK_STREAM:
            server.listen()

    def _from_stream(
        self, writer: socket.socket, cutter: framing.LineCutter, selector: selectors.BaseSelector
    ) -> bytes:
        with suppress(ConnectionError):
            if length := writer.recv_into(self._buffer):
                piece = framing.without_nuls(bytes(self._buffer[:length]))
                return framing.as_utf8(b"".join(cutter.feed(piece)))
        selector.unregister(writer)
        writer.close()
        rest = cutter.rest()
        return rest and framing.as_utf8(rest + b"\n")

    def _datagrams(self, server: socket.socket) -> bytes:
        messages, length = [], 0
        with suppress(BlockingIOError):
            while length < _LARGEST_READ:
                messages.append(bytes(self._buffer[: server.recv_into(self._buffer)]))
                length += len(messages[-1]) + 100
        return as_lines(messages)
