"""Where `run` reads."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from hixdr.config.elastic import IndexSource, is_private
from hixdr.config.values import Lower, OneOrMore, Place, Secret
from hixdr.yaml_file import Strict

_UNENCRYPTED = "the login would cross the network unencrypted. "


def _url(schemes: tuple[str, ...], path: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        """The error does not repeat the text, which may hold a secret."""
        if re.search("[@?#]", text):
            raise ValueError("give the server's address alone. A login or a token does not belong in this file")
        try:
            parts = urlsplit(text := text.strip())
            is_socket = parts.scheme == "unix" and not parts.netloc and parts.path
            valid = is_socket or (parts.hostname and parts.port != 0 and re.fullmatch(path, parts.path))
        except ValueError:
            valid = False
        if not valid or parts.scheme not in schemes:
            raise ValueError(f"this is not a server's address. Write it as {example}")
        return text

    return AfterValidator(check)


def _broker(text: str) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?", text):
        raise ValueError("this is not a broker's address. Write it as kafka.example:9092, and several as a list")
    return text


def _topic(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,249}", text, re.ASCII):
        raise ValueError(f'"{text}" is not the name of a topic. Give several as a list')
    return text


Name = Annotated[str, Field(min_length=1)]


class SocketSource(Strict):
    path: Place
    # As Suricata's `filetype` has it.
    type: Annotated[Literal["unix_stream", "unix_dgram"], Lower] = "unix_stream"
    # Whose members may write to it. By default, hixdr's own.
    group: Name | None = None


class RedisSource(Strict):
    url: Annotated[str, _url(("redis", "rediss", "unix"), r"(/\d*)?", "redis://host:6379/0 or rediss://host")] = (
        "redis://127.0.0.1:6379"
    )
    # These two as Suricata's settings have them.
    mode: Annotated[Literal["list", "lpush", "rpush", "channel", "publish", "stream", "xadd"], Lower] = "list"
    key: Annotated[OneOrMore[Name], Field(min_length=1)] = ("suricata",)
    user: Name | None = None
    password: Secret | None = None
    ca_file: Place | None = None
    # For a stream: the field that holds the record, the entries that are this instance's, and its consumer group.
    field: Name = "eve"
    where: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    group: Name | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.user and not self.password:
            raise ValueError("a user needs a password")
        if self.password and self.url.startswith("redis:") and not is_private(self.url):
            raise ValueError(_UNENCRYPTED + "Use rediss://")
        if self.ca_file and not self.url.startswith("rediss:"):
            raise ValueError("ca_file needs a url that begins with rediss://")
        if self.mode not in ("stream", "xadd") and self.model_fields_set & {"field", "where", "group"}:
            raise ValueError("field, where and group need mode: stream")
        return self


class KafkaSource(Strict):
    brokers: Annotated[OneOrMore[Annotated[str, AfterValidator(_broker)]], Field(min_length=1)]
    topic: Annotated[OneOrMore[Annotated[str, AfterValidator(_topic)]], Field(min_length=1)]
    group: Name = "hixdr"
    # This instance's share. By default the group deals the partitions out.
    partitions: OneOrMore[Annotated[int, Field(ge=0)]] = ()
    tls: bool = False
    ca_file: Place | None = None
    cert_file: Place | None = None
    key_file: Place | None = None
    user: Name | None = None
    password: Secret | None = None
    mechanism: Annotated[Literal["plain", "scram-sha-256", "scram-sha-512"], Lower] = "scram-sha-512"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.user is None) != (self.password is None):
            raise ValueError("user and password go together")
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together")
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("certificates need tls: true")
        if not self.tls and self.password and not all(is_private(f"//{broker}") for broker in self.brokers):
            raise ValueError(_UNENCRYPTED + "Set tls: true")
        return self


class ZeekSource(Strict):
    url: Annotated[str, _url(("ws", "wss"), r"(/\S*)?", "ws://127.0.0.1:27759")] = "ws://127.0.0.1:27759"
    # For a proxy in front of Zeek, which has no login of its own.
    token: Secret | None = None
    ca_file: Place | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.token and self.url.startswith("ws:") and not is_private(self.url):
            raise ValueError(_UNENCRYPTED + "Use wss://")
        if self.ca_file and not self.url.startswith("wss:"):
            raise ValueError("ca_file needs a url that begins with wss://")
        return self


class SourceSettings(Strict):
    files: OneOrMore[Place] = ()
    sockets: tuple[SocketSource, ...] = ()
    redis: tuple[RedisSource, ...] = ()
    kafka: tuple[KafkaSource, ...] = ()
    zeek: tuple[ZeekSource, ...] = ()
    indices: tuple[IndexSource, ...] = ()
