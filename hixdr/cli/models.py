"""`hixdr train` and `hixdr evaluate`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import Config, Format, HomeNets, Logs, Models, file_option, settings_from
from hixdr.errors import HixdrError

_LABELS = "Which attacks the logs hold. All else counts as harmless."


def train(
    paths: Logs,
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the models.")],
    labels: Annotated[Path | None, file_option(_LABELS, "FILE.yaml")] = None,
    home_net: HomeNets = None,
    effort: Annotated[float, typer.Option(min=0.05, max=20, help="Scales the simulation and the training.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=1_000_000)] = 1,
    models: Models = None,
    config: Config = None,
) -> None:
    """Adapt the networks to your own logs.

    Simulated attacks are laid over them. Without labels, whatever a scan reports is left out of training.
    """
    _need("torch", "onnxscript", "sklearn")
    from hixdr.learn.adapt import adapt
    from hixdr.learn.scenario import read_scenario
    from hixdr.models.bundle import SHIPPED
    from hixdr.outputs import terminal
    from hixdr.outputs.files import new_folder
    from hixdr.service.context import make_context

    settings = settings_from(config, home_net, [], models=models)
    with new_folder(output) as draft:
        scenario = read_scenario(paths, settings.home_nets, labels)
        terminal.print_warnings(scenario.logs)
        context = make_context(settings, scenario.home_nets)
        adapted = adapt(scenario, None if labels else context, settings.models or SHIPPED, draft, seed, effort)
    terminal.print_facts([("Saved", str(output)), *adapted])


def evaluate(
    paths: Logs,
    labels: Annotated[Path, file_option(_LABELS, "FILE.yaml")],
    home_net: HomeNets = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON also holds the curves.")] = Format.table,
    report: Annotated[Path | None, file_option("Plot ROC, precision-recall and calibration.", "FILE.html")] = None,
    models: Models = None,
    config: Config = None,
) -> None:
    """Measure how well the attacks in labelled logs are found."""
    _need("sklearn")
    from hixdr.learn import evaluation
    from hixdr.learn.scenario import read_scenario
    from hixdr.outputs import evaluation as shown
    from hixdr.outputs import terminal
    from hixdr.outputs.files import spare_inputs
    from hixdr.service.context import make_context

    outputs = [report] if report else []
    settings = settings_from(config, home_net, outputs, models=models)
    scenario = read_scenario(paths, settings.home_nets, labels)
    spare_inputs([str(labels), *(log.path for log in scenario.logs if log.used)], outputs)
    terminal.print_warnings(scenario.logs)
    result = evaluation.evaluate(scenario, make_context(settings, scenario.home_nets), settings.daily_budget)
    if report:
        shown.write_report(report, result)
    if format is Format.json:
        shown.print_json(result)
    else:
        terminal.print_facts(shown.facts(result))


def _need(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise HixdrError('This command needs the extra "train". In hixdr\'s folder, run: pip install ".[train]"')
