"""From the settings to what the engine is given."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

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
from hixdr.features.measure import Site
from hixdr.models.bundle import SHIPPED
from hixdr.rulesets.meaning import Meaning
from hixdr.yaml_file import nearest


def make_context(settings: Settings, home_nets: Sequence[IPNetwork]) -> Context:
    bundle = settings.models or SHIPPED
    detector = Detector(load_rules(settings.soft_rules), load_networks(bundle))
    _check_kinds(settings.allow, detector.rules)
    site = Site(home_nets, settings.inventory, Allowlist(_with_hunches(settings.allow, detector), detector.rules))
    # The text encoder is the largest model, and logs without alerts do not need it.
    meaning = cache(partial(Meaning, bundle))
    return Context(site, detector, Autoencoder(bundle), settings.max_state_rows, lambda texts: meaning().read(texts))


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
