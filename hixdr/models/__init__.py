"""The shipped ONNX models and their manifest."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from hixdr.errors import HixdrError

FORMAT = 1
SHIPPED = Path(__file__).parent
AUTOENCODER_FILE = "autoencoder.onnx"
_MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    numbers: list[str]
    categories: dict[str, int]
    # For each family of events, the reconstruction error above which an event is anomalous.
    thresholds: dict[str, float]
    # How it was trained and what was measured. For people only.
    training: dict[str, object]


def save_bundle(folder: Path, manifest: Manifest, autoencoder: bytes) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / AUTOENCODER_FILE).write_bytes(autoencoder)
    document = {"format": FORMAT, "sha256": {AUTOENCODER_FILE: hashlib.sha256(autoencoder).hexdigest()}}
    (folder / _MANIFEST_FILE).write_text(json.dumps(document | asdict(manifest), indent=1) + "\n")


def load_bundle(folder: Path = SHIPPED) -> tuple[Manifest, bytes]:
    document = json.loads((folder / _MANIFEST_FILE).read_bytes())
    if (found := document.pop("format")) != FORMAT:
        raise HixdrError(f"{folder}: the models have format {found}, and this hixdr reads format {FORMAT}.")
    autoencoder = (folder / AUTOENCODER_FILE).read_bytes()
    if hashlib.sha256(autoencoder).hexdigest() != document.pop("sha256")[AUTOENCODER_FILE]:
        raise HixdrError(f"{folder / AUTOENCODER_FILE}: does not match its checksum. Install hixdr again.")
    return Manifest(**document), autoencoder
