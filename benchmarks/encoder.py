"""Set the small encoder beside its teacher, on rules left out of its training: `python benchmarks/encoder.py DATA`."""

import argparse
import time
from pathlib import Path

import polars as pl
import torch
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import StandardScaler

from hixdr.learn.encoder import TEACHER
from hixdr.learn.families import PREFIX, TESTING, TRAINING, evened, read_families, unlike
from hixdr.models.bundle import SHIPPED
from hixdr.models.network import Floats
from hixdr.rulesets.meaning import Encoder, FullEncoder, Meaning, SmallEncoder
from hixdr.rulesets.rule_features import labels_of

PROBE_RULES = 5000
MOST_OF_A_FAMILY = 3


def timed(encoder: Encoder, texts: pl.Series) -> tuple[Floats, float]:
    """With the processor time that it took."""
    began = time.process_time()
    return encoder.embed(texts.to_list()), time.process_time() - began


def accuracy_and_speed(encoder: Encoder, known: pl.DataFrame, unseen: pl.DataFrame) -> tuple[float, float]:
    """How often a linear classifier on the embedding names the class, and the texts embedded in a second."""
    asked, seconds = timed(encoder, unseen["description"])
    taught = encoder.embed(known["description"].to_list())
    scaler = StandardScaler().fit(taught)
    # Each encoder gets the regularisation that suits it.
    probe = LogisticRegressionCV(
        Cs=[0.003, 0.01, 0.03, 0.1], l1_ratios=[0], cv=3, scoring="accuracy", max_iter=300, use_legacy_attributes=False
    )
    probe.fit(scaler.transform(taught), known["category"])
    return probe.score(scaler.transform(asked), unseen["category"]), unseen["description"].n_unique() / seconds


def compare_encoders(bundle: Path, known: pl.DataFrame, unseen: pl.DataFrame) -> None:
    known, unseen = (rules.drop_nulls("category") for rules in (known, unseen))
    known, teacher = known.sample(PROBE_RULES, seed=0), FullEncoder(TEACHER)
    commonest = (unseen["category"] == known["category"].mode()[0]).mean()
    print(f"Class of {len(unseen):,} unseen rules. Naming the commonest class is right for {commonest:.1%}.")
    wordings = {"as published": pl.col("description"), "without prefix": pl.col("description").str.replace(PREFIX, "")}
    for name, wording in wordings.items():
        (small, small_speed), (full, full_speed) = (
            accuracy_and_speed(encoder, known.with_columns(wording), unseen.with_columns(wording))
            for encoder in (SmallEncoder(bundle), teacher)
        )
        print(
            f"{name}: small {small:.1%}, MiniLM {full:.1%}, kept {small / full:.1%}; "
            f"texts a second: small {small_speed:,.0f}, MiniLM {full_speed:,.0f}, {small_speed / full_speed:.0f} x"
        )


def check_techniques(bundle: Path, unseen: pl.DataFrame) -> None:
    for (source,), rules in unseen.filter(pl.col("techniques").list.len() > 0).group_by("source", maintain_order=True):
        guesses = rules.with_columns(Meaning(bundle).read(rules["description"].to_list())["technique"])
        right = guesses.drop_nulls("technique").select(labels_of("techniques").list.contains(pl.col("technique")))
        print(
            f"Technique of {len(rules)} unseen {source} rules that name one: "
            f"{len(right)} guessed, {right.to_series().sum()} as the publisher has it."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, default=SHIPPED, help="the bundle's folder")
    arguments = parser.parse_args()

    # As many threads as the small encoder has.
    torch.set_num_threads(1)
    rules = read_families(arguments.data / "rules")
    known, unseen = (evened(rules.filter(part), MOST_OF_A_FAMILY) for part in (TRAINING, TESTING))
    unseen = unlike(unseen, rules.filter(TRAINING))
    compare_encoders(arguments.models, known, unseen)
    check_techniques(arguments.models, unseen)


if __name__ == "__main__":
    main()
