"""A folder of ONNX models, with a manifest that holds the format's version and each file's checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hixdr.errors import HixdrError
from hixdr.models.network import Network

FORMAT = 1
SHIPPED = Path(__file__).parent
_MANIFEST = "manifest.json"


def save_model(folder: Path, name: str, content: bytes, training: Mapping[str, object]) -> None:
    """Add or replace one model, which is ONNX unless its name has another ending. `training` is for people only."""
    folder.mkdir(parents=True, exist_ok=True)
    models = _listed(folder) if (folder / _MANIFEST).exists() else {}
    models[name] = {"sha256": hashlib.sha256(content).hexdigest(), "training": training}
    _path(folder, name).write_bytes(content)
    (folder / _MANIFEST).write_text(json.dumps({"format": FORMAT, "models": models}, indent=1) + "\n")


def copy_bundle(source: Path, target: Path) -> None:
    for name, entry in _listed(source).items():
        save_model(target, name, load_file(source, name), entry.get("training", {}))


def checksums(folder: Path) -> dict[str, str]:
    return {name: entry["sha256"] for name, entry in _listed(folder).items()}


def load_file(folder: Path, name: str) -> bytes:
    """Refuse one that is damaged."""
    path, models = _path(folder, name), _listed(folder)
    if name not in models:
        raise HixdrError(f'{folder / _MANIFEST}: lists no model "{name}". {_advice(folder)}')
    content = _read(path)
    if hashlib.sha256(content).hexdigest() != models[name]["sha256"]:
        raise HixdrError(f"{path}: does not match its checksum. {_advice(folder)}")
    return content


def load_model(folder: Path, name: str, **expected: object) -> Network:
    """Refuse a model whose facts differ from the `expected` ones."""
    path, content = _path(folder, name), load_file(folder, name)
    try:
        network = Network(content)
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise HixdrError(f"{path}: is no model that this ONNX Runtime can run: {error}") from error
    for fact, value in expected.items():
        if network.facts.get(fact) != value:
            raise HixdrError(f'{path}: was trained with other "{fact}" than this hixdr uses. Train it again.')
    return network


def _path(folder: Path, name: str) -> Path:
    if Path(name).name != name:
        raise HixdrError(f'{folder / _MANIFEST}: lists "{name}", which lies outside its folder.')
    return folder / (name if "." in name else f"{name}.onnx")


def _listed(folder: Path) -> dict[str, dict[str, Any]]:
    try:
        manifest = json.loads(_read(folder / _MANIFEST))
        if (found := manifest["format"]) != FORMAT:
            raise HixdrError(f"{folder}: the models have format {found}, and this hixdr reads format {FORMAT}.")
        return {name: {**entry, "sha256": entry["sha256"]} for name, entry in manifest["models"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise HixdrError(f"{folder / _MANIFEST}: is not a manifest of models. {_advice(folder)}") from error


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise HixdrError(f"{path}: {error.strerror}. {_advice(path.parent)}") from error


def _advice(folder: Path) -> str:
    return "Install hixdr again." if folder == SHIPPED else "Give a folder that `hixdr train` made."
