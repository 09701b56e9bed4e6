"""What a rule's description means.

Texts in; embeddings, themes and ATT&CK techniques out. The shipped encoder is a table of word vectors distilled from
all-MiniLM-L6-v2, so it reads any description offline and without torch.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hixdr.errors import HixdrError, missing_extra
from hixdr.models.bundle import SHIPPED, load_model
from hixdr.models.network import Floats, in_equal_runs
from hixdr.models.pieces import Tokeniser

THEMES = ("malware", "exploit", "probing", "privilege", "foothold", "credential_theft", "failed_login", "housekeeping")

# Wazuh's own meaning of its levels up to 3.
ROUTINE = (pl.col("source") == "wazuh") & (pl.col("level") <= 3)

# Below this probability no technique is named.
_CONFIDENT = 0.8
# From this cosine on, two descriptions are variants of one rule.
_SIBLING = 0.9
_TEXTS_PER_RUN, _COMPARED_AT_ONCE = 16, 1024


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> Floats:
        """One row of length 1 for each text."""
        ...


class SmallEncoder:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder
        self.network = load_model(folder, "encoder")
        self.tokenise = Tokeniser(self.network.facts["vocabulary"].split())

    def embed(self, texts: Sequence[str]) -> Floats:
        return self.network.run_evenly("sentence", _TEXTS_PER_RUN, pieces=self.tokenise(texts))


class FullEncoder:
    """A sentence-transformers model, by name or folder."""

    def __init__(self, name: str) -> None:
        # Read when the library loads.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise missing_extra("train", f'The encoder "{name}"') from error
        try:
            self.model = SentenceTransformer(name, device="cpu", trust_remote_code=False)
        except Exception as error:  # The hub, the file system and each weight format have their own kinds.
            cause = str(error).strip().partition("\n")[0]
            raise HixdrError(f"{name}: cannot be loaded as a sentence-transformers model: {cause}") from error

    def embed(self, texts: Sequence[str]) -> Floats:
        # Each text is read once. The extra one gives an empty input its width.
        places = {text: place for place, text in enumerate(dict.fromkeys([*texts, ""]))}
        vectors = self.model.encode(list(places), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[[places[text] for text in texts]]


def load_encoder(name: str | None) -> Encoder:
    """The shipped encoder, or with a name or folder a sentence-transformers model, which needs the extra `train`."""
    return SmallEncoder() if name is None else FullEncoder(name)


class Meaning:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._encoder = SmallEncoder(folder)
        self._heads = load_model(folder, "meaning", themes=list(THEMES), encoder=self._encoder.network.checksum)
        self._techniques = pl.Series(self._heads.facts["techniques"], dtype=pl.String)

    def read(self, descriptions: Sequence[str]) -> pl.DataFrame:
        """For each text, the probability of each of `THEMES`, and a `technique` where the model is confident."""
        return self.weigh(descriptions).drop("confidence")

    def weigh(self, descriptions: Sequence[str]) -> pl.DataFrame:
        """As `read`, with the technique's `confidence`."""
        probabilities = in_equal_runs(self._probabilities, _TEXTS_PER_RUN, pieces=self._encoder.tokenise(descriptions))
        themes, techniques = np.split(probabilities, [len(THEMES)], axis=1)
        confident = pl.when(pl.lit(pl.Series(techniques.max(axis=1))) >= _CONFIDENT)
        return pl.DataFrame(dict(zip(THEMES, themes.T, strict=True))).with_columns(
            technique=confident.then(self._techniques[techniques.argmax(axis=1)]),
            confidence=confident.then(pl.Series(techniques.max(axis=1))),
        )

    def _probabilities(self, pieces: NDArray[np.int32]) -> Floats:
        inputs = {name: self._encoder.network.run(name, pieces=pieces) for name in ("sentence", "words")}
        return self._heads.run("probabilities", **inputs)


def suggest_techniques(rules: pl.DataFrame, embeddings: Floats) -> pl.DataFrame:
    """For each rule, `suggested_technique` and `confidence`: null if it names one, is routine, or none is likely.

    A rule takes the technique of a sibling among `rules`, which keeps to the set's own habits. Without one, the shipped
    model reads its description.
    """
    named = rules["techniques"].list.first()
    known, wanting = named.is_not_null().arg_true(), named.is_null().arg_true()
    found = Meaning().weigh(rules["description"][wanting].to_list())
    if len(known) and len(wanting):
        nearest, cosine = _nearest(embeddings, wanting.to_numpy(), known.to_numpy())
        sibling = pl.when(pl.lit(pl.Series(cosine)) >= _SIBLING)
        found = found.with_columns(
            technique=sibling.then(named[nearest]).otherwise("technique"),
            confidence=sibling.then(pl.Series(cosine.clip(max=1))).otherwise("confidence"),
        )
    routine = pl.lit(rules.select(ROUTINE).to_series()[wanting]) | (pl.col("housekeeping") > 0.5)
    found = found.with_columns(suggested_technique="technique", row=wanting).filter(~routine)
    every = rules.with_row_index("row").select("row")
    return every.join(found, on="row", how="left", maintain_order="left").select("suggested_technique", "confidence")


def _nearest(
    embeddings: Floats, asked: NDArray[np.uint32], among: NDArray[np.uint32]
) -> tuple[NDArray[np.uint32], Floats]:
    # Some encoders put all texts in a narrow cone. Around their mean, a cosine says about the same for every encoder.
    centred = embeddings - embeddings.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
    candidates = centred[among].T
    blocks = np.array_split(asked, len(asked) // _COMPARED_AT_ONCE + 1)
    nearest = among[np.concatenate([(centred[block] @ candidates).argmax(axis=1) for block in blocks])]
    return nearest, (centred[asked] * centred[nearest]).sum(axis=1)
