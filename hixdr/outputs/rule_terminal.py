"""Show an audit in a terminal: the counts, then the first few of each section, however many rules there are."""

from hixdr.outputs import rule_overview as overview
from hixdr.outputs.sheet import BOLD, DIM, PLAIN, Sheet
from hixdr.outputs.words import listed
from hixdr.rulesets import coverage
from hixdr.rulesets.audit import Audit
from hixdr.rulesets.tuning import Tuning

FAULTS_SHOWN = 10
ADVICE_SHOWN = 3
NOISY_SHOWN = 5
EFFECTS_SHOWN = 3
PASTED_ROWS = 30

_INDENT = 10
_THINNEST_SHOWN = 4


def print_audit(audit: Audit) -> None:
    page = Sheet()
    sections = overview.sections(audit)
    for label, text in overview.facts(audit):
        page.line((label.ljust(_INDENT), DIM), (text, PLAIN))
    page.line()
    page.line((f"{overview.headline(sections, audit)}.", BOLD))
    for section in sections:
        own = f"  ({section.own:,} in your own rules)" if 0 < section.own < len(section.entries) else ""
        page.line((f"{len(section.entries):>8,}  {section.title}{own}", PLAIN if section.entries else DIM))
    for section in sections:
        _add_section(page, section)
    _add_coverage(page, audit)
    if audit.tuning and audit.tuning.rules:
        _add_tuning(page, audit.tuning)
    page.line()
    for note in audit.notes:
        page.paragraphs([note], "Note")
    page.paragraphs(["--format json has everything, and --report FILE.html has more. No rule file was changed."])
    page.print()


def _heading(page: Sheet, title: str, shown: int = 0, total: int = 0) -> None:
    page.line()
    page.line((title, BOLD), (f"  first {shown} of {total:,}" if total > shown else "", DIM))


def _entry(page: Sheet, label: str, title: str) -> None:
    room = max(page.width - _INDENT, 20)
    page.line((f"{label:{_INDENT - 1}} ", BOLD), (title if len(title) <= room else f"{title[: room - 3]}...", PLAIN))


def _add_section(page: Sheet, section: overview.Section) -> None:
    if shown := section.entries[: FAULTS_SHOWN if section.is_fault else ADVICE_SHOWN]:
        _heading(page, section.title, len(shown), len(section.entries))
    for entry in shown:
        if entry.label:
            _entry(page, entry.label, entry.title)
            page.paragraphs([f"{entry.text} ({entry.place})"], indent=_INDENT)
        else:
            page.paragraphs([f"{entry.title}: {entry.text}"], hang=_INDENT)


def _add_coverage(page: Sheet, audit: Audit) -> None:
    _heading(page, overview.coverage(audit))
    if not audit.techniques:
        return

    def share(tactic: coverage.Tactic) -> float:
        return len(tactic.covered) / len(tactic.covered + tactic.uncovered)

    most = [f"{each.technique} {each.name or ''}".strip() + f" ({each.rules:,})" for each in audit.techniques]
    thinnest = sorted(audit.tactics, key=share)[:_THINNEST_SHOWN]
    least = [f"{each.tactic} ({len(each.covered)} of {len(each.covered + each.uncovered)})" for each in thinnest]
    page.paragraphs([listed(most, ADVICE_SHOWN)], "Most", indent=2)
    page.paragraphs([", ".join(least)], "Least", indent=2)


def _add_tuning(page: Sheet, tuning: Tuning) -> None:
    shown = tuning.rules[:NOISY_SHOWN]
    _heading(page, "Noisiest rules", len(shown), tuning.census.rules)
    for entry in shown:
        _entry(page, entry.noise.rule, f"{entry.noise.alerts:,} x {overview.name(entry)}")
        for label, text in overview.who(entry.noise):
            page.paragraphs([text], label, _INDENT)
        effects = overview.outcome(entry)
        rest = [f"And {len(effects) - EFFECTS_SHOWN} more."] if len(effects) > EFFECTS_SHOWN else []
        page.paragraphs(effects[:EFFECTS_SHOWN] + rest, "Tuning", _INDENT)
    _heading(page, f"{overview.savings(tuning)}.")
    for title, texts in overview.pastes(tuning).items():
        fitting = texts[: max(1, PASTED_ROWS // max(text.count("\n") + 1 for text in texts))]
        _heading(page, title, len(fitting), len(texts))
        # Not wrapped and not indented: these are to be copied.
        for row in "\n".join(fitting).split("\n"):
            page.line((row, PLAIN))
