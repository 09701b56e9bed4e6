"""Where `run` sends incidents."""

from hixdr.yaml_file import Strict


class OutputSettings(Strict):
    pass
