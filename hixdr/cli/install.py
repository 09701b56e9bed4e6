"""`hixdr install` and `hixdr uninstall`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hixdr.cli.options import file_option
from hixdr.errors import HixdrError

if TYPE_CHECKING:
    from hixdr.config.elastic import Cluster

commands = typer.Typer()


class Target(StrEnum):
    wazuh = "wazuh"
    suricata = "suricata"
    zeek = "zeek"
    kibana = "kibana"


def _switch(help: str) -> Any:
    return typer.Option(help=help, show_default=False)


Which = Annotated[Target, typer.Argument(case_sensitive=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]
Root = Annotated[
    Path, typer.Option(metavar="DIR", exists=True, file_okay=False, help="Take every path to lie under this folder.")
]
ToolConfig = Annotated[Path | None, file_option("ossec.conf, suricata.yaml or local.zeek, if not in its usual place.")]
Url = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="Kibana: its address, with /s/SPACE for a space.")
]
Login = Annotated[str | None, typer.Option(metavar="NAME", help="Kibana: the user to log in as.")]
PasswordFile = Annotated[Path | None, file_option("Kibana: holds the password. Default: $HIXDR_KIBANA_PASSWORD.")]
ApiKeyFile = Annotated[Path | None, file_option("Kibana: holds an API key, in place of a login.")]
CaFile = Annotated[Path | None, file_option("Kibana: the authority that signed its certificate.")]


@commands.command()
def install(
    tool: Which,
    dry_run: DryRun = False,
    root: Root = Path("/"),
    tool_config: ToolConfig = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Wazuh, Zeek: the account that runs hixdr. Default: hixdr.")
    ] = None,
    response: Annotated[bool | None, _switch("Also what hixdr needs to respond through the tool.")] = None,
    integration: Annotated[bool | None, _switch("Wazuh: hand alerts over, in place of reading alerts.json.")] = None,
    metrics: Annotated[bool | None, _switch("Wazuh: have agents report processor and memory use.")] = None,
    publish: Annotated[bool | None, _switch("Zeek: publish log records for the WebSocket source.")] = None,
    url: Url = None,
    login: Login = None,
    password_file: PasswordFile = None,
    api_key_file: ApiKeyFile = None,
    ca_file: CaFile = None,
) -> None:
    """Set up Wazuh, Suricata, Zeek or Kibana for hixdr.

    Keeps a backup, has the tool check its new settings, and rolls back if they fail. Restarts nothing. Options are
    remembered, so it can be run again after an upgrade.
    """
    switches = {"response": response, "integration": integration, "metrics": metrics, "publish": publish}
    server = {"url": url, "login": login, "password_file": password_file, "api_key_file": api_key_file}
    _work(
        True, tool, dry_run, root, {"tool_config": tool_config, "user": user, **switches, **server, "ca_file": ca_file}
    )


@commands.command()
def uninstall(
    tool: Which,
    dry_run: DryRun = False,
    root: Root = Path("/"),
    tool_config: ToolConfig = None,
    url: Url = None,
    login: Login = None,
    password_file: PasswordFile = None,
    api_key_file: ApiKeyFile = None,
    ca_file: CaFile = None,
) -> None:
    """Reverse `hixdr install`, keeping your later edits."""
    server = {"url": url, "login": login, "password_file": password_file, "api_key_file": api_key_file}
    _work(False, tool, dry_run, root, {"tool_config": tool_config, **server, "ca_file": ca_file})


def _work(installing: bool, target: Target, dry_run: bool, root: Path, options: dict[str, Any]) -> None:
    from hixdr.install import kibana, report, setup
    from hixdr.install.machine import Machine
    from hixdr.install.tools import TOOLS

    machine, kind = Machine(root.resolve()), TOOLS.get(target)
    given = {name: value for name, value in options.items() if value is not None}
    known = ("tool_config", *kind.options) if kind else ("url", "login", "password_file", "api_key_file", "ca_file")
    for name in sorted(given.keys() - set(known)):
        raise HixdrError(f"--{name.replace('_', '-')} is not an option for {target}.")
    if kind:
        if settings := given.pop("tool_config", None):
            given["settings"] = str(machine.inside(settings))
        plan = (setup.install if installing else setup.uninstall)(kind, machine, given, dry_run)
        report.print_plan(plan, dry_run, installing)
    elif "url" in given:
        outcome = (kibana.install if installing else kibana.uninstall)(_server(**given), machine, dry_run)
        report.print_changes(outcome.changes, outcome.remarks, outcome.backup, dry_run)
    else:
        report.print_by_hand(installing)


def _server(
    url: str,
    login: str | None = None,
    password_file: Path | None = None,
    api_key_file: Path | None = None,
    ca_file: Path | None = None,
) -> "Cluster":
    from pydantic import ValidationError

    from hixdr.config.elastic import Cluster

    password = {"file": password_file} if password_file else {"env": "HIXDR_KIBANA_PASSWORD"} if login else None
    api_key = api_key_file and {"file": api_key_file}
    try:
        return Cluster.model_validate(
            {"url": url, "user": login, "password": password, "api_key": api_key, "ca_file": ca_file}
        )
    except ValidationError as error:
        raise HixdrError(f"--url and its login: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
