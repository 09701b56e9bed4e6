"""`hixdr respond`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.options import Format, State

if TYPE_CHECKING:
    from hixdr.store.database import Store
    from hixdr.store.ledger import Entry

commands = typer.Typer()
respond = typer.Typer(no_args_is_help=True, help="List, approve, reject and undo actions.")
commands.add_typer(respond, name="respond")

Id = Annotated[int, typer.Argument(metavar="ID", help="An action's number, from `hixdr respond list`.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the incident's history.")]
Shape = Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one action a line.")]
_LISTED = 50


@respond.command("list")
def list_actions(
    state: State,
    incident: Annotated[str | None, typer.Argument(metavar="INCIDENT", help="Only this incident's.")] = None,
    all: Annotated[bool, typer.Option("--all", help=f"Not only the last {_LISTED} of those that are over.")] = False,
    format: Shape = Format.table,
) -> None:
    """List what waits for you, what is in force, and what was done, refused or only shown."""
    from hixdr.store import incidents, ledger
    from hixdr.store.database import Store

    with Store(state) as store:
        if incident:
            entries = ledger.of_incident(store, incidents.follow(store, incident).incident.id)
        elif all or format is Format.json:
            entries = ledger.listing(store)[::-1]
        else:
            over = [entry for entry in ledger.listing(store, limit=_LISTED) if entry.status not in ledger.LIVE]
            entries = [*ledger.listing(store, ledger.LIVE), *over]
        _show(store, entries, format)


@respond.command()
def approve(id: Id, state: State, format: Shape = Format.table) -> None:
    """Approve an action. The service checks its target again, and carries it out."""
    from hixdr.respond import people
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        people.approve(store, id, operator())
        entry = people.awaited(store, [id], "intended")[0]
        _show(store, [entry], format)
    if entry.status not in ("pending", "intended", "active"):
        raise typer.Exit(1)


@respond.command()
def reject(id: Id, state: State, note: Note = "", format: Shape = Format.table) -> None:
    """Reject an action. It is not proposed again for that incident."""
    from hixdr.respond import people
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        _show(store, [people.reject(store, id, operator(), note)], format)


@respond.command()
def undo(
    state: State,
    id: Annotated[int | None, typer.Argument(metavar="ID", help="An action's number.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Lift everything, and pause automatic actions.")] = False,
    note: Note = "",
    format: Shape = Format.table,
) -> None:
    """Lift one action or all, whether or not the service runs. Exits with 1 if something is still in force."""
    from hixdr.respond import people
    from hixdr.store.database import Store, operator

    if all == (id is not None):
        raise typer.BadParameter("give either an action's ID or --all.")
    with Store(state) as store:
        who = operator()
        entries = people.undo_all(store, who, note) if id is None else [people.undo(store, id, who, note)]
        _show(store, entries, format)
    if any(at.state in ("due", "placed", "stuck") for entry in entries for at in entry.placements):
        raise typer.Exit(1)


@respond.command()
def resume(state: State) -> None:
    """Allow automatic actions again after `undo --all`."""
    from hixdr.respond import people
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        people.resume(store, operator())
    print("Automatic actions are not paused.")


def _show(store: "Store", entries: Sequence["Entry"], format: Format) -> None:
    from hixdr.outputs.actions import print_actions
    from hixdr.respond.people import PAUSED

    print_actions(store, entries, paused=store.fact(PAUSED, False), as_json=format is Format.json)
