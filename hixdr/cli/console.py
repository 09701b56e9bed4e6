"""`hixdr console` and `hixdr accounts`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from hixdr.cli.options import Config, State

commands = typer.Typer()
people = typer.Typer(no_args_is_help=True, help="Say who may use the console.")
commands.add_typer(people, name="accounts")

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the history will name this person.")]


class Role(StrEnum):
    viewer = "viewer"
    approver = "approver"


@commands.command()
def console(
    state: State,
    port: Annotated[int | None, typer.Option(min=0, max=65_535, metavar="N", help="Default: 8470.")] = None,
    config: Config = None,
) -> None:
    """Serve the analyst's pages on this machine, for a running service or a finished scan."""
    from hixdr.config import load_settings
    from hixdr.config.console import ConsoleSettings
    from hixdr.console.app import serve
    from hixdr.store.database import Store

    with Store(state) as store:
        in_force = store.fact("settings_in_force", {}).get("console", {})
    settings = load_settings(config).console if config else ConsoleSettings.model_validate(in_force)
    serve(state, settings if port is None else settings.model_copy(update={"port": port}))


@people.command("list")
def list_accounts(state: State) -> None:
    """Name the accounts and their roles."""
    from hixdr.outputs.sheet import print_rows
    from hixdr.store import accounts
    from hixdr.store.database import Store

    with Store(state) as store:
        print_rows(("NAME", "ROLE"), [(account.name, account.role) for account in accounts.listed(store)])


@people.command()
def add(
    name: Name,
    state: State,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="Only an approver changes anything.")] = Role.viewer,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    from hixdr.store import accounts
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        accounts.check_free(store, name)
        accounts.add(store, name, role.value, _password(), operator())
    print(f"{name} may log in as {role}.")


@people.command()
def password(name: Name, state: State) -> None:
    """Set a new password, and end the account's sessions."""
    from hixdr.store import accounts
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        accounts.set_password(store, accounts.load(store, name).name, _password(), operator())
    print(f"{name} has a new password.")


@people.command("role")
def set_role(name: Name, role: Annotated[Role, typer.Argument(case_sensitive=False)], state: State) -> None:
    """Make an account a viewer or an approver."""
    from hixdr.store import accounts
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        accounts.set_role(store, name, role.value, operator())
    print(f"{name} is {role} now.")


@people.command()
def remove(name: Name, state: State) -> None:
    """Remove an account, and end its sessions."""
    from hixdr.store import accounts
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        accounts.remove(store, name, operator())
    print(f"{name} has no account any more.")


def _password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline(4096).removeprefix("\ufeff").rstrip("\r\n")
