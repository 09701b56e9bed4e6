"""An evaluation as lines, as JSON and as a page of plots."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from hixdr.incidents.evaluation import Evaluation, Ranking
from hixdr.outputs.page import write_page
from hixdr.outputs.sheet import print_rows
from hixdr.outputs.terminal import print_facts
from hixdr.outputs.words import counted, listed

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class ClassResult:
    name: str
    rows: int
    # The shares of them that were called an attack, and that were given this class.
    flagged: float
    named: float | None


@dataclass(frozen=True)
class TableEvaluation:
    """A figure that the table or the model cannot give is None."""

    preset: str
    rows: int
    attacks: int
    found: int
    false_alarms: int
    accuracy: float
    f1: float | None
    class_accuracy: float | None
    classes: list[ClassResult]
    ranking: Ranking | None


def facts(result: Evaluation | TableEvaluation) -> list[tuple[str, str]]:
    if isinstance(result, TableEvaluation):
        return _table_facts(result)
    lines = [
        ("Found", f"{result.attacks - len(result.missed)} of {counted(result.attacks, 'attack')}"),
        ("Missed", listed(result.missed, _NAMES_SHOWN)),
        ("False", f"{result.false_incidents} of {counted(result.incidents, 'incident')} of medium severity or above"),
        ("Judged", f"{counted(result.episodes, 'episode')}, {result.attack_episodes:,} of them part of an attack"),
        ("Scores", _scores(result.ranking, "episodes")),
    ]
    return [(label, text) for label, text in lines if text]


def _table_facts(result: TableEvaluation) -> list[tuple[str, str]]:
    figures = {"accuracy": result.accuracy, "F1": result.f1, "accuracy over all classes": result.class_accuracy}
    return [
        ("Found", f"{result.found:,} of {counted(result.attacks, 'attack row')}"),
        ("False", f"{result.false_alarms:,} of {counted(result.rows - result.attacks, 'harmless row')}"),
        ("Verdict", ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value is not None)),
        ("Scores", _scores(result.ranking, "rows")),
        ("Preset", result.preset),
    ]


def print_result(result: Evaluation | TableEvaluation) -> None:
    print_facts(facts(result))
    if isinstance(result, Evaluation):
        return
    print()
    print_rows(
        ("Rows", "Flagged", "Named", "Class"),
        (
            (f"{own.rows:,}", f"{own.flagged:.1%}", "-" if own.named is None else f"{own.named:.1%}", own.name)
            for own in result.classes
        ),
    )


def print_json(result: Evaluation | TableEvaluation) -> None:
    print(json.dumps(asdict(result)))


def write_report(path: Path, result: Evaluation | TableEvaluation) -> None:
    shown = {"facts": facts(result), "ranking": result.ranking, "of_episodes": isinstance(result, Evaluation)}
    write_page(path, "evaluation.html", "report.css", shown)


def _scores(ranking: Ranking | None, unit: str) -> str:
    if ranking is None:
        return f"cannot be ranked without both harmless {unit} and attacks"
    figures = f"ROC AUC {ranking.roc_auc:.3f}, average precision {ranking.average_precision:.3f}"
    return f"{figures}, expected calibration error {ranking.calibration_error:.3f}"
