"""`hixdr incidents` and `hixdr why`."""

from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.options import Format, Level, State

if TYPE_CHECKING:
    from hixdr.store.incidents import Status

commands = typer.Typer()

_VERBS: "dict[str, Status]" = {"acknowledge": "acknowledged", "close": "closed", "reopen": "open"}
FormatOption = Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one object a line.")]


@commands.command()
def incidents(
    state: State,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="One to show. Or acknowledge, close or reopen, and then one or more."),
    ] = None,
    format: FormatOption = Format.table,
    min_severity: Annotated[
        Level | None, typer.Option(case_sensitive=False, help="The lowest severity to list. Default: medium.")
    ] = None,
    all: Annotated[bool, typer.Option("--all", help="Also list closed, false, merged and withdrawn ones.")] = False,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the incident's history.")] = "",
) -> None:
    """List the open incidents, show one, or acknowledge, close or reopen some.

    An ID may be cut to its first few characters.
    """
    from hixdr.outputs import stored as views
    from hixdr.store import incidents as kept
    from hixdr.store.database import Store, operator

    words = words or []
    status = _VERBS.get(words[0].lower()) if words else None
    if status and len(words) < 2:
        raise typer.BadParameter(f"say which incident to {words[0]}.", param_hint="ID")
    if not status and len(words) > 1:
        raise typer.BadParameter(f'"{words[0]}" is none of {", ".join(_VERBS)}, and one ID is shown at a time.')
    with Store(state) as store:
        if status:
            with store.transaction():
                found = [kept.triage(store, id, status, operator(), note) for id in words[1:]]
        elif words:
            found = [kept.load(store, words[0])]
        else:
            least = min_severity or store.fact("settings_in_force", {}).get("min_severity", "medium")
            found = kept.queue(store, least, every_status=all)

        if format is Format.json:
            views.print_documents(store, found)
        elif status:
            for one in found:
                print(f"{one.incident.id} is {one.status}.")
        elif words:
            views.print_whole(store, found[0])
        else:
            views.print_queue(found, least, kept.count_below(store, least))


@commands.command()
def why(
    host: Annotated[str, typer.Argument(metavar="HOST", help="An address or a host name.")],
    state: State,
    format: FormatOption = Format.table,
) -> None:
    """Show a host's scores, and why nothing was raised."""
    from hixdr.outputs.why import print_account
    from hixdr.service.why import account_of
    from hixdr.store.database import Store

    with Store(state) as store:
        print_account(account_of(store, host), as_json=format is Format.json)
