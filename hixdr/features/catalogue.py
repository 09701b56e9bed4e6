"""The subjects and features of `catalogue.yaml`."""

from importlib.resources import files

import yaml

_CATALOGUE = yaml.load(files(__package__).joinpath("catalogue.yaml").read_bytes(), yaml.CSafeLoader)

SPANS: dict[str, list[str]] = {name: subject["spans"] for name, subject in _CATALOGUE["subjects"].items()}
CIRCUMSTANCES: dict[str, str] = _CATALOGUE["circumstances"]
MODELS: dict[str, str] = _CATALOGUE["models"]
DENIALS: dict[str, str] = _CATALOGUE["denials"]


def features_of(subject: str) -> dict[str, str]:
    """Each feature that a rule on this subject may use, with its wording."""
    return {**_CATALOGUE["subjects"][subject]["features"], **CIRCUMSTANCES}
