"""Tell people of each new incident, and of each rise in its severity."""

import json
import socket
from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from hixdr.config.elastic import is_private, parse_url
from hixdr.config.outputs import Webhook
from hixdr.errors import HixdrError
from hixdr.outputs import chat
from hixdr.outputs.ecs import Document, incident_document
from hixdr.outputs.live.sink import Change
from hixdr.remote import Remote
from hixdr.store.database import Store

# What a server, or a filter before it that finds an attack in the text, may say of one message and not of the next.
_UNWANTED = (400, 403, 406, 413, 422)


class WebhookSink:
    # A message cannot be taken back, so each is recorded before the next is sent.
    batch = 1

    def __init__(self, settings: Webhook) -> None:
        self.name = f"webhook:{settings.name}"
        self._settings = settings
        self._called = f'The webhook "{settings.name}"'
        self._remote = Remote(self._called, settings.ca_file, settings.proxy)

    def send(self, store: Store, changes: Sequence[Change]) -> None:
        for change in changes:
            if change.news:
                self._tell(change)

    def check(self) -> str:
        return f"its address names {urlsplit(self._url()).hostname}. Only a test message shows that it works"

    def send_test(self, change: Change) -> str:
        self._tell(change)
        return f'{urlsplit(self._url()).hostname} took it. Look for "{chat.title(change)}"'

    def close(self) -> None:
        self._remote.close()

    def _tell(self, change: Change) -> None:
        details = (
            {"incident": incident_document(change, socket.gethostname())} if self._settings.format == "json" else {}
        )
        status = self._post(chat.message(change), details)
        if status in _UNWANTED:
            status = self._post(chat.Message(f"{chat.title(change)}. This webhook refused its details."), {})
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500:
            raise HixdrError(f"{self._called} answered {status}. What is due will be sent when it recovers.")
        if status >= 400:
            raise HixdrError(f"{self._called} answered {status}. Check its address and its format.")

    def _post(self, message: chat.Message, details: dict[str, Document]) -> int:
        body = chat.as_card(message) if self._settings.format == "teams" else chat.as_text(message) | details
        headers = {"Content-Type": "application/json"}
        return self._remote.ask("POST", self._url(), headers, json.dumps(body).encode()).status

    def _url(self) -> str:
        try:
            url = parse_url(self._settings.url.reveal())
        except ValueError:
            raise HixdrError(f"{self._called}: its secret must be the whole address, from https:// on.") from None
        if not is_private(url) and not self._settings.allow_http:
            raise HixdrError(
                f"{self._called}: its address would cross the network unencrypted. Use https, or set allow_http."
            )
        return url
