"""Set the shipped rule model beside other detectors: `python benchmarks/rule_model.py DATA`.

All get the same features, training rules and way of setting thresholds. They are judged on families of rules that none
has seen, and on one counterfactual anomaly made from each of those rules.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import torch
from counterfactuals import KINDS, counterfactuals
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.svm import OneClassSVM
from torch import Tensor, nn

from hixdr.learn.autoencoder import Autoencoder, train
from hixdr.learn.families import TESTING, evened, read_families
from hixdr.learn.rule_model import EPOCHS, attacker_of, fit_network, rows_of, split, thresholds_of
from hixdr.learn.rule_network import load_network
from hixdr.learn.seed import reseed
from hixdr.models.bundle import SHIPPED
from hixdr.models.network import Floats
from hixdr.rulesets.meaning import SmallEncoder
from hixdr.rulesets.rule_features import SOURCES, Layout
from hixdr.rulesets.unusual import RuleModel

Score = Callable[[Tensor], Tensor]

# The paper's three distances, and one far beyond them.
EPSILONS = (0.004, 0.007, 0.01, 0.05)
PAPER_LATENT, PAPER_EPOCHS = 128, 50
# Its cost grows with the square of this.
SVM_ROWS = 8000


class PlainAutoencoder(Autoencoder):
    """The paper's: one layer each way, trained to copy its input."""

    def __init__(self, width: int) -> None:
        super().__init__(torch.ones(width), PAPER_LATENT, PAPER_LATENT)
        self.encoder = nn.Sequential(nn.Linear(width, PAPER_LATENT), nn.ReLU())
        self.decoder = nn.Sequential(nn.Linear(PAPER_LATENT, width))

    def loss(self, shown: Tensor, wanted: Tensor) -> Tensor:
        return nn.functional.mse_loss(self(shown)[1], wanted)


def one_class_svm(rows: Floats) -> Score:
    """Its kernel is written out in torch, so that the attack has a gradient."""
    sample, gamma = np.random.default_rng(0).permutation(rows)[:SVM_ROWS], 1 / rows.var(axis=0).sum()
    fitted = OneClassSVM(gamma=float(gamma), nu=0.1).fit(sample)
    supports, weights = (torch.tensor(part).float() for part in (fitted.support_vectors_, fitted.dual_coef_[0]))
    return lambda asked: 1 / ((-gamma * torch.cdist(asked, supports).square()).exp() @ weights)


def rivals(layout: Layout, rows: Floats, validation: Floats) -> Iterator[tuple[str, Score, Score]]:
    """Each one's name, its score, and the score whose gradient the attack follows."""
    score = fit_network(layout, rows, validation, EPOCHS, hardened=False).error
    yield "hixdr, not hardened", score, score
    for number, source in enumerate(SOURCES):
        own, own_validation = (part[layout.sources(part) == number] for part in (rows, validation))
        # A small source gets as many steps as a large one.
        score = fit_network(layout, own, own_validation, EPOCHS * len(rows) // len(own)).error
        yield f"hixdr, {source} only", score, score

    plain = PlainAutoencoder(layout.width)
    train(plain, torch.from_numpy(rows), torch.from_numpy(validation), PAPER_EPOCHS)
    yield "plain autoencoder", plain.error, plain.error
    score = one_class_svm(rows)
    yield "One-Class SVM", score, score
    forest = IsolationForest(n_estimators=300, random_state=0).fit(rows)
    # Trees have no gradient, so the attack is made on the plain autoencoder and carried over.
    yield "IsolationForest", lambda asked: torch.from_numpy(-forest.score_samples(asked.numpy())), plain.error


class Trial:
    def __init__(self, layout: Layout, validation: Floats, sound: Floats) -> None:
        self.layout, self.validation, self.sound = layout, validation, sound
        self.faulty, self.kinds = counterfactuals(layout, sound, np.random.default_rng(0))

    def judge(self, score: Score, attacked: Score) -> dict[str, float]:
        def scored(rows: Floats) -> Floats:
            return score(torch.from_numpy(rows)).detach().numpy()

        limits = np.array(list(thresholds_of(self.layout, self.validation, scored(self.validation)).values()))

        def unusualness(rows: Floats) -> Floats:
            return scored(rows) / limits[self.layout.sources(rows)]

        sound, faulty = unusualness(self.sound), unusualness(self.faulty)

        def ranking(measure: Callable[..., float], chosen: np.ndarray | slice = np.s_[:]) -> float:
            return measure(np.repeat([0, 1], len(sound[chosen])), np.concatenate([sound[chosen], faulty[chosen]]))

        figures = {"AUROC": ranking(roc_auc_score), "PR-AUC": ranking(average_precision_score)}
        for names, parts in ((SOURCES, self.layout.sources(self.sound)), (KINDS, self.kinds)):
            figures |= {name: ranking(roc_auc_score, parts == number) for number, name in enumerate(names)}
        figures |= {"false": np.mean(sound > 1), "caught": np.mean(faulty > 1)}
        caught = torch.from_numpy(self.faulty[faulty > 1])
        for epsilon in EPSILONS:
            evasive = attacker_of(self.layout).evade(attacked, caught, epsilon)
            figures[f"PGD {epsilon}"] = np.mean(unusualness(evasive.numpy()) <= 1)
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, default=SHIPPED, help="the bundle's folder")
    arguments = parser.parse_args()

    reseed(1)
    rules, encoder = read_families(arguments.data / "rules"), SmallEncoder(arguments.models)
    layout, shipped = RuleModel(encoder).layout, load_network(encoder).error
    parts = (*split(rules), evened(rules.filter(TESTING)))
    rows, validation, unseen = (rows_of(layout, part, encoder) for part in parts)
    trial = Trial(layout, validation, unseen)
    table = [{"model": "hixdr", **trial.judge(shipped, shipped)}]
    table += [{"model": name, **trial.judge(*scores)} for name, *scores in rivals(layout, rows, validation)]

    print(f"{len(unseen):,} unseen rules and as many anomalies. A source's or a kind's column is its AUROC.")
    print("false, caught: rules and anomalies above the threshold. PGD: caught ones that the attack hides.")
    bare = {"tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(tbl_formatting="MARKDOWN", float_precision=3, tbl_cols=-1, tbl_width_chars=-1, **bare):
        print(pl.DataFrame(table))


if __name__ == "__main__":
    main()
