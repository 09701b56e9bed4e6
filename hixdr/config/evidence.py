"""How the evidence chain is signed."""

from hixdr.yaml_file import Strict


class EvidenceSettings(Strict):
    pass
