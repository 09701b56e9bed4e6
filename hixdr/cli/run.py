"""`hixdr run`."""

import logging
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.options import Config, Device, HomeNets, Models, State, settings_from
from hixdr.cli.process import tune_for_batches
from hixdr.errors import HixdrError

if TYPE_CHECKING:
    from hixdr.config import Settings

commands = typer.Typer()


@commands.command()
def run(
    state: State,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", help="Log files or folders.")] = None,
    home_net: HomeNets = None,
    config: Config = None,
    models: Models = None,
    device: Device = None,
    until_idle: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="End once nothing new has come for this long.")
    ] = None,
) -> None:
    """Follow logs, keep their incidents in the state folder, and send them on.

    The first start reads what is already there. SIGHUP reloads the settings, and SIGTERM stops it.
    """
    from hixdr.service.orders import Orders

    # Before the slow imports, since SIGHUP would end the process.
    orders = Orders()
    signal.signal(signal.SIGHUP, lambda *_: setattr(orders, "reload", True))
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: setattr(orders, "stop", True))

    tune_for_batches()
    from hixdr.service.run import Service
    from hixdr.store.database import Store
    from hixdr.store.lock import locked

    if Path("-") in (paths or ()):
        raise typer.BadParameter("standard input cannot be read again after a crash. Give a file.", param_hint="PATH")

    def load() -> "Settings":
        settings = settings_from(config, home_net, (), models=models, device=device and device.value)
        sources = settings.sources.model_copy(update={"files": tuple(paths)}) if paths else settings.sources
        for path in sources.files:
            if path.resolve().is_relative_to(state.resolve()):
                raise HixdrError(f"{path} lies in the state folder, where no log is read. Give another --state.")
        return settings.model_copy(update={"sources": sources})

    load()
    handler, log = logging.StreamHandler(), logging.getLogger("hixdr")
    handler.setFormatter(logging.Formatter("{asctime} {levelname}: {message}", "%Y-%m-%dT%H:%M:%S%z", style="{"))
    log.handlers, log.level = [handler], logging.INFO
    with Store(state, create=True) as store, locked(state):
        Service(store, load, config, orders).run(until_idle)
