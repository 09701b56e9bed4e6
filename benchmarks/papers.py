"""Train and measure each paper's detector on the public benchmarks, beside scikit-learn's. See docs/papers.md."""

import argparse
import json
import multiprocessing
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

# One core for each worker. The libraries read these when they load.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1"))

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.svm import OneClassSVM

from hixdr.errors import HixdrError
from hixdr.learn.device import choose_device
from hixdr.learn.hybrid.networks import Architecture
from hixdr.learn.tables.build import Recipe, build_model, training_and_validation
from hixdr.learn.tables.calibration import choose_threshold
from hixdr.learn.tables.encoding import Encoder, fit_columns
from hixdr.learn.tables.model import Judged, TableModel, compare
from hixdr.learn.tables.presets import PRESETS
from hixdr.learn.tables.reading import HARMLESS, Labelling, Table, read_table
from hixdr.learn.tables.splits import split, training_and_test
from hixdr.models.network import Network

# The folder, and the starts of the names of its training file and, if it has one, its test file.
DATASETS = {
    "nsl-kdd": ("nsl-kdd", "KDDTrain+", "KDDTest+"),
    "unsw-nb15": ("unsw-nb15", "UNSW_NB15_testing-set"),
    "cicids2017-improved": ("cicids2017", "cicids2017-improved-sample"),
    "cicids2017-original": ("cicids2017", "cicids2017-original-sample"),
}
BOOSTING = "gradient-boosting"
BASELINES = (BOOSTING, "isolation-forest", "one-class-svm")
# The name, the data sets, and what changes in the preset that the name starts with.
ABLATIONS = {
    "damlan/no-attention": (["nsl-kdd"], {"hybrid": Architecture(history=True), "attentive": False}),
    "two-stage/screen-alone": (["unsw-nb15", "cicids2017-original"], {"hybrid": None}),
    "multimodal/perceptron": (["unsw-nb15"], {"hybrid": Architecture(), "tokens": 1}),
    "cluster-bayes/k-means-alone": (["nsl-kdd"], {"clusterings": 1}),
    "hi-xdr/no-pgd": (["nsl-kdd"], {"hardened": False}),
    "hixdr/no-novelty": (["nsl-kdd"], {"wary": False, "autoencoder": False}),
    "hixdr/encoders-alone": (["unsw-nb15"], {"hybrid": Architecture()}),
}
# Patterns of the classes that are left out together.
FAMILIES = {
    "nsl-kdd": ["dos", "probe", "r2l", "u2r"],
    "unsw-nb15": [
        *("analysis", "backdoor", "dos", "exploits", "fuzzers"),
        *("generic", "reconnaissance", "shellcode", "worms"),
    ],
    "cicids2017-improved": ["botnet", "ddos", "dos", "patator", "portscan", "web"],
}
# The operating point wherever the test holds attacks that training does not.
FALSE_RATE = 0.03
LEFT_OUT_EFFORT = 0.4
TINY_ROWS, TINY_EFFORT = 3000, 0.05

Judge = Callable[[pl.DataFrame], Judged]


@dataclass(frozen=True)
class Setup:
    data: Path
    device: str
    tiny: bool


@dataclass(frozen=True)
class Job:
    dataset: str
    preset: str
    seed: int
    duplicates: bool = False
    left_out: str | None = None


def jobs_for(dataset: str, seed: int, tiny: bool) -> Iterator[Job]:
    ablations = [name for name, (datasets, _) in ABLATIONS.items() if dataset in datasets]
    presets = ["hixdr", "cluster-bayes"] if tiny else [*PRESETS, *ablations]
    yield from (Job(dataset, preset, seed) for preset in (*presets, *BASELINES))
    compared = [BOOSTING] if tiny else ["hixdr", "two-stage", BOOSTING]
    if dataset != "nsl-kdd":
        yield from (Job(dataset, preset, seed, duplicates=True) for preset in compared)
    # A model for each family takes too long to repeat for every seed.
    for family in FAMILIES.get(dataset, []) if seed == 1 else []:
        yield from (Job(dataset, preset, seed, left_out=family) for preset in compared if preset != "two-stage")


