"""Make a training run repeatable."""

import random

import torch


def reseed(seed: int) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    # Sums come out differently for different numbers of threads, and these networks are too small to gain from more.
    torch.set_num_threads(1)
