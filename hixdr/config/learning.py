"""How drift is watched and models are updated."""

from typing import Annotated, Literal

from pydantic import Field

from hixdr.config.values import Lower, Seconds
from hixdr.yaml_file import Strict

Automation = Annotated[Literal["automatic", "manual"], Lower]


class LearningSettings(Strict):
    drift_threshold: Annotated[float, Field(gt=0, le=1)] = 0.12
    # A candidate judges nothing until it is promoted, so training one is safe.
    update: Automation = "automatic"
    promote: Automation = "manual"
    # In the logs' time, before an automatic promotion.
    shadow_for: Annotated[Seconds, Field(ge=900)] = 7200