@cache
def halves(setup: Setup, dataset: str, duplicates: bool) -> tuple[Table, Table]:
    folder, *starts = DATASETS[dataset]
    files = [min((setup.data / folder).glob(f"{start}*.*"), default=setup.data / folder / start) for start in starts]
    tables = [read_table([str(file)], Labelling(), print) for file in files]
    if setup.tiny:
        tables = [split(table, TINY_ROWS / len(table), 0)[1] for table in tables]
    return (tables[0], tables[1]) if len(tables) == 2 else training_and_test(tables[0], duplicates)


def baseline(name: str, training: Table, seed: int, with_kinds: bool, tiny: bool) -> Judge:
    """It reads the same columns as the networks do."""
    encoder, rng = Encoder(fit_columns(training.features)), np.random.default_rng(seed)
    rows, namer = encoder(training.features).rows, None
    if name == BOOSTING:
        # With no penalty, boosting over classes of a few rows diverges.
        settings = {"max_iter": 10 if tiny else 300, "l2_regularization": 1, "random_state": seed}
        score = HistGradientBoostingClassifier(**settings).fit(rows, training.attacked).decision_function
        if with_kinds:
            namer = HistGradientBoostingClassifier(**settings | {"max_iter": settings["max_iter"] // 3})
            namer.fit(rows, training.classes.to_numpy())
    else:
        harmless = np.nan_to_num(rng.permutation(rows[~training.attacked])[:5000])
        model = IsolationForest(random_state=seed) if name == "isolation-forest" else OneClassSVM(nu=0.05)
        model.fit(harmless)

        def score(rows: np.ndarray) -> np.ndarray:
            # Both are kept in a range where the logistic function keeps their order.
            return -np.arcsinh(model.decision_function(np.nan_to_num(rows)))

    def judge(features: pl.DataFrame) -> Judged:
        rows = encoder(features).rows
        if namer is None:
            return Judged(score(rows), None)
        return Judged(score(rows), namer.classes_[(namer.predict_proba(rows) * (namer.classes_ != HARMLESS)).argmax(1)])

    return judge


def measure(setup: Setup, job: Job) -> tuple[dict[str, float], bytes | None]:
    """One model's figures, and the model if it is a network."""
    began, (known, test) = time.process_time(), halves(setup, job.dataset, job.duplicates)
    unseen = rf"\b{job.left_out}\b"
    if job.left_out:
        known = known[np.flatnonzero(~known.classes.str.contains(unseen).to_numpy())]
    training, validation = training_and_validation(known, job.seed)
    false_rate = FALSE_RATE if job.left_out or job.dataset == "nsl-kdd" else None

    if job.preset in BASELINES:
        content, judge = None, baseline(job.preset, training, job.seed, not job.left_out, setup.tiny)
        threshold = choose_threshold(judge(validation.features).log_odds, validation.attacked, false_rate)
    else:
        preset = replace(PRESETS[job.preset.split("/")[0]], **ABLATIONS.get(job.preset, ([], {}))[1])
        effort = TINY_EFFORT if setup.tiny else LEFT_OUT_EFFORT if job.left_out else 1
        recipe = Recipe(job.preset, preset, choose_device(setup.device), job.seed, effort, false_rate)
        content = build_model(training, validation, recipe)
        model = TableModel(Network(content))
        judge, threshold = model.judge, model.threshold

    judged = judge(test.features)
    flagged = judged.log_odds > threshold
    if job.left_out:
        family = test.classes.str.contains(unseen).to_numpy()
        figures = {"left_out_false_rate": flagged[~test.attacked].mean()}
        if family.any():
            figures |= dict.fromkeys(
                ["left_out_detection", f"left_out_detection/{job.left_out}"], flagged[family].mean()
            )
    else:
        figures = figures_of(job.preset, test, judged, threshold)
        order = np.random.default_rng(job.seed).permutation(len(test))
        figures["changed_by_shuffling"] = ((judge(test.features[order]).log_odds > threshold) != flagged[order]).sum()
        if false_rate:
            best = choose_threshold(judge(validation.features).log_odds, validation.attacked, None)
            result = compare(job.preset, test, judged, best)
            figures |= {"accuracy_at_best_validation_f1": result.accuracy, "f1_at_best_validation_f1": result.f1}
    figures["left_out_cpu_seconds" if job.left_out else "cpu_seconds"] = time.process_time() - began
    return {name: float(value) for name, value in figures.items() if value is not None}, content


def figures_of(preset: str, test: Table, judged: Judged, threshold: float) -> dict[str, float | None]:
    result = compare(preset, test, judged, threshold)
    return {
        "accuracy": result.accuracy,
        "f1": result.f1,
        "detection": result.found / result.attacks,
        "false_rate": result.false_alarms / (result.rows - result.attacks),
        "roc_auc": result.ranking.roc_auc,
        "class_accuracy": result.class_accuracy,
        **{f"flagged/{own.name}": own.flagged for own in result.classes},
        **{f"named/{own.name}": own.named for own in result.classes},
    }


def speed(content: bytes, test: Table, tiny: bool) -> dict[str, float]:
    """From typed rows to verdicts, encoding included, on one core."""
    model = TableModel(Network(content))

    def seconds(features: pl.DataFrame) -> float:
        began = time.perf_counter()
        model.judge(features)
        return time.perf_counter() - began

    whole = np.median([seconds(test.features) for _ in range(3)])
    single = [seconds(row) for row in test.features.head(20 if tiny else 200).iter_slices(1)]
    median, slow = 1000 * np.quantile(single, [0.5, 0.95])
    return {"samples_per_second": len(test) / whole, "latency_median_ms": median, "latency_p95_ms": slow}


def summary(measured: list[tuple[Job, dict[str, float]]]) -> list[dict[str, object]]:
    """The mean over seeds, and over the families that were left out."""
    gathered = defaultdict(lambda: defaultdict(list))
    for job, figures in measured:
        for metric, value in figures.items():
            gathered[job.dataset + "-with-duplicates" * job.duplicates, job.preset, metric][job.seed].append(value)
    rows = []
    for (dataset, preset, metric), by_seed in sorted(gathered.items()):
        values = [round(float(np.mean(by_seed[seed])), 5) for seed in sorted(by_seed)]
        row = {"dataset": dataset, "preset": preset, "metric": metric, "value": round(float(np.mean(values)), 5)}
        rows.append(row | {"seeds": len(values), "values": values})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of benchmarks, or the one above it")
    parser.add_argument("--output", type=Path, required=True, help="a JSON file, rewritten as results come")
    parser.add_argument("--only", nargs="+", choices=[*DATASETS, "cicids2017"], default=list(DATASETS))
    parser.add_argument("--seeds", type=int, choices=range(1, 11), default=3, metavar="N")
    parser.add_argument("--workers", type=int, default=2, metavar="N")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--tiny", action="store_true", help="a check that all runs; its figures mean nothing")
    arguments = parser.parse_args()
    data = arguments.data / "benchmarks" if (arguments.data / "benchmarks").is_dir() else arguments.data
    setup = Setup(data, choose_device(arguments.device).type, arguments.tiny)
    datasets = [name for name in DATASETS if name.startswith(tuple(arguments.only))]
    # A missing file is met before any training.
    tests = {dataset: halves(setup, dataset, False)[1] for dataset in datasets}
    seeds = range(1, 2 if setup.tiny else arguments.seeds + 1)
    jobs = [job for seed in seeds for dataset in datasets for job in jobs_for(dataset, seed, setup.tiny)]
    measured, models = [], {}

    def record(job: Job, figures: dict[str, float]) -> None:
        measured.append((job, figures))
        arguments.output.write_text("[\n" + ",\n".join(map(json.dumps, summary(measured))) + "\n]\n")

    arguments.output.write_text("[]\n")
    with ProcessPoolExecutor(arguments.workers, multiprocessing.get_context("spawn")) as pool:
        pending = {pool.submit(measure, setup, job): job for job in jobs}
        for done in as_completed(pending):
            if done.exception():
                pool.shutdown(cancel_futures=True)
            job, (figures, content) = pending[done], done.result()
            record(job, figures)
            if content and job == Job(job.dataset, job.preset, 1) and job.preset in PRESETS:
                models[job] = content
            print(f"{len(measured)} of {len(jobs)}: {job}", file=sys.stderr, flush=True)
    # Timed once the workers have ended.
    for job, content in models.items():
        record(job, speed(content, tests[job.dataset], setup.tiny))


if __name__ == "__main__":
    try:
        main()
    except HixdrError as error:
        sys.exit(str(error))
