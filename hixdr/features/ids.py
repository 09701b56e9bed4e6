"""64-bit ids for names and tuples.

They are stored in the engine's state, so they are our own: Polars' hashes change between its releases.
"""

from hashlib import blake2b

import numpy as np
import polars as pl

NO_ID = 0
_ODD_MULTIPLIER = 0x2545F4914F6CDD1D


def text_id(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def spelled_id(id: int) -> str:
    return id.to_bytes(8, signed=True).hex()


def parse_id(spelled: str) -> int:
    return int.from_bytes(bytes.fromhex(spelled), signed=True)


def distinct_ids(texts: pl.Series) -> pl.Series:
    digests = b"".join([blake2b(text, digest_size=8).digest() for text in texts.cast(pl.Binary).to_list()])
    return pl.Series(np.frombuffer(digests, "<i8"))


def text_ids(texts: pl.Series) -> pl.Series:
    """An id for each text, and `NO_ID` for a null. Where texts repeat, each is hashed once."""
    if texts.null_count() == len(texts):
        return pl.zeros(len(texts), pl.Int64, eager=True)
    distinct = texts.drop_nulls().unique()
    if not texts.has_nulls() and 2 * len(distinct) > len(texts):
        return distinct_ids(texts).alias(texts.name)
    return texts.replace_strict(distinct, distinct_ids(distinct), default=NO_ID, return_dtype=pl.Int64)


def joint_id(*parts: pl.Expr | str | int) -> pl.Expr:
    """One id for a tuple of ids, numbers, flags or enums. A string is a column's name."""
    joint = pl.lit(1, pl.Int64)
    for part in parts:
        value = pl.col(part) if isinstance(part, str) else pl.lit(part) if isinstance(part, int) else part
        joint = (joint + value.to_physical().cast(pl.Int64).fill_null(-1)) * _ODD_MULTIPLIER
    return joint
