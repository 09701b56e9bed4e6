"""`hixdr evidence`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import State, file_option

commands = typer.Typer()
evidence = typer.Typer(no_args_is_help=True, help="Export a case, verify an export, and manage the signing key.")
keys = typer.Typer(no_args_is_help=True, help="Show or replace the key that signs the chain.")
commands.add_typer(evidence, name="evidence")
evidence.add_typer(keys, name="key")

Id = Annotated[str, typer.Argument(metavar="ID", help="An incident's id, or its first few characters.")]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes into the chain.")]
KnownHash = Annotated[
    str | None, typer.Option("--head", metavar="HASH", help="A head that the SIEM has. It must lie on the chain.")
]


@evidence.command()
def export(
    id: Id,
    state: State,
    output: Annotated[Path, file_option("Where to write the zip.", "FILE.zip")],
    pseudonymise: Annotated[
        bool,
        typer.Option(
            "--pseudonymise", "--pseudonymize", help="Hide the site's machines and people, and all log lines."
        ),
    ] = False,
) -> None:
    """Write an incident's report, original lines, chain of custody and STIX bundle as one signed zip."""
    from hixdr.evidence import export
    from hixdr.outputs import files
    from hixdr.outputs.sheet import Sheet
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        files.spare_inputs((str(path) for path in state.iterdir() if path.suffix != ".zip"), [output])
        with files.private_file(output) as file:
            made = export.export(store, id, operator(), pseudonymise)
            with files.writing(output):
                file.write(made.content)
    sheet = Sheet(stderr=files.is_stream(output))
    sheet.paragraphs([f"Incident {made.incident} is in {output}, signed by {made.signer.owner}."])
    sheet.paragraphs([made.signer.key], "Key")
    if made.pseudonyms:
        sheet.paragraphs(["Keep this list to yourself. It is not in the zip."])
        shown = [(name, real) for real, name in made.pseudonyms.items() if not name.startswith(("finding", "asset"))]
        sheet.rows(["Pseudonym", "Stands for"], shown)
    sheet.print()


@evidence.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", readable=False)],
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="The signer's public key: its digits, or a file.")
    ] = None,
    head: KnownHash = None,
) -> None:
    """Check an export. If anything in it has changed, name the place and exit with 1."""
    from hixdr.evidence import verify
    from hixdr.outputs.sheet import Sheet

    with _failing(file):
        found = verify.verify(file, None if key is None else verify.read_key(key), _hash(head))
    manifest, signer, sheet = found.manifest, found.manifest.signers[-1], Sheet()
    kind = "a pseudonymised export" if manifest.pseudonymised else "an export"
    name = "one incident" if manifest.pseudonymised else f"incident {manifest.incident}"
    sheet.paragraphs([f"{file} is intact: {kind} of {name}."])
    sheet.paragraphs([f"by {manifest.exported_by} at {manifest.head.at}"], "Made")
    sheet.paragraphs([f"{found.entries:,} entries, up to entry {manifest.head.entry}", manifest.head.hash], "Chain")
    sheet.paragraphs([signer.owner, signer.key], "Signer")
    if len(verify.trusted(manifest.signers)) < len(manifest.signers):
        sheet.paragraphs(["An earlier key was lost, or did not vouch for the one after it."], "Warning")
    if key:
        sheet.paragraphs(["This is the key that you gave, or one that it vouched for."], "Trust")
    else:
        sheet.paragraphs(
            ["Anybody can sign with a key of their own. Ask the signer for theirs, and give --key."], "Trust"
        )
    sheet.print()


@evidence.command()
def check(state: State, head: KnownHash = None) -> None:
    """Check the whole chain of a state folder. If an entry has changed, name it and exit with 1."""
    from hixdr.evidence.verify import check_store
    from hixdr.store.database import Store

    with Store(state) as store, _failing(state):
        found = check_store(store, _hash(head))
    print(f"The chain is intact up to entry {found.entry}: {found.hash}" if found else "The chain has no entries yet.")


@evidence.command()
def hold(id: Id, state: State, note: Note = "") -> None:
    """Keep a case, however old it gets."""
    print(f"Incident {_set_hold(id, state, True, note)} is on hold: retention spares it.")


@evidence.command()
def release(id: Id, state: State, note: Note = "") -> None:
    """Let retention remove a case again."""
    print(f"Incident {_set_hold(id, state, False, note)} is not on hold.")


@keys.command()
def show(
    state: State, pem: Annotated[bool, typer.Option("--pem", help="Print the key in force as PEM.")] = False
) -> None:
    """List the public keys, the one in force first."""
    from hixdr.outputs.sheet import Sheet
    from hixdr.store import chain, hashing, keys
    from hixdr.store.database import Store

    with Store(state) as store, store.transaction():
        chain.signing_key(store)
        signers = keys.signers(store)[::-1]
    if pem:
        print(signers[0].pem().decode(), end="")
    else:
        sheet = Sheet()
        for signer in signers:
            told = [signer.key, f"{signer.owner}, since {hashing.stamp(signer.made_at)[:10]}"]
            sheet.paragraphs(told, "Current" if signer is signers[0] else "Earlier")
        sheet.print()


@keys.command()
def rotate(
    state: State,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Whose key it is, as `verify` will show.")] = None,
) -> None:
    """Sign with a new key from now on. The old one vouches for it, and is destroyed."""
    from hixdr.outputs.text import visible
    from hixdr.store import chain
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        chain.rotate(store, operator(), owner and visible(owner))
    show(state)


def _set_hold(id: str, state: Path, held: bool, note: str) -> str:
    from hixdr.evidence.custody import set_hold
    from hixdr.store.database import Store, operator

    with Store(state) as store:
        return set_hold(store, id, held, operator(), note)


def _hash(given: str | None) -> str | None:
    from hixdr.evidence.verify import read_hash

    return None if given is None else read_hash(given)


@contextmanager
def _failing(path: Path) -> Iterator[None]:
    from hixdr.evidence.layout import Broken
    from hixdr.outputs.sheet import Sheet

    try:
        yield
    except Broken as error:
        sheet = Sheet()
        sheet.paragraphs([f"{path} FAILED the check.", str(error)])
        sheet.print()
        raise typer.Exit(1) from None
