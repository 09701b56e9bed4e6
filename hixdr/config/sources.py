"""Where `run` reads."""

from hixdr.config.values import OneOrMore, Place
from hixdr.yaml_file import Strict


class SourceSettings(Strict):
    files: OneOrMore[Place] = ()
