"""How drift is watched and models are updated."""

from hixdr.yaml_file import Strict


class LearningSettings(Strict):
    pass
