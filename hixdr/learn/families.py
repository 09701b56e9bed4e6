"""Split rules by family, so that near-identical ones never stand on both sides of a test."""

import zlib
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from hixdr.rulesets.corpus import read_rules

# "ET MALWARE", "GPL SQL": the publisher and the file, which would give the rule's class away.
PREFIX = r"^(ET|ETPRO|GPL) [A-Z0-9_]+ "
_FAMILY_WORDS = 3
_FOLDS = 10
# As the cosine of two sets of words.
_MOST_SHARED = 0.8


def read_families(folder: Path) -> pl.DataFrame:
    """The described rules of a folder. A rule that is switched off is as good an example as any."""
    return with_families(read_rules([str(folder)]).rules.filter(pl.col("description") != ""))


def with_families(rules: pl.DataFrame) -> pl.DataFrame:
    """Add `family`, the first words of the description, and its `fold`. No shipped model learns from fold 0."""
    words = pl.col("description").str.replace(PREFIX, "").str.to_lowercase().str.extract_all("[a-z]{2,}")
    family = rules.select(words.list.head(_FAMILY_WORDS).list.join(" ").fill_null("")).to_series()
    return rules.with_columns(family=family, fold=pl.Series([zlib.crc32(name.encode()) % _FOLDS for name in family]))


TESTING, VALIDATION, TRAINING = pl.col("fold") == 0, pl.col("fold") == 1, pl.col("fold") > 0


def evened(rules: pl.DataFrame, most: int = 10) -> pl.DataFrame:
    """At most `most` rules of each family. Some have thousands that differ in one domain name."""
    return rules.filter(pl.int_range(pl.len()).shuffle(seed=0).over("family") < most)


def unlike(rules: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Without the rules that share most of their words with one of `others`: variants that begin differently."""
    texts = pl.concat([rules["description"], others["description"]]).str.replace(PREFIX, "")
    words = CountVectorizer(binary=True, token_pattern="[a-z]{2,}").fit_transform(texts).astype(np.float32)
    own, theirs = normalize(words[: len(rules)]), normalize(words[len(rules) :])
    return rules.filter((own @ theirs.T).max(axis=1).toarray().ravel() < _MOST_SHARED)
