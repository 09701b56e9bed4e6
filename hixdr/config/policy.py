"""Which policy proposes actions."""

from hixdr.yaml_file import Strict


class PolicySettings(Strict):
    pass
