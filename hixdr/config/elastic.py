"""How to reach Elasticsearch, OpenSearch or the Wazuh indexer, to write to it or to read from it."""

import ipaddress
import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from hixdr.config.values import OneOrMore, Place, Seconds, Secret
from hixdr.yaml_file import Strict


def parse_url(text: str) -> str:
    """The error does not repeat the text, which may hold a secret."""
    try:
        parts = urlsplit(text := text.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s\\]", text):
        raise ValueError("this is not a web address. Write it as https://host.example:9200")
    return text


def is_private(url: str) -> bool:
    """Whether nobody on the network can read what is sent there."""
    parts = urlsplit(url)
    try:
        return (
            parts.scheme == "https"
            or parts.hostname == "localhost"
            or ipaddress.ip_address(parts.hostname or "").is_loopback
        )
    except ValueError:
        return False


def _server(text: str) -> str:
    url = parse_url(text)
    if re.search("[@?#]", url):
        raise ValueError("give the server's address alone. A login or a token does not belong in this file")
    return url.rstrip("/")


def _label(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", text):
        raise ValueError(f'"{text}" must be up to 64 small letters, digits, dots, dashes and underscores')
    return text


def _pattern(text: str) -> str:
    if not re.fullmatch(r"(?!\.+$)[\w.*][\w.*+-]{0,254}", text, re.ASCII):
        raise ValueError(f'"{text}" is not the name of an index. Write it as wazuh-alerts-*, and several as a list')
    return text


Server = Annotated[str, AfterValidator(_server)]
Label = Annotated[str, AfterValidator(_label)]


class Cluster(Strict):
    url: Server
    user: str | None = None
    password: Secret | None = None
    # Elasticsearch's, in the encoded form.
    api_key: Secret | None = None
    # The authority that signed the server's certificate, unless it is a public one.
    ca_file: Place | None = None

    @model_validator(mode="after")
    def _has_one_safe_login(self) -> Self:
        if (self.user is None) != (self.password is None):
            raise ValueError("user and password go together")
        if self.password and self.api_key:
            raise ValueError("give either a password or an api_key")
        if (self.password or self.api_key) and not is_private(self.url):
            raise ValueError("the login would cross the network unencrypted. Use https://")
        return self


class ElasticOutput(Cluster):
    # The last part of the indices' names.
    namespace: Label = "default"
    # Tells this instance's documents from those of others. By default, the machine's name when it first wrote.
    observer: Label | None = None
    install_template: bool = True


class IndexSource(Cluster):
    index: Annotated[OneOrMore[Annotated[str, AfterValidator(_pattern)]], Field(min_length=1)] = ("wazuh-alerts-*",)
    # How far back the first start reads.
    history: Seconds = 86_400
    interval: Annotated[Seconds, Field(ge=0.1)] = 5
    # How long a document can take to become searchable: longer than the index's `refresh_interval`.
    settle: Annotated[Seconds, Field(ge=1)] = 60
