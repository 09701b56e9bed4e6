"""How `run` keeps its state and reports its health."""

from typing import Annotated

from pydantic import Field

from hixdr.config.values import Seconds
from hixdr.yaml_file import Strict

_DAY = 86_400


class ServiceSettings(Strict):
    # On loopback. 0 switches it off.
    health_port: Annotated[int, Field(ge=0, le=65_535)] = 9464
    grace: Annotated[Seconds, Field(ge=1)] = 300
    silent_after: Annotated[Seconds, Field(ge=1)] = 900
    retention: Annotated[Seconds, Field(ge=1)] = 90 * _DAY
    journal_mb: Annotated[int, Field(ge=16)] = 2048
