"""Choose where a network is trained."""

import torch

from hixdr.errors import HixdrError


def choose_device(wanted: str) -> torch.device:
    """`wanted` is "auto", "cpu" or "cuda"."""
    present = wanted != "cpu" and torch.cuda.is_available()
    if wanted == "cuda" and not present:
        raise HixdrError("--device cuda: torch finds no CUDA GPU. Install torch's CUDA build, or use --device cpu.")
    return torch.device("cuda" if present else "cpu")
