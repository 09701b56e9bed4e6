"""Ask one server that the user has configured, and no other.

Certificates are verified, redirects are not followed, and proxies and logins in the environment are not used. An error
never holds the address, which may be a secret.
"""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import requests

from hixdr.errors import HixdrError

# Seconds to connect, and between two pieces of an answer.
_PATIENCE = (5, 30)
_LARGEST_ANSWER = 128 << 20


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Remote:
    def __init__(self, called: str, ca_file: Path | None = None, proxy: str | None = None) -> None:
        self._called = called
        self._ca_file = ca_file
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = str(ca_file) if ca_file else True
        self._session.proxies = {"all": proxy} if proxy else {}

    def ask(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
        try:
            with self._session.request(
                method, url, data=body, headers=headers, timeout=_PATIENCE, allow_redirects=False, stream=True
            ) as response:
                content = bytearray()
                for piece in response.iter_content(1 << 20):
                    content += piece
                    if len(content) > _LARGEST_ANSWER:
                        raise HixdrError(f"{self._called}: its answer is larger than {_LARGEST_ANSWER >> 20} MiB.")
        except (OSError, ValueError) as error:
            raise HixdrError(f"{self._called}: {self._fault(error)}.") from None
        if 300 <= response.status_code < 400:
            raise HixdrError(f"{self._called}: it redirects, and hixdr does not follow. Give the final address.")
        return Answer(response.status_code, response.headers, bytes(content))

    def close(self) -> None:
        self._session.close()

    def _fault(self, error: BaseException) -> str:
        cause = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        if self._ca_file and not self._ca_file.is_file():
            return f"the ca_file {self._ca_file} is missing"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"its certificate is not trusted ({cause.verify_message.rstrip('.')})."
                " Give its authority as ca_file, and call the server by a name in the certificate"
            )
        if isinstance(error, requests.exceptions.SSLError):
            reason = getattr(cause, "reason", None) or type(cause).__name__
            return f"TLS failed ({reason}). Check the ca_file, and that the port speaks https"
        if isinstance(cause, TimeoutError):
            return "no answer came in time. Check that it is running, and the firewall on the way"
        what = "its proxy" if isinstance(error, requests.exceptions.ProxyError) else "it"
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        return f"{what} cannot be reached ({reason}). Check the address, and that it is running"
