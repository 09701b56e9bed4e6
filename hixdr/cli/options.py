"""Options that several commands take, and the settings that they override."""

from collections.abc import Sequence
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hixdr.errors import missing_extra

if TYPE_CHECKING:
    from hixdr.config import Settings


class Format(StrEnum):
    table = "table"
    json = "json"


class Level(StrEnum):
    low = "low"
    medium = "medium"
    high = "high"
    critical = "critical"


class Processor(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


def file_option(help: str, metavar: str = "FILE") -> Any:
    return typer.Option(help=help, metavar=metavar, dir_okay=False, readable=False)


Logs = Annotated[list[str], typer.Argument(metavar="PATH", help="Log files, folders, or - for standard input.")]
HomeNets = Annotated[
    list[str] | None,
    typer.Option(metavar="CIDR", help="A protected network; may be repeated. Default: private and local ones."),
]
Config = Annotated[Path | None, file_option("The settings file.", "FILE.yaml")]
State = Annotated[Path, typer.Option(metavar="DIR", help="The folder in which hixdr keeps its state.")]
Device = Annotated[Processor | None, typer.Option(case_sensitive=False, help="Where the models run. Default: cpu.")]
Models = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Models from `hixdr train`. Default: the shipped ones.")
]


def settings_from(
    config: Path | None, home_net: list[str] | None, outputs: Sequence[Path], **flags: object
) -> "Settings":
    """`outputs` are all the files that will be written."""
    from hixdr.config import Settings, load_settings
    from hixdr.config.values import parse_network
    from hixdr.outputs.files import check_places, spare_inputs

    settings = load_settings(config) if config else Settings()
    try:
        flags["home_nets"] = tuple(parse_network(text) for listed in home_net or () for text in listed.split(","))
    except ValueError as error:
        raise typer.BadParameter(f"{error}.", param_hint="--home-net") from None
    settings = settings.model_copy(update={name: value for name, value in flags.items() if value})
    check_places(outputs)
    folders = [*settings.soft_rules, *filter(None, [settings.models])]
    read = [*filter(None, [config]), *folders, *(path for folder in folders for path in folder.rglob("*"))]
    spare_inputs(map(str, read), outputs)
    return settings


def need_training(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise missing_extra("train", "This command")
