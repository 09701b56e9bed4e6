"""`hixdr train` and `hixdr evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.options import Config, Format, HomeNets, Models, file_option, need_training, settings_from
from hixdr.errors import HixdrError

if TYPE_CHECKING:
    from hixdr.incidents.evaluation import Evaluation
    from hixdr.learn.tables.build import Recipe
    from hixdr.outputs.evaluation import TableEvaluation


class PresetName(StrEnum):
    damlan = "damlan"
    two_stage = "two-stage"
    multimodal = "multimodal"
    cluster_bayes = "cluster-bayes"
    hi_xdr = "hi-xdr"
    hixdr = "hixdr"


class DeviceName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


Inputs = Annotated[
    list[str],
    typer.Argument(metavar="PATH", help="Logs, or labelled tables: files, folders, or - for standard input."),
]
Labels = Annotated[Path | None, file_option("Which attacks the logs hold. All else counts as harmless.", "FILE.yaml")]
Effort = Annotated[float | None, typer.Option(min=0.05, max=20, help="Scales the work of training. Default: 1.")]
Seed = Annotated[int | None, typer.Option(min=0, max=1_000_000, help="Default: 1.")]
Device = Annotated[DeviceName, typer.Option(case_sensitive=False, help="Where to train on a table. auto prefers CUDA.")]
Preset = Annotated[PresetName | None, typer.Option(case_sensitive=False, help="The detector to train on a table.")]
LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of a table that holds its label.")]
Harmless = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="Marks harmless rows; may be repeated. Default: normal, benign, 0, false, no."),
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column that is no feature; may be repeated.")]
FalseRate = Annotated[
    float | None,
    typer.Option(min=0, max=0.5, help="The share of a table's harmless rows to flag. Default: what gives the best F1."),
]
KeepDuplicates = Annotated[bool, typer.Option("--keep-duplicates", help="Keep a table's rows whose features repeat.")]


def train(
    paths: Inputs,
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the models.")],
    labels: Labels = None,
    home_net: HomeNets = None,
    effort: Effort = None,
    seed: Seed = None,
    models: Models = None,
    config: Config = None,
    preset: Preset = None,
    label_column: LabelColumn = None,
    harmless: Harmless = None,
    ignore: Ignore = None,
    false_rate: FalseRate = None,
    keep_duplicates: KeepDuplicates = False,
    device: Device = DeviceName.auto,
) -> None:
    """Adapt the networks to your own logs, or train a preset on a labelled table.

    Simulated attacks are laid over logs. Without labels, whatever a scan reports is left out of training.
    """
    need_training("torch", "onnxscript", "sklearn")
    from hixdr.learn.adapt import adapt
    from hixdr.learn.device import choose_device
    from hixdr.learn.scenario import read_scenario
    from hixdr.learn.tables import commands
    from hixdr.learn.tables.reading import Labelling, is_table
    from hixdr.models.bundle import SHIPPED
    from hixdr.outputs import terminal
    from hixdr.outputs.files import new_folder
    from hixdr.service.context import make_context

    choose_device(device)
    if preset or label_column or is_table(paths[0]):
        _refuse(
            "is for logs, and these are read as tables", labels=labels, home_net=home_net, models=models, config=config
        )
        labelling = Labelling(label_column, harmless or (), ignore or ())
        recipe = _recipe(preset, device, seed, effort, false_rate)
        with new_folder(output) as draft:
            facts = commands.train(paths, labelling, recipe, keep_duplicates, draft, terminal.print_warning)
    else:
        _refuse(
            "is for tables, which need --label-column or --preset",
            harmless=harmless,
            ignore=ignore,
            false_rate=false_rate,
            keep_duplicates=keep_duplicates,
        )
        if device is DeviceName.cuda:
            raise HixdrError("--device cuda: training on logs runs on the CPU. Leave the flag out.")
        settings = settings_from(config, home_net, [], models=models)
        with new_folder(output) as draft:
            scenario = read_scenario(paths, settings.home_nets, labels)
            terminal.print_warnings(scenario.logs)
            censor = None if labels else make_context(settings, scenario.home_nets)
            facts = adapt(scenario, censor, settings.models or SHIPPED, draft, _or_one(seed), effort or 1)
    terminal.print_facts([("Saved", str(output)), *facts])


def evaluate(
    paths: Inputs,
    labels: Labels = None,
    home_net: HomeNets = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON also holds the curves.")] = Format.table,
    report: Annotated[Path | None, file_option("Plot ROC, precision-recall and calibration.", "FILE.html")] = None,
    models: Models = None,
    config: Config = None,
    preset: Preset = None,
    label_column: LabelColumn = None,
    harmless: Harmless = None,
    ignore: Ignore = None,
    false_rate: FalseRate = None,
    keep_duplicates: KeepDuplicates = False,
    effort: Effort = None,
    seed: Seed = None,
    device: Device = DeviceName.auto,
) -> None:
    """Measure how well the attacks in labelled logs or tables are found.

    Logs need --labels. A table needs --models, or --preset to train on four fifths of it and score the rest.
    """
    need_training("sklearn")
    from hixdr.outputs import evaluation as shown
    from hixdr.outputs import terminal

    outputs = [report] if report else []
    of_training = {"ignore": ignore, "false_rate": false_rate, "keep_duplicates": keep_duplicates}
    of_training |= {"effort": effort, "seed": seed, "device": device is DeviceName.cuda}
    result: Evaluation | TableEvaluation
    if labels:
        _refuse(
            "is for tables, and --labels for logs",
            preset=preset,
            label_column=label_column,
            harmless=harmless,
            **of_training,
        )
        result = _evaluate_logs(paths, labels, home_net, outputs, models, config)
    elif (models / "table.onnx").exists() if models else preset:
        need_training("torch", "onnxscript")
        from hixdr.learn.tables import commands
        from hixdr.learn.tables.reading import Labelling, files_of
        from hixdr.outputs.files import check_places, spare_inputs

        _refuse("is for logs, which need --labels", home_net=home_net, config=config)
        check_places(outputs)
        spare_inputs(files_of([*paths, str(models)] if models else paths), outputs)
        labelling = Labelling(label_column, harmless or (), ignore or ())
        if models:
            _refuse("is for training, and --models is trained already", **of_training)
            result = commands.evaluate_saved(paths, labelling, models, preset, terminal.print_warning)
        else:
            recipe = _recipe(preset, device, seed, effort, false_rate)
            result = commands.evaluate_preset(paths, labelling, recipe, keep_duplicates, terminal.print_warning)
    else:
        lack = f"{models}: holds no model of a table. " if models else ""
        raise HixdrError(f"{lack}For logs, give --labels. For a table, give --preset, or --models from `hixdr train`.")
    if report:
        shown.write_report(report, result)
    if format is Format.json:
        shown.print_json(result)
    else:
        shown.print_result(result)


def _evaluate_logs(
    paths: list[str],
    labels: Path,
    home_net: list[str] | None,
    outputs: list[Path],
    models: Path | None,
    config: Path | None,
) -> "Evaluation":
    from hixdr.learn import evaluation
    from hixdr.learn.scenario import read_scenario
    from hixdr.outputs import terminal
    from hixdr.outputs.files import spare_inputs
    from hixdr.service.context import make_context

    settings = settings_from(config, home_net, outputs, models=models)
    scenario = read_scenario(paths, settings.home_nets, labels)
    spare_inputs([str(labels), *(log.path for log in scenario.logs if log.used)], outputs)
    terminal.print_warnings(scenario.logs)
    return evaluation.evaluate(scenario, make_context(settings, scenario.home_nets), settings.daily_budget)


def _recipe(
    preset: PresetName | None, device: DeviceName, seed: int | None, effort: float | None, false_rate: float | None
) -> "Recipe":
    from hixdr.learn.device import choose_device
    from hixdr.learn.tables.build import Recipe
    from hixdr.learn.tables.presets import PRESETS

    name = str(preset or PresetName.hixdr)
    return Recipe(name, PRESETS[name], choose_device(device), _or_one(seed), effort or 1, false_rate)


def _or_one(seed: int | None) -> int:
    return 1 if seed is None else seed


def _refuse(why: str, **flags: object) -> None:
    """A flag that would do nothing is a misunderstanding."""
    for name, value in flags.items():
        if value is not None and value is not False:
            raise HixdrError(f"--{name.replace('_', '-')}: {why}. Leave it out, or see docs/training.md.")
