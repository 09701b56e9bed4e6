"""Write one case as a signed zip. Of all other incidents it holds salted digests, and so tells only their number."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel

from hixdr.errors import HixdrError
from hixdr.evidence import custody, layout, stix
from hixdr.evidence.layout import Broken, Custody, Head, Listing, Manifest
from hixdr.evidence.pseudonyms import Pseudonyms
from hixdr.evidence.verify import check_case
from hixdr.incidents.model import Incident
from hixdr.outputs import html
from hixdr.outputs.documents import plain
from hixdr.outputs.page import environment, render_page
from hixdr.store import chain, hashing, incidents, keys
from hixdr.store.database import Store

_LINES_SHOWN = 20
# All that a pseudonymised export says of an entry's details.
_HARMLESS = ("severity", "status", "verdict", "version", "pseudonymised")


@dataclass(frozen=True)
class Export:
    incident: str
    content: bytes
    signer: keys.Signer
    # By the real names. They are not in the zip.
    pseudonyms: dict[str, str]


def export(store: Store, id: str, who: str, pseudonymise: bool = False) -> Export:
    with store.transaction():
        stored = incidents.follow(store, id)
        incident, id = stored.incident, stored.incident.id
        chain.chain_drafts(store, "incident = ?", [id])
        chain.record(store, who, "exported", id, {"pseudonymised": pseudonymise})
        _, secret = chain.signing_key(store)
        signers, head = keys.signers(store), Head(**store.fact(chain.HEAD))
        own = custody.of_case(store, id)
        history = sorted([*own, *custody.in_force(store, own[0].entry)], key=lambda entry: entry.entry)
        document = store.db.execute("SELECT document FROM documents WHERE incident = ?", [id]).fetchone()[0].encode()
        originals = {} if pseudonymise else incidents.originals(store, id)
        lines = [line for part in custody.parts_of(store, id) for line in custody.lines_of(store, part)]

    # Links never change, so the service need not wait while they are read.
    digests = store.db.execute("SELECT digest FROM links WHERE entry BETWEEN ? AND ?", [own[0].entry, head.entry])
    entries = [_disclosed(entry) for entry in history]
    files = {
        layout.KEY: signers[-1].pem(),
        layout.INCIDENT: document,
        layout.LINES: _json_lines(lines),
        layout.CUSTODY: _json_lines(entries),
        layout.LINKS: "".join(f"{digest.hex()}\n" for (digest,) in digests).encode(),
    }
    manifest = Manifest(
        format=layout.FORMAT,
        incident=id,
        exported_by=who,
        pseudonymised=False,
        signers=signers,
        first_entry=own[0].entry,
        previous=own[0].previous.hex(),
        head=head,
        files={},
    )
    try:
        check_case(manifest, files)
    except Broken as error:
        raise HixdrError(
            f"{store.folder}: what is stored of incident {id} differs from what was signed, so it is not exported"
            f" ({str(error).rstrip('.')}). Restore the state from a backup."
        ) from None

    names = Pseudonyms(incident) if pseudonymise else None
    entries = [_masked(entry, names) if names or entry.subject in chain.CONTEXT else entry for entry in entries]
    if names:
        incident = names.cleaned(incident)
        files |= {layout.INCIDENT: _json(plain(incident)), layout.LINES: b""}
        hidden = {"incident": incident.id, "exported_by": names.of("analyst", who), "pseudonymised": True}
        manifest = manifest.model_copy(update=hidden)
    files[layout.CUSTODY] = _json_lines(entries)
    files[layout.STIX] = _json(stix.bundle(incident, signers[-1].owner, datetime.now(UTC)))
    files[layout.REPORT] = _report(incident, stored, originals, entries, manifest).encode()

    listings = {name: Listing.of(files[name]) for name in layout.MEMBERS if name in files}
    files[layout.MANIFEST] = _json(manifest.model_copy(update={"files": listings}).model_dump())
    files[layout.SIGNATURE] = secret.sign(files[layout.MANIFEST])
    if sum(map(len, files.values())) > layout.MOST_BYTES:
        raise HixdrError(
            f"Incident {id} would take more than the {layout.MOST_BYTES >> 30} GiB that an export may hold."
        )
    return Export(id, _zipped(files), signers[-1], names.names if names else {})


def _disclosed(entry: chain.Entry) -> Custody:
    hexed = {name: getattr(entry, name).hex() for name in ("salt", "previous", "signature")}
    return Custody.model_validate(vars(entry) | hexed | {"at": hashing.stamp(entry.at), "sealed": entry.sealed})


def _masked(entry: Custody, names: Pseudonyms | None) -> Custody:
    details = {name: value for name, value in entry.details.items() if name in _HARMLESS}
    if entry.subject == "settings":
        details = {"sections": ", ".join(entry.details)}
    elif entry.subject == "models":
        details = entry.details
    elif entry.what == "action" and names:
        details |= {"name": entry.details.get("name"), "target": names.target(entry.details.get("target"))}
    shown: dict[str, object] = {"salt": None, "details": details}
    if names:
        subject = entry.subject if entry.subject in chain.CONTEXT else names.of("incident", entry.subject)
        shown |= {"who": names.of("analyst", entry.who), "subject": subject}
    return entry.model_copy(update=shown)


def _report(
    incident: Incident,
    stored: incidents.Stored,
    originals: Mapping[int, incidents.Original],
    entries: list[Custody],
    manifest: Manifest,
) -> str:
    values = {
        "incident": incident,
        "status": stored.status,
        "findings": html.shown_findings(incident),
        "evidence": html.kept_evidence(originals, _LINES_SHOWN),
        "entries": entries,
        "custody": custody,
        "manifest": manifest,
    }
    return render_page(environment("hixdr.evidence"), "case.html", "report.css", values)


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"


def _json_lines(rows: Iterable[BaseModel]) -> bytes:
    return "".join(json.dumps(row.model_dump()) + "\n" for row in rows).encode()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in layout.MEMBERS:
            # An attacker's megabytes of one letter must not make the export look like a bomb.
            too_tight = layout.is_bomb(2 * len(files[name]), len(zlib.compress(files[name])))
            archive.writestr(name, files[name], zipfile.ZIP_STORED if too_tight else zipfile.ZIP_DEFLATED)
    return content.getvalue()
