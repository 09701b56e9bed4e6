"""Where the console listens."""

from hixdr.yaml_file import Strict


class ConsoleSettings(Strict):
    pass
