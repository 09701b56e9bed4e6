"""`hixdr policy`."""

from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import Config, need_training, settings_from

commands = typer.Typer()
policy = typer.Typer(no_args_is_help=True, help="The learned response and ranking.")
commands.add_typer(policy, name="policy")


@policy.command()
def train(
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the policies.")],
    config: Config = None,
    state: Annotated[Path | None, typer.Option(metavar="DIR", help="Learn from the verdicts in this state.")] = None,
    effort: Annotated[float, typer.Option(min=0.01, max=20, help="Scales the training.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=1_000_000)] = 1,
) -> None:
    """Train the policies on your own costs and verdicts.

    The costs are policy.costs in the settings file.
    """
    need_training("torch", "onnxscript", "sklearn", "stable_baselines3")
    from hixdr.learn.response.build import retrain
    from hixdr.outputs.files import new_folder
    from hixdr.outputs.terminal import print_facts

    settings = settings_from(config, None, [])
    with new_folder(output) as draft:
        facts = retrain(settings.policy, state, draft, seed, effort)
    print_facts([("Saved", str(output)), *facts])
