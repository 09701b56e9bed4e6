"""The files through which incidents reach Wazuh and Zeek."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from hixdr.config.values import Place, Seconds
from hixdr.yaml_file import Strict

WAZUH_INCIDENTS = Path("/var/log/hixdr/wazuh.json")
ZEEK_VERDICTS = Path("/var/lib/hixdr-zeek/verdicts.tsv")


class WazuhOutput(Strict):
    file: Place = WAZUH_INCIDENTS
    # At this size the file becomes FILE.1, in place of the one before.
    max_mb: Annotated[int, Field(ge=1)] = 64


class ZeekOutput(Strict):
    file: Place = ZEEK_VERDICTS
    # How long after an incident's last record its addresses stay flagged. They may pass to other machines.
    lifetime: Annotated[Seconds, Field(ge=1)] = 86_400
