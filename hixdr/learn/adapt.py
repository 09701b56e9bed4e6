"""Train a bundle's networks further on a user's own logs."""

from dataclasses import replace
from pathlib import Path

from hixdr.engine import Context
from hixdr.errors import HixdrError
from hixdr.labels import Undecided
from hixdr.learn.evaluation import scan_scenario
from hixdr.learn.hybrid import build
from hixdr.learn.hybrid.examples import LEAST_BACKGROUND, harmless_events
from hixdr.learn.scenario import Scenario
from hixdr.models.bundle import copy_bundle

_LEAST_KEPT = 0.97


def adapt(
    scenario: Scenario, censor: Context | None, start: Path, output: Path, seed: int, effort: float
) -> list[tuple[str, str]]:
    """Save into `output`, and return labelled lines on how it went. What `censor` reports is left out."""
    parts, facts = build.load_parts(start), []
    if censor:
        scenario = _censored(scenario, censor)
        facts += [("Left", f"out of training: {', '.join(scenario.labels.undecided.addresses) or 'nothing'}")]
    if (harmless := len(harmless_events(scenario))) < LEAST_BACKGROUND:
        raise HixdrError(
            f"Training needs {LEAST_BACKGROUND} records that are clear of attacks and suspects. "
            f"These logs have {harmless} among {len(scenario.events)}."
        )
    copy_bundle(start, output)
    scaled = build.ADAPTING.scaled(effort)
    corpus = build.gather([scenario], output, seed, scaled.sites)
    before = build.checked(corpus.validation, start)
    after = build.fit(corpus, output, seed, scaled, parts)

    def outcome(measured: dict[str, float]) -> str:
        return (
            "{simulated_attacks_found} of {simulated_attacks} simulated attacks found, with "
            "{false_incidents_per_site_day} false incidents per site and day"
        ).format_map(measured)

    used = f"{harmless:,} harmless records and {len(scenario.labels.attacks)} labelled attacks"
    advice = "Scan with --models and that folder to use them."
    if after["simulated_attacks_found"] < before["simulated_attacks_found"] * _LEAST_KEPT:
        advice = "They find fewer attacks. Keep the models that you have, or check the labels and raise --effort."
    return [("Used", used), *facts, ("Before", outcome(before)), ("After", outcome(after)), ("Next", advice)]


def _censored(scenario: Scenario, context: Context) -> Scenario:
    """An attack in the logs must not be learned as harmless."""
    incidents = scan_scenario(scenario, context, 1).incidents
    suspects = {finding.peer or finding.host for incident in incidents for finding in incident.findings}
    # A host with no address is named, and a name is no valid address.
    undecided = Undecided.model_construct(addresses=tuple(sorted(suspects)))
    return replace(scenario, labels=scenario.labels.model_copy(update={"undecided": undecided}))
