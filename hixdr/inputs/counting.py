"""Enter what the adapters made of a batch of records in the tally of each record's log."""

from collections.abc import Mapping, Sequence

import polars as pl

from hixdr import schema
from hixdr.adapters.json_lines import NOT_A_RECORD
from hixdr.adapters.parsed import ORIGIN, Parsed
from hixdr.adapters.tally import Tally
from hixdr.inputs.framing import NOT_A_LOG

NAMED_FAULTS = 5
# All that is read of the events.
COLUMNS = (ORIGIN, "event.dataset")

_LOG = (pl.col(ORIGIN) // (1 << schema.POSITION_BITS)).alias("log")


def count(parsed: Parsed, tallies: Sequence[Tally] | Mapping[int, Tally]) -> None:
    for events in parsed.frames:
        for log, dataset, number in events.group_by(_LOG, "event.dataset").len().sort("event.dataset").iter_rows():
            tally = tallies[log]
            tally.used += number
            tally.datasets[dataset] = tally.datasets.get(dataset, 0) + number
    if parsed.ignored:
        for log, number in pl.concat(parsed.ignored).to_frame(ORIGIN).group_by(_LOG).len().iter_rows():
            tallies[log].ignored += number
    if parsed.faults:
        faults = pl.concat(parsed.faults).sort(ORIGIN, "cause")
        by_log = faults.group_by(_LOG).agg(pl.len(), pl.col(ORIGIN, "cause").head(NAMED_FAULTS))
        for log, number, origins, causes in by_log.iter_rows():
            tally = tallies[log]
            tally.malformed += number
            tally.faults += [(schema.split_origin(at)[1], cause) for at, cause in zip(origins, causes, strict=True)]
            del tally.faults[NAMED_FAULTS:]


def settle(tally: Tally) -> None:
    """A file that only mentions a log's keys is another kind of file, and not a log full of faults."""
    if tally.faults and tally.malformed == tally.read and all(cause == NOT_A_RECORD for _, cause in tally.faults):
        tally.skipped, tally.malformed, tally.faults = NOT_A_LOG, 0, []


def why_unusable(tallies: Sequence[Tally]) -> str:
    """One line for input that gave no event, from the log that came closest."""
    if not tallies:
        return "No usable input: there are no files. Give Suricata's eve.json, Wazuh's alerts.json or Zeek's logs."
    tally = max(tallies, key=lambda one: (bool(one.faults), bool(one.ignored), one.skipped != NOT_A_LOG))
    if tally.faults:
        position, cause = tally.faults[0]
        reason = f"{tally.unit} {position}: {cause}"
    elif tally.ignored:
        reason = "holds only kinds of record that hixdr has no use for"
    else:
        reason = next(iter(tally.warnings), None) or tally.skipped or "holds no records"
    others = f" (nor is there any in the other {len(tallies) - 1})" if len(tallies) > 1 else ""
    return " ".join(f"No usable record in {tally.path}{others}: {reason}".split())
