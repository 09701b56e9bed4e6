"""From the settings to what the engine is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from hixdr.config import Settings
from hixdr.config.site import Allowance
from hixdr.config.values import IPNetwork
from hixdr.detect.autoencoder import Autoencoder
from hixdr.detect.detector import Detector, load_networks
from hixdr.detect.rule_files import load_rules
from hixdr.detect.soft_rule import SoftRule
from hixdr.detect.tokens import hunches
from hixdr.engine import Context
from hixdr.errors import HixdrError
from hixdr.features.allowlist import Allowlist
from hixdr.features.home import HomeSurvey
from hixdr.features.measure import Site
from hixdr.models.bundle import SHIPPED
from hixdr.models.network import use_device
from hixdr.outputs.files import spare_inputs
from hixdr.rulesets.enrich import Enrichment
from hixdr.rulesets.meaning import Meaning
from hixdr.yaml_file import nearest


def make_context(settings: Settings, home_nets: Sequence[IPNetwork]) -> Context:
    use_device(settings.device)
    bundle = settings.models or SHIPPED
    detector = Detector(load_rules(settings.soft_rules), load_networks(bundle))
    _check_kinds(settings.allow, detector.rules)
    site = Site(home_nets, settings.inventory, Allowlist(_with_hunches(settings.allow, detector), detector.rules))
    # The text encoder is the largest model, and logs without alerts do not need it.
    meaning = cache(partial(Meaning, bundle))
    return Context(site, detector, Autoencoder(bundle), settings.max_state_rows, lambda texts: meaning().read(texts))


def enrichment(paths: Sequence[Path], outputs: Sequence[Path] = ()) -> Callable[[pl.DataFrame], pl.DataFrame]:
    if not paths:
        return lambda events: events
    from hixdr.outputs.rule_list import print_problems
    from hixdr.rulesets.corpus import read_rules

    corpus = read_rules([str(path) for path in paths])
    spare_inputs(corpus.files, outputs)
    print_problems(corpus.problems)
    return Enrichment(corpus.rules)


def with_techniques(findings: pl.DataFrame, context: Context) -> pl.DataFrame:
    """An alert whose rule names no technique gets the one that its description suggests."""
    texts = findings["signature"].drop_nulls().unique()
    if texts.is_empty():
        return findings
    suggested = findings["signature"].replace_strict(texts, context.read_meaning(texts.to_list())["technique"])
    named = pl.col("techniques")
    return findings.with_columns(pl.when(named.list.len() > 0).then(named).otherwise(suggested.str.split(",")))


def at_home(context: Context, home_nets: Sequence[tuple[IPNetwork, str]]) -> Context:
    return replace(context, site=replace(context.site, home_nets=[network for network, _ in home_nets]))


def home_of(settings: Settings, survey: HomeSurvey) -> list[tuple[IPNetwork, str]]:
    """Each network with the reason for it."""
    return [(network, "given") for network in settings.home_nets] or survey.networks()


def _with_hunches(entries: Sequence[Allowance], detector: Detector) -> list[Allowance]:
    """What the user allows of one soft rule must not come back because the networks alone object to it."""
    return [
        entry.model_copy(update={"rule": hunch.id})
        for entry in entries
        if (rule := detector.written.get(entry.rule or ""))
        for hunch in hunches()
        if (hunch.kind, hunch.subject, hunch.span) == (rule.kind, rule.subject, rule.span)
    ] + list(entries)


def _check_kinds(entries: Sequence[Allowance], rules: Mapping[str, SoftRule]) -> None:
    kinds = {rule.kind for rule in rules.values()}
    for kind in (entry.kind for entry in entries):
        if kind and kind not in kinds:
            raise HixdrError(f'allow: unknown kind "{kind}". The nearest known one is "{nearest(kind, kinds)}".')
