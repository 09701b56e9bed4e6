"""What `hixdr train` and `hixdr evaluate` do with tables."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hixdr.errors import HixdrError
from hixdr.learn.tables.build import Recipe, build_model, training_and_validation
from hixdr.learn.tables.model import FORMAT, MODEL, TableModel
from hixdr.learn.tables.reading import Labelling, Table, read_table
from hixdr.learn.tables.splits import training_and_test, without_duplicates
from hixdr.models.bundle import load_model, save_model
from hixdr.models.network import Network
from hixdr.outputs.evaluation import TableEvaluation, facts
from hixdr.outputs.words import counted, listed

Warn = Callable[[str], None]
_LEAST_ROWS_TO_SEE_ORDER = 20


def train(
    paths: Sequence[str], labelling: Labelling, recipe: Recipe, keep_duplicates: bool, output: Path, warn: Warn
) -> list[tuple[str, str]]:
    """Save into `output`, and return labelled lines on how it went."""
    table = _for_training(paths, labelling, warn)
    used = table if keep_duplicates else without_duplicates(table)
    training, validation = training_and_validation(used, recipe.seed)
    content = build_model(training, validation, recipe)
    save_model(output, MODEL, content, {"preset": recipe.name, "seed": recipe.seed, "rows": len(training)})
    rows = f"{len(training):,} rows for training on {recipe.device.type}, and {len(validation):,} for validation"
    return [
        ("Used", f"{rows}; left out {counted(len(table) - len(used), 'duplicate')}"),
        *facts(TableModel(Network(content)).evaluate(validation)),
        ("Next", "The validation rows set the threshold. For fair figures, evaluate other rows with --models."),
    ]


def evaluate_saved(
    paths: Sequence[str], labelling: Labelling, models: Path, preset: str | None, warn: Warn
) -> TableEvaluation:
    model = TableModel(load_model(models, MODEL, format=FORMAT))
    if preset not in (None, model.preset):
        raise HixdrError(f"{models}: was trained as {model.preset}, not as {preset}. Leave out --preset or --models.")
    return model.evaluate(read_table(paths, labelling, warn, model.numeric))


def evaluate_preset(
    paths: Sequence[str], labelling: Labelling, recipe: Recipe, keep_duplicates: bool, warn: Warn
) -> TableEvaluation:
    """Train on four fifths of the table, and score the rest."""
    known, test = training_and_test(_for_training(paths, labelling, warn), keep_duplicates)
    training, validation = training_and_validation(known, recipe.seed)
    if not len(test):
        raise HixdrError(f"{listed(paths, 3)}: has too few rows of each class to set some apart. Give more rows.")
    return TableModel(Network(build_model(training, validation, recipe))).evaluate(test)


def _for_training(paths: Sequence[str], labelling: Labelling, warn: Warn) -> Table:
    table = read_table(paths, labelling, warn)
    for cells in table.features:
        sorted_ = cells.dtype.is_numeric() and cells.is_sorted()
        if sorted_ and cells.n_unique() > max(len(cells) / 2, _LEAST_ROWS_TO_SEE_ORDER):
            warn(f'"{cells.name}" rises from row to row and may give the label away. --ignore an id or a time')
    return table
