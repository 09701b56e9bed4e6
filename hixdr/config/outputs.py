"""Where `run` sends incidents."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from hixdr.config.elastic import ElasticOutput, Label, Server
from hixdr.config.plugins import WazuhOutput, ZeekOutput
from hixdr.config.values import Lower, Place, Secret, Severity
from hixdr.yaml_file import Strict


class Webhook(Strict):
    # Whoever has it can post.
    url: Secret
    # What was sent is stored under it.
    name: Label = "default"
    format: Annotated[Literal["text", "teams", "json"], Lower] = "text"
    # By default, the general one.
    min_severity: Severity | None = None
    allow_http: bool = False
    proxy: Server | None = None
    ca_file: Place | None = None


class OutputSettings(Strict):
    elastic: ElasticOutput | None = None
    webhooks: tuple[Webhook, ...] = ()
    wazuh: WazuhOutput | None = None
    zeek: ZeekOutput | None = None

    @model_validator(mode="after")
    def _names_webhooks_apart(self) -> Self:
        if len({webhook.name for webhook in self.webhooks}) < len(self.webhooks):
            raise ValueError("give each of the webhooks a name of its own")
        return self
