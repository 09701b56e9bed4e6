"""Audit rule files, and tune them against logs if there are any."""

from collections.abc import Sequence
from pathlib import Path

from hixdr.adapters.tally import Tally
from hixdr.config import Settings
from hixdr.errors import HixdrError
from hixdr.inputs.files import STDIN
from hixdr.inputs.reading import Reading
from hixdr.outputs.files import spare_inputs
from hixdr.outputs.progress import progress
from hixdr.rulesets.audit import Audit, audit
from hixdr.rulesets.corpus import read_rules
from hixdr.rulesets.meaning import load_encoder
from hixdr.rulesets.tuning import Tuning, tune


def audit_paths(
    paths: Sequence[str],
    log_paths: Sequence[str],
    settings: Settings,
    encoder_name: str | None,
    outputs: Sequence[Path],
) -> tuple[Audit, list[Tally]]:
    """With the logs that were read. `outputs` are all the files that will be written."""
    if STDIN in paths and STDIN in log_paths:
        raise HixdrError("Standard input can hold the rules or the logs, not both. Give one of them as a file.")
    corpus = read_rules(paths)
    spare_inputs(corpus.files, outputs)
    encoder = load_encoder(encoder_name)

    tuning: Tuning | None = None
    with Reading([*log_paths, *corpus.other_files]) as reading:
        try:
            with progress("Reading logs", reading.total_bytes) as advance:
                reading.load(advance, lambda _: None)
        except HixdrError:
            # What lies beside rule files is seldom a log, and need not be one.
            if log_paths or any(log.used for log in reading.logs):
                raise
        logs = [log for log in reading.logs if log.used or log.path not in corpus.other_files]
        spare_inputs((log.path for log in logs if log.used), outputs)
        if any(log.used for log in logs):
            tuning = tune(corpus.rules, reading.batches, reading.originals, settings.allow)
    return audit(corpus, encoder, tuning), logs
