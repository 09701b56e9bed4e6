"""An evaluation as lines, as JSON and as a page of plots."""

import json
from dataclasses import asdict
from pathlib import Path

from hixdr.incidents.evaluation import Evaluation
from hixdr.outputs.page import write_page
from hixdr.outputs.words import counted, listed

_NAMES_SHOWN = 10


def facts(result: Evaluation) -> list[tuple[str, str]]:
    lines = [
        ("Found", f"{result.attacks - len(result.missed)} of {counted(result.attacks, 'attack')}"),
        ("Missed", listed(result.missed, _NAMES_SHOWN)),
        ("False", f"{result.false_incidents} of {counted(result.incidents, 'incident')} of medium severity or above"),
        ("Judged", f"{counted(result.episodes, 'episode')}, {result.attack_episodes:,} of them part of an attack"),
    ]
    if ranking := result.ranking:
        figures = f"ROC AUC {ranking.roc_auc:.3f}, average precision {ranking.average_precision:.3f}"
        lines.append(("Scores", f"{figures}, expected calibration error {ranking.calibration_error:.3f}"))
    else:
        lines.append(("Scores", "cannot be ranked without both harmless episodes and attacks"))
    return [(label, text) for label, text in lines if text]


def print_json(result: Evaluation) -> None:
    print(json.dumps(asdict(result)))


def write_report(path: Path, result: Evaluation) -> None:
    write_page(path, "evaluation.html", "report.css", {"facts": facts(result), "ranking": result.ranking})
