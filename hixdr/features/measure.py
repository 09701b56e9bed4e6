"""All the features of a batch: summaries per host, then the merge across the site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from hixdr.config.site import Machine
from hixdr.config.values import IPNetwork
from hixdr.features.alerts import ReadMeaning, alert_contacts, measure_alerts
from hixdr.features.allowlist import Allowlist
from hixdr.features.baseline import Baseline
from hixdr.features.contacts import Batch, make_batch
from hixdr.features.directory import Directory
from hixdr.features.event import EventFeatures, measure_events
from hixdr.features.hosts import measure_hosts, with_site
from hixdr.features.logins import login_attempts, measure_logins
from hixdr.features.lookups import measure_lookups
from hixdr.features.memory import Memory
from hixdr.features.pairs import measure_pairs
from hixdr.features.reach import measure_reach
from hixdr.features.remote_control import measure_remote_control
from hixdr.features.subjects import Subject
from hixdr.features.timing import measure_calls
from hixdr.features.web import measure_web
from hixdr.parallel import side_by_side


@dataclass(frozen=True)
class Site:
    """What the user has said about the site."""

    home_nets: Sequence[IPNetwork]
    inventory: Sequence[Machine]
    allowlist: Allowlist


@dataclass(frozen=True)
class Measurements:
    batch: Batch
    events: EventFeatures
    hosts: Subject
    subjects: list[Subject]
    baseline: Baseline
    directory: Directory


def measure(memory: Memory, events: pl.DataFrame, site: Site, read_meaning: ReadMeaning) -> Measurements:
    """`events` are whole windows, in order, with a `window` column."""
    batch = make_batch(memory, events, site.home_nets, site.inventory)
    directory = Directory(memory, batch, site.inventory)
    batch = site.allowlist.screen(batch, directory)

    own, all_alerts = replace(batch, contacts=memory.own(batch.contacts, batch.contacts["host"])), alert_contacts(batch)
    pairs, logins, alerts = measure_pairs(memory, own), login_attempts(own), memory.own(all_alerts, all_alerts["host"])
    measures = (
        measure_calls(memory, own, pairs),
        measure_reach(memory, pairs),
        measure_lookups(memory, own),
        measure_logins(memory, logins),
        measure_web(memory, own),
        measure_remote_control(memory, own),
        measure_alerts(memory, batch, all_alerts, read_meaning),
    )
    # Each has tables of its own in the memory.
    with side_by_side() as pool:
        found = [pool.submit(_measured, subjects) for subjects in measures]
        hosts = pool.submit(measure_hosts, memory, own, pairs, logins, alerts)
        baseline = Baseline(memory, own, pairs, alerts)
        features = measure_events(memory, batch, pairs, baseline)
    subjects = [*pairs.subjects, *(subject for part in found for subject in part.result())]
    return Measurements(batch, features, with_site(memory, hosts.result()), subjects, baseline, directory)


def _measured(subjects: Iterator[Subject]) -> list[Subject]:
    return list(subjects)
