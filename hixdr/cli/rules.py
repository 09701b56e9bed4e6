"""`hixdr rules list` and `hixdr rules audit`."""

from pathlib import Path
from typing import Annotated

import typer

from hixdr.cli.options import Format, file_option, settings_from

rules = typer.Typer(no_args_is_help=True, help="List, check and tune Suricata and Wazuh rules.")

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH", help="Rule files, folders, archives, or - for standard input.")
]
FormatOption = Annotated[Format, typer.Option(case_sensitive=False, help="JSON is one object a line.")]


@rules.command("list")
def list_rules(paths: Paths, format: FormatOption = Format.table) -> None:
    """Print every rule, the disabled ones too.

    The format of each file is told from its content. A broken rule is named on standard error.
    """
    from hixdr.outputs import rule_list
    from hixdr.rulesets.corpus import read_rules

    corpus = read_rules(paths)
    rule_list.print_problems(corpus.problems)
    rule_list.print_passed_over(paths, corpus.other_files)
    if format is Format.json:
        rule_list.print_json(corpus.rules)
    else:
        rule_list.print_table(corpus.rules)


@rules.command()
def audit(
    paths: Paths,
    logs: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Alerts to tune the rules against; may be repeated.")
    ] = None,
    format: FormatOption = Format.table,
    report: Annotated[Path | None, file_option("Write a self-contained HTML report.", "FILE.html")] = None,
    navigator: Annotated[
        Path | None, file_option("Write the coverage as an ATT&CK Navigator layer.", "FILE.json")
    ] = None,
    config: Annotated[
        Path | None, file_option("Settings. Only what they allow is ever suppressed.", "FILE.yaml")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A sentence-transformers model or folder. Default: hixdr's own.")
    ] = None,
) -> None:
    """Find broken, clashing, repeated and unusual rules, and tune the noisy ones.

    Logs may also be given among the PATHs. No rule file is changed: tuning lines are printed for you to paste.
    """
    from hixdr.outputs import rule_documents, rule_list, rule_terminal, terminal
    from hixdr.service.audit import audit_paths

    outputs = [path for path in (report, navigator) if path]
    settings = settings_from(config, None, outputs)

    result, tallies = audit_paths(paths, logs or [], settings, encoder, outputs)
    terminal.print_warnings(tallies)
    rule_list.print_passed_over(paths, set(result.corpus.other_files) - {tally.path for tally in tallies})
    if navigator:
        rule_documents.write_layer(navigator, result)
    if report:
        from hixdr.outputs.rule_report import write_report

        write_report(report, result)
    if format is Format.json:
        rule_list.print_problems(result.corpus.problems)
        rule_documents.print_audit(result)
    else:
        rule_terminal.print_audit(result)
