"""Show what is known of one host."""

import json
from dataclasses import dataclass

from hixdr.detect.severity import score_of
from hixdr.detect.tokens import hunches
from hixdr.outputs.documents import plain
from hixdr.outputs.sheet import BOLD, Sheet
from hixdr.outputs.stored import add_queue
from hixdr.outputs.words import counted, moment, named, score, spoken
from hixdr.store.hosts import Host, Total, Window
from hixdr.store.incidents import Stored

_RULES_SHOWN = 6


@dataclass(frozen=True)
class Account:
    address: str
    # None for an address that is only known as a peer, or whose traffic is all allowed.
    host: Host | None
    windows: list[Window]
    incidents: list[Stored]
    reasons: list[str]
    notes: list[str]

    @property
    def name(self) -> str | None:
        return self.host.name if self.host else None


def print_account(account: Account, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(plain(_document(account))))
        return
    sheet, windows = Sheet(), account.windows
    sheet.line((named(account.address, account.name), BOLD))
    if windows:
        records = counted(sum(window.records for window in windows), "record")
        span = f"{moment(windows[0].start)} to {moment(windows[-1].start, since=windows[0].start)} UTC"
        sheet.paragraphs([f"{records} in {counted(len(windows), 'window')}, {span}"], "Seen")
    sheet.paragraphs(account.reasons, "Why")
    sheet.paragraphs(account.notes, "Note")
    if account.incidents:
        sheet.line()
        add_queue(sheet, account.incidents)
    if peaks := _peaks(windows):
        sheet.line()
        rows = [(score(score_of(log_odds)), moment(window.start), behaviour(rule)) for rule, log_odds, window in peaks]
        sheet.rows(("SCORE", "WINDOW (UTC)", "HIGHEST-SCORING BEHAVIOUR"), rows)
    if windows and windows[-1].totals:
        sheet.line()
        totals = [(spoken(name), f"{total.value:,.0f}", _usual(total)) for name, total in windows[-1].totals.items()]
        sheet.rows(("LAST WINDOW", "VALUE", "USUAL"), totals)
    sheet.print()


def behaviour(rule: str) -> str:
    """Where only the networks object, the rule's id is no words that a reader knows."""
    kinds = {hunch.id: hunch.kind for hunch in hunches()}
    return f"{spoken(kinds[rule])} (networks only)" if rule in kinds else spoken(rule)


def _peaks(windows: list[Window]) -> list[tuple[str, float, Window]]:
    """Each rule's highest log-odds, highest first."""
    scored = sorted(((*window.nearest, window) for window in windows if window.nearest), key=lambda one: one[1])
    return sorted({one[0]: one for one in scored}.values(), key=lambda one: -one[1])[:_RULES_SHOWN]


def _usual(total: Total) -> str:
    return "{:,.0f} to {:,.0f}".format(*total.band) if total.band else "still learning"


def _document(account: Account) -> dict[str, object]:
    return {
        "host": account.address,
        "host_name": account.name,
        "reasons": account.reasons,
        "notes": account.notes,
        "incidents": [stored.incident.id for stored in account.incidents],
        "windows": [
            {
                "start": window.start,
                "records": window.records,
                "rule": window.nearest and window.nearest[0],
                "score": score_of(window.nearest[1]) if window.nearest else 0.0,
                "totals": window.totals,
            }
            for window in account.windows
        ],
    }
