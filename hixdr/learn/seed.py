"""Make a training run repeatable."""

import random

import torch


def reseed(seed: int) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
