"""A connection to Elasticsearch, OpenSearch or the Wazuh indexer.

Each product's official client refuses the other product. The few calls that hixdr needs are the same on all of them in
plain HTTP, so nothing depends on which one answers.
"""

import base64
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import orjson

from hixdr.config.elastic import Cluster
from hixdr.errors import HixdrError
from hixdr.remote import Remote

# Of every index that hixdr writes.
OWN_PREFIX = "hixdr-"

_ADVICE = {
    401: "Check the user and password, or the api_key.",
    403: "Give the login the privileges that docs/elastic.md lists, or lift the block on the index.",
    429: "It is overloaded, or its disk is full.",
}
_LONGEST_REASON = 400


class Connection:
    def __init__(self, settings: Cluster) -> None:
        self._settings = settings
        self._remote = Remote(settings.url, settings.ca_file)

    def ask(self, method: str, path: str, document: object = None, *, none_if: Collection[int] = ()) -> Any:
        """The answer's JSON, or None for a status in `none_if`."""
        return self._ask(method, path, "json", None if document is None else orjson.dumps(document), none_if)

    def ask_lines(self, path: str, documents: Iterable[object], *, none_if: Collection[int] = ()) -> Any:
        body = b"".join(orjson.dumps(document) + b"\n" for document in documents)
        return self._ask("POST", path, "x-ndjson", body, none_if)

    def refusal(self, status: int, error: object) -> HixdrError:
        return HixdrError(f"{self._settings.url} answered {status}: {reason(error)}. {_ADVICE.get(status, '')}".strip())

    def close(self) -> None:
        self._remote.close()

    def _ask(self, method: str, path: str, kind: str, body: bytes | None, none_if: Collection[int]) -> Any:
        headers = {"Accept": "application/json", "Content-Type": f"application/{kind}", **self._login()}
        answer = self._remote.ask(method, self._settings.url + path, headers, body)
        if answer.status in none_if:
            return None
        try:
            # orjson would refuse a whole page for half a surrogate pair in one document.
            document = json.loads(answer.body.decode(errors="replace"))
        except (ValueError, RecursionError):
            document = None
        if answer.status >= 400:
            raise self.refusal(answer.status, document.get("error") if isinstance(document, dict) else None)
        if not isinstance(document, dict):
            raise HixdrError(
                f"{self._settings.url} does not answer like Elasticsearch or OpenSearch."
                " Give the indexer's address (often port 9200), not the dashboard's."
            )
        return document

    def _login(self) -> dict[str, str]:
        # Read each time, so that a changed secret needs no restart.
        if self._settings.api_key:
            if not re.fullmatch(r"[\w+/=-]+", key := self._settings.api_key.reveal(), re.ASCII):
                raise HixdrError(f'{self._settings.url}: the api_key must be the "encoded" value alone.')
            return {"Authorization": f"ApiKey {key}"}
        if self._settings.password:
            pair = f"{self._settings.user}:{self._settings.password.reveal()}"
            return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
        return {}


def reason(error: object) -> str:
    """A server's error object as one short line."""
    if isinstance(error, dict):
        error = error.get("reason") or error.get("type")
    text = str(error or "no reason given")[:_LONGEST_REASON].rstrip(".")
    return "".join(character if character.isprintable() else " " for character in text)
