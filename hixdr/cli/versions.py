"""`hixdr models`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from hixdr.cli.feedback import GroupState, Output, listing
from hixdr.cli.options import Format, State, need_training

if TYPE_CHECKING:
    from hixdr.store.versions import Version

commands = typer.Typer()
models = typer.Typer(invoke_without_command=True)
commands.add_typer(models, name="models")


@models.callback()
def models_group(context: typer.Context, state: GroupState = None, format: Output = Format.table) -> None:
    """Show drift and the models' versions. Update, promote or roll back."""
    if folder := listing(context, state, format):
        list_versions(folder, format)


@models.command("list")
def list_versions(state: State, format: Output = Format.table) -> None:
    """The versions, newest first, and what has drifted."""
    import json

    from hixdr.outputs.documents import plain
    from hixdr.outputs.sheet import print_rows
    from hixdr.outputs.terminal import print_facts
    from hixdr.store import drift, verdicts, versions
    from hixdr.store.database import Store

    with Store(state) as store:
        trained, base = versions.listed(store), str(versions.folder_of(store, 0))
        status = "earlier" if versions.with_status(store, "current") else "current"
        if format is Format.json:
            for version in trained:
                print(json.dumps(plain(version) | {"faults": version.trial.faults}))
            print(json.dumps({"number": 0, "status": status, "folder": plain(base)}))
            return
        rows = [(str(one.number), "stale" if one.stale else one.status, _account(one)) for one in trained]
        print_rows(("VERSION", "STATUS", "ABOUT"), [*rows, ("0", status, f"The models in {base}")])
        facts = [("Drift", note) for note in drift.notes(store) or ["None within the last day."]]
        if (tally := verdicts.tally(store)).precision is not None:
            facts += [("Right", f"{tally.true} of the {tally.true + tally.false} incidents that you judged.")]
        if candidate := versions.with_status(store, "shadow"):
            differences = versions.differences(store, candidate.number)
            facts += [("Adds" if reports else "Drops", about) for reports, about in differences]
    print()
    print_facts(facts)


@models.command()
def update(
    state: State,
    effort: Annotated[float, typer.Option(min=0.05, max=20, help="Scales the training.")] = 1,
    # For the service: at low priority, in hixdr's own name, and a failed trial is no fault of the command.
    unasked: Annotated[bool, typer.Option("--unasked", hidden=True)] = False,
) -> None:
    """Train a candidate on your verdicts.

    It judges nothing until it is promoted. The exit status is 1 if it fails its trial.
    """
    need_training("torch", "onnxscript", "sklearn")
    if unasked:
        os.nice(15)
        os.environ["OMP_NUM_THREADS"] = "1"
    from hixdr.outputs.terminal import print_facts
    from hixdr.store.chain import HIXDR
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        from hixdr.learn.update import candidate, training

        recipe = training.Recipe(steps=round(training.Recipe.steps * effort))
        version = candidate.update(store, HIXDR if unasked else operator(), recipe)
    advice = "The models in force stay." if version.trial.faults else "It runs in shadow until `hixdr models promote`."
    print_facts([("Trained", f"version {version.number}. {_account(version)}"), ("Next", advice)])
    raise typer.Exit(1 if version.trial.faults and not unasked else 0)


@models.command()
def promote(
    state: State,
    number: Annotated[int | None, typer.Argument(metavar="VERSION", min=1, help="Default: the candidate.")] = None,
) -> None:
    """Put a version in force. A running service takes it in at once."""
    from hixdr.store import versions
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        print(f"Version {versions.promote(store, number, operator()).number} is in force.")


@models.command()
def rollback(state: State) -> None:
    """Return to the version that was in force before."""
    from hixdr.store import versions
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        print(f"Version {versions.roll_back(store, operator())} is in force.")


def _account(version: "Version") -> str:
    from hixdr.outputs.words import moment

    trial, shadow = version.trial, version.shadow
    counts = (
        (trial.attacks_found, trial.known_attacks, "known attacks"),
        (trial.true_found, trial.called_true, "findings that you called true"),
        (trial.false_reported, trial.called_false, "that you called false"),
    )
    reports = ", ".join(f"{now} (was {was}) of {of} {what}" for (was, now), of, what in counts if of)
    sentences = [f"Made by {version.who}, {moment(version.made_at)}.", f"It reports {reports}."]
    if trial.faults:
        sentences += [f"It failed, since it {' and '.join(trial.faults)}."]
    if shadow.hours:
        sentences += [
            f"In {shadow.hours:g} h of shadow it kept {shadow.both} behaviours, dropped {shadow.only_current} "
            f"and added {shadow.only_candidate}."
        ]
    return " ".join(sentences)
