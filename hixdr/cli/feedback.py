"""`hixdr feedback`, `hixdr marks` and `hixdr questions`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.options import Format, State
from hixdr.errors import HixdrError

if TYPE_CHECKING:
    from hixdr.store.marks import Mark

commands = typer.Typer()
marks = typer.Typer(invoke_without_command=True)
commands.add_typer(marks, name="marks")

_SHOWN_MARKS = 10

Number = Annotated[int, typer.Argument(metavar="MARK", help="Its number in `hixdr marks`.")]
Output = Annotated[Format, typer.Option("--format", case_sensitive=False)]
# For a group that lists by itself.
GroupState = Annotated[Path | None, typer.Option("--state", metavar="DIR", help="The folder of hixdr's state.")]


class Said(StrEnum):
    false_positive = "false-positive"
    true_positive = "true-positive"
    undo = "undo"


class Part(StrEnum):
    host = "host"
    peer = "peer"
    port = "port"
    user = "user"


def listing(context: typer.Context, state: Path | None, format: Format) -> Path | None:
    """The state to list, if no command of the group was named. One that was takes over the options before it."""
    if command := context.invoked_subcommand:
        context.default_map = {command: {"format": format} | ({"state": state} if state else {})}
        return None
    return state or context.fail("Missing option '--state'.")


@commands.command()
def feedback(
    id: Annotated[str, typer.Argument(metavar="ID", help="An incident's or a question's id, or its beginning.")],
    verdict: Annotated[Said, typer.Argument(case_sensitive=False, help="undo takes a verdict back.")],
    state: State,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the history.")] = "",
    name: Annotated[str | None, typer.Option(metavar="KIND", help="What you call this kind of attack.")] = None,
    whole: Annotated[bool, typer.Option("--all", help="Of a group of unrelated findings, judge them all.")] = False,
) -> None:
    """Say whether an incident is an attack.

    A false positive is silenced at once: that behaviour of that machine, and nothing else.
    """
    from hixdr.outputs.terminal import print_facts
    from hixdr.store import kinds, questions, verdicts
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        if verdict is Said.undo:
            undone = verdicts.take_back(store, id, operator())
            return print_facts(
                [("Undone", f"The verdict on {undone.incident or undone.subject} is gone, with its marks.")]
            )
        said = (id, verdict is Said.true_positive, operator(), note)
        is_question = questions.is_question(id)
        given = (
            questions.answer(store, *said, name=name)
            if is_question
            else verdicts.give(store, *said, name=name, whole=whole)
        )
        lacking = kinds.unfinished(store).get(given.verdict.name or "")
    facts = [("Noted", f"as a {verdict.replace('-', ' ')}: {given.verdict.summary}")]
    if kind := given.verdict.name:
        facts += [("Kind", f'"{kind}" needs {lacking} more alike.' if lacking else f'hixdr now looks for "{kind}".')]
    facts += [("Mark", f"{mark.number} silences {mark.text}.") for mark in given.marks[:_SHOWN_MARKS]]
    if more := given.marks[_SHOWN_MARKS:]:
        facts += [("", f"`hixdr marks` lists {len(more):,} more.")]
    if given.left:
        facts += [("Left", f"{given.left:,} of its findings, which may be unrelated. --all takes them too.")]
    return print_facts(facts)


@commands.command()
def questions(
    state: State,
    limit: Annotated[int, typer.Option(min=1, max=2000, help="How many to show.")] = 10,
    format: Output = Format.table,
) -> None:
    """List what hixdr is unsure of: one of each group of new or uncertain behaviours.

    Answer with `hixdr feedback`.
    """
    import json

    from hixdr.outputs.documents import plain
    from hixdr.outputs.sheet import print_rows
    from hixdr.outputs.words import moment
    from hixdr.store.database import Store
    from hixdr.store.questions import listed

    with Store(state) as store:
        asked = listed(store, limit)
    if format is Format.json:
        for question in asked:
            print(json.dumps(plain(question)))
    elif asked:
        rows = [(q.id, moment(q.time), "new" if q.new else f"{q.score:.2f}", str(q.alike), q.summary) for q in asked]
        print_rows(("ID", "TIME", "SCORE", "ALIKE", "BEHAVIOUR"), rows)
    else:
        print("hixdr has no questions.")


@marks.callback()
def marks_group(context: typer.Context, state: GroupState = None, format: Output = Format.table) -> None:
    """List, widen, expire or remove what feedback has silenced."""
    if folder := listing(context, state, format):
        list_marks(folder, format)


@marks.command("list")
def list_marks(state: State, format: Output = Format.table) -> None:
    """Newest first."""
    from hixdr.store.database import Store
    from hixdr.store.marks import listed

    with Store(state) as store:
        _print_marks(listed(store), format)


@marks.command()
def widen(
    number: Number,
    state: State,
    parts: Annotated[list[Part], typer.Option("--any", case_sensitive=False, help="May be repeated.")],
) -> None:
    """Let a mark hold for any host, peer, port or user."""
    from hixdr.store import marks
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        _print_marks([marks.widen(store, number, [part for part in marks.PARTS if part in parts], operator())])


@marks.command()
def expire(
    number: Number,
    state: State,
    at: Annotated[str, typer.Option(metavar="TIME", help="A date, a time from now such as 30d, or never.")] = "0s",
) -> None:
    """Have later records reported again."""
    from hixdr.store import marks
    from hixdr.store.database import Store, operator

    try:
        until = marks.parse_until(at)
    except ValueError as error:
        raise HixdrError(f"--at: {error}.") from None
    with Store(state) as store:
        _print_marks([marks.expire(store, number, until, operator())])


@marks.command()
def remove(number: Number, state: State) -> None:
    """Take a mark back. With the last of an incident's marks, the incident is open again."""
    from hixdr.outputs.terminal import print_facts
    from hixdr.store.database import Store, operator
    from hixdr.store.verdicts import take_back_mark

    with Store(state) as store:
        print_facts([("Removed", f"mark {number}: {take_back_mark(store, number, operator()).text}.")])


def _print_marks(shown: Sequence["Mark"], format: Format = Format.table) -> None:
    import json

    from hixdr.outputs.documents import plain
    from hixdr.outputs.sheet import print_rows
    from hixdr.outputs.words import moment

    if format is Format.json:
        for mark in shown:
            print(json.dumps(plain(mark) | {"text": plain(mark.text)}))
    elif shown:
        rows = [(str(m.number), m.incident, m.who, moment(m.until) if m.until else "-", m.text) for m in shown]
        print_rows(("MARK", "INCIDENT", "BY", "UNTIL", "SILENCES"), rows)
    else:
        print("Nothing is marked. `hixdr feedback ID false-positive` silences an incident's behaviour.")
