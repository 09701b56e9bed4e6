"""The settings file. Flags override it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from hixdr import yaml_file
from hixdr.config.console import ConsoleSettings
from hixdr.config.evidence import EvidenceSettings
from hixdr.config.learning import LearningSettings
from hixdr.config.outputs import OutputSettings
from hixdr.config.policy import PolicySettings
from hixdr.config.response import ResponseSettings
from hixdr.config.service import ServiceSettings
from hixdr.config.site import Allowance, Machine
from hixdr.config.sources import SourceSettings
from hixdr.config.values import Lower, Network, OneOrMore, Place, Severity
from hixdr.yaml_file import Strict


class Settings(Strict):
    home_nets: OneOrMore[Network] = ()
    allow: tuple[Allowance, ...] = ()
    inventory: tuple[Machine, ...] = ()
    soft_rules: OneOrMore[Place] = ()
    min_severity: Severity = "medium"
    daily_budget: Annotated[int, Field(ge=1)] = 5
    rules: OneOrMore[Place] = ()
    models: Place | None = None
    device: Annotated[Literal["cpu", "cuda"], Lower] = "cpu"
    max_state_rows: Annotated[int, Field(ge=100)] = 1_000_000

    service: ServiceSettings = Field(default_factory=ServiceSettings)
    sources: SourceSettings = Field(default_factory=SourceSettings)
    outputs: OutputSettings = Field(default_factory=OutputSettings)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    response: ResponseSettings = Field(default_factory=ResponseSettings)
    learning: LearningSettings = Field(default_factory=LearningSettings)
    evidence: EvidenceSettings = Field(default_factory=EvidenceSettings)
    console: ConsoleSettings = Field(default_factory=ConsoleSettings)


def load_settings(path: Path) -> Settings:
    return yaml_file.load(path, Settings)
