"""How the evidence chain is signed."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from hixdr.config.values import Seconds
from hixdr.yaml_file import Strict

_Never = BeforeValidator(lambda value: None if str(value).lower() == "never" else value)


class EvidenceSettings(Strict):
    # How long a live incident's newest version may wait for its entry.
    seal_after: Annotated[Seconds, Field(ge=1)] = 900
    rotate_after: Annotated[Annotated[Seconds, Field(ge=1)] | None, _Never] = None
