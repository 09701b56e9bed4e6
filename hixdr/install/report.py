"""Tell the user what an installation changes, and what to do next."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from hixdr.install.kibana import OBJECTS
from hixdr.install.plan import Plan
from hixdr.outputs.sheet import BOLD, DIM, PLAIN, Sheet

_SETTINGS, _STATE = "/etc/hixdr/hixdr.yaml", "/var/lib/hixdr"
_SHOWN_LINES = 40


def print_plan(plan: Plan, dry_run: bool, installing: bool) -> None:
    tool, sheet = plan.tool, Sheet()
    changes = [("create", f"{folder.path}/") for folder in plan.folders]
    changes += [(edit.verb, str(edit.path)) for edit in plan.edits]
    remarks = list(plan.remarks)
    if changes and not dry_run:
        remarks.append(
            f"{tool.name} has checked its new settings."
            if plan.checked
            else f"The new settings have not passed a check by {tool.name}. Test them before you restart it."
        )
    _changes(sheet, changes, remarks, plan.backup, dry_run)
    if dry_run:
        for edit in plan.edits:
            lines = list(edit.diff())
            shown = lines if edit.verb == "change" else lines[:_SHOWN_LINES]
            _verbatim(sheet, [*shown, *[f"... and {len(lines) - len(shown)} more lines"] * (shown != lines)], 0)
    elif installing:
        _next_steps(sheet, plan)
    elif changes:
        sheet.paragraphs([f"Nothing was restarted. To finish, run: {tool.restart()}"])
        if kept := [str(folder.path) for folder in tool.folders() if tool.machine.real(folder.path).exists()]:
            sheet.paragraphs([f"The data in {' and '.join(kept)} stays."])
    sheet.print()


def print_changes(
    changes: Sequence[tuple[str, str]], remarks: Sequence[str], backup: Path | None, dry_run: bool
) -> None:
    sheet = Sheet()
    _changes(sheet, changes, remarks, backup, dry_run)
    sheet.print()


def print_by_hand(installing: bool) -> None:
    sheet = Sheet()
    step = "import this file" if installing else "delete the objects that this file lists"
    sheet.paragraphs(
        [
            "Nothing was changed. Give the dashboard's address with --url, or do it by hand: open Stack Management "
            f"(in Wazuh, Dashboards Management), then Saved Objects, and {step}:"
        ]
    )
    _verbatim(sheet, [str(OBJECTS)])
    sheet.print()


def _changes(
    sheet: Sheet, changes: Sequence[tuple[str, str]], remarks: Sequence[str], backup: Path | None, dry_run: bool
) -> None:
    title = "Nothing needs to change." if not changes else "This would be done:" if dry_run else "Done:"
    sheet.line((title, BOLD))
    for verb, name in changes:
        sheet.line((f"  {verb}  ", DIM), (name, PLAIN))
    sheet.paragraphs([*remarks, *([f"What was there before is in {backup}"] if backup else [])])


def _next_steps(sheet: Sheet, plan: Plan) -> None:
    tool, advice = plan.tool, plan.tool.advice()
    if "user" in tool.options and not tool.account and plan.folders:
        folders = " ".join(str(folder.path) for folder in plan.folders)
        advice.insert(0, f'There is no account "{tool.choices.user}". If hixdr runs as another, let it use {folders}')
    sheet.line()
    sheet.line(("Next:", BOLD))
    sheet.paragraphs([f"1. Restart {tool.name} when it suits you. Nothing was restarted."], indent=2, hang=3)
    _verbatim(sheet, [tool.restart()])
    sheet.paragraphs([f"2. Add this to hixdr's settings, such as {_SETTINGS}:"], indent=2, hang=3)
    _verbatim(sheet, yaml.safe_dump(tool.hixdr_settings(), sort_keys=False, width=10_000).splitlines())
    sheet.paragraphs(["3. Check, and start:"], indent=2)
    _verbatim(sheet, [f"hixdr {command} --config {_SETTINGS} --state {_STATE}" for command in ("doctor", "run")])
    sheet.paragraphs(advice)


def _verbatim(sheet: Sheet, lines: Sequence[str], indent: int = 5) -> None:
    sheet.line()
    for line in lines:
        sheet.line((" " * indent + line.expandtabs(), PLAIN))
    sheet.line()
