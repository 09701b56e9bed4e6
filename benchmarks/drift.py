"""Drift, recovery, poisoning and a slow ramp, on simulated sites: `python benchmarks/drift.py [PART...]`."""

import argparse
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from sites import Site, context_for

from hixdr.config import Settings
from hixdr.config.learning import LearningSettings
from hixdr.detect.findings import latest_versions
from hixdr.engine import Context, Judged, State
from hixdr.incidents.publish import with_ids
from hixdr.learn.simulator.rhythms import DAY, HOUR, at_rate, timer
from hixdr.learn.simulator.site import AGENTS, WIRE
from hixdr.learn.simulator.world import Service, World
from hixdr.learn.update import candidate
from hixdr.learn.update.known import load_known
from hixdr.learn.update.training import Recipe
from hixdr.service import learning, updates
from hixdr.service.publisher import Publisher, Scope
from hixdr.store import drift, incidents, verdicts
from hixdr.store.database import Store
from hixdr.store.incidents import Original

SETTINGS = Settings()
CHANGE, END, MACHINES = 31.6 * HOUR, 56 * HOUR, 20


def relays(world: World) -> None:
    """A remote-support agent on every machine polls a relay by its address, and gets another every few hours."""
    dice = world.dice
    for host in world.hosts:
        world.act(host)
        for start in timer(dice, CHANGE, world.span, 3 * HOUR):
            times = timer(dice, start + dice.uniform(0, 45), start + 3 * HOUR, 45, 0.05)
            world.call(host, Service(dice.outside(), 7451, size=1300, spread=0.05), host.when_on(times))


def lookups(world: World) -> None:
    """A virus scanner on every machine asks about files through DNS, under a domain that changes every few hours."""
    dice = world.dice
    for start in timer(dice, CHANGE, world.span, 3 * HOUR):
        domain = dice.domain()
        for host in world.hosts:
            world.act(host)
            times = host.when_on(at_rate(dice, start, start + 3 * HOUR, 4000))
            world.look_up(
                host, times, [f"{dice.noise(32, '0123456789abcdef')}.{domain}" for _ in times], question_type="TXT"
            )


CHANGES = (relays, lookups)


@contextmanager
def new_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
        yield store


def watch(store: Store, judged: list[Judged]) -> None:
    with store.transaction():
        for watcher in learning.watchers(SETTINGS):
            for part in judged:
                watcher.judged(store, part)


def reports(seed: int) -> None:
    context = context_for(SETTINGS)

    def reported(site: Site, span: float) -> list[float]:
        with new_store() as store:
            watch(store, site.run(State(), 0, span, context)[1])
            return [round((one.reported.timestamp() - CHANGE) / 60) for one in drift.listed(store)]

    sizes = ((8, WIRE | AGENTS), (15, frozenset({"flow"})), (20, WIRE), (30, WIRE | AGENTS), (60, AGENTS))
    for number, (machines, logged) in enumerate(sizes * 2, seed):
        print(f"steady, {machines} machines, 4 days: {len(reported(Site(number, machines, 4 * DAY, logged), 4 * DAY))}")
    for change in CHANGES:
        sites = (Site(number, MACHINES, 36 * HOUR, WIRE, 0, change) for number in range(seed, seed + 5))
        print(f"{change.__name__}: reported after {[reported(site, 36 * HOUR) for site in sites]} minutes", flush=True)


def no_lines(origins: Collection[int]) -> dict[int, Original]:
    return dict.fromkeys(origins, Original("", "line", None))


def triaged(site: Site, store: Store) -> tuple[State, float]:
    """Run hour by hour, with a verdict on each incident, until the service would start an update."""
    context, now, held = context_for(SETTINGS), CHANGE // HOUR * HOUR, list[pl.DataFrame]()
    state, judged = site.run(State(), 0, now, context)
    watch(store, judged)
    while now < END and not updates.is_due(store, SETTINGS.learning):
        state, judged = site.run(state, now, now := now + HOUR, context)
        watch(store, judged)
        held += [part.findings for part in judged if part.findings is not None]
        triage(site, store, held, context)
    return state, now


def triage(site: Site, store: Store, findings: list[pl.DataFrame], context: Context) -> None:
    if findings:
        publisher = Publisher(store, SETTINGS, context, no_lines, follows=False)
        publisher.publish(with_ids(latest_versions(*findings)), Scope.WHOLE)
    for stored in incidents.select(store, "status = 'open' AND severity != 'low'"):
        site.judge(store, stored.incident)


def false_findings(site: Site, state: State, start: float, context: Context) -> int:
    """Behaviours to read from twelve hours after the change to the end. No mark is in force."""
    results = [part.judgement.results for part in site.run(state, start, END, context)[1]]
    late = pl.concat(part for part in results if part is not None).filter(pl.col("end") >= (CHANGE + 12 * HOUR) * 1e6)
    return late.filter(pl.col("log_odds") >= 0)["key"].n_unique()


def poison(store: Store, share: float, seed: int) -> int:
    """Add verdicts that call attacks false. They are of the trial's own, so each one that takes is counted as lost."""
    tried = load_known()[1]
    (honest,) = store.db.execute("SELECT count(*) FROM examples WHERE slot > 0").fetchone()
    count = int(np.ceil(honest * share / (1 - share)))
    chosen = tried[np.random.default_rng(seed).choice(np.flatnonzero(tried.attacked), count, replace=False)]
    template = verdicts.listed(store)[0]
    with store.transaction():
        for number in range(count):
            verdicts.put(store, replace(template, subject=f"poison{seed}-{number}", incident=None, attack=False))
            row = [
                f"poison{seed}-{number}",
                chosen.apart[number],
                int(chosen.slots[number]),
                chosen.scenes[number].tobytes(),
            ]
            store.db.execute("""INSERT INTO examples VALUES (?, '', '', ?, '{"networks": 0}', ?, ?)""", row)
    return count


def recovery(seed: int) -> None:
    for change in CHANGES:
        steady, site = Site(seed, MACHINES, END, WIRE), Site(seed, MACHINES, END, WIRE, 0, change)
        with new_store() as store:
            recover(change.__name__, steady, site, store, seed, thorough=change is relays)


def recover(name: str, steady: Site, site: Site, store: Store, seed: int, thorough: bool) -> None:
    state, now = triaged(site, store)
    context = context_for(SETTINGS)
    print(
        f"{name}: update due after {(now - CHANGE) / HOUR:.1f} h, on {len(verdicts.listed(store))} verdicts. "
        f"False findings with no change: {false_findings(steady, State(), 0, context)}, "
        f"with no update: {false_findings(site, state, now, context)}",
        flush=True,
    )

    def attempt(label: str, recipe: Recipe) -> None:
        with tempfile.TemporaryDirectory() as folder:
            trial = candidate.train(store, Path(folder), recipe, seed)
            false = false_findings(site, state, now, context_for(Settings(models=Path(folder))))
        before, after = (found / trial.known_attacks for found in trial.attacks_found)
        outcome = f"recall {before:.1%} -> {after:.1%} of {trial.known_attacks}, faults {trial.faults}"
        print(f"  {label:28} false findings {false:4}, {outcome}", flush=True)

    attempt("as shipped", Recipe())
    attempt("without EWC", Recipe(consolidation=0))
    if thorough:
        attempt("without replay", Recipe(replay=0))
        attempt("with neither", Recipe(consolidation=0, replay=0))
    attempt(f"5% poisoned ({poison(store, 0.05, seed)})", Recipe())
    if thorough:
        attempt(f"a further 25% ({poison(store, 0.25, seed + 1)})", Recipe())
        attempt("the same, plain loss", Recipe(contamination=0))


def loop(seed: int) -> None:
    """As the service runs with `promote: automatic`: marks hold at once, and an update starts whenever one is due."""
    for change in CHANGES:
        site = Site(seed, MACHINES, END, WIRE, 0, change)
        for may_update in (False, True):
            with new_store() as store:
                early, late, made = run_loop(site, store, may_update)
            how = f"marks and {made} updates" if may_update else "marks alone"
            print(f"{change.__name__}, {how}: false findings {early} in 12 h, then {late}", flush=True)


def run_loop(site: Site, store: Store, may_update: bool) -> tuple[int, int, int]:
    """Behaviours to read in the first and the second twelve hours after the change, and the updates made."""
    automatic, now, made = LearningSettings(promote="automatic"), CHANGE // HOUR * HOUR, 0
    state, judged = site.run(State(), 0, now, context_for(SETTINGS))
    watch(store, judged)
    held, read = list[pl.DataFrame](), (set[int](), set[int]())
    while now < END:
        settings = learning.as_learned(store, SETTINGS)
        context = context_for(settings)
        state, judged = site.run(state, now, now := now + HOUR, context)
        watch(store, judged)
        for results in (
            context.site.allowlist.spare(part.judgement.results) for part in judged if part.findings is not None
        ):
            read[now > CHANGE + 12 * HOUR].update(results.filter(pl.col("log_odds") >= 0)["key"])
        held += [part.findings for part in judged if part.findings is not None]
        triage(site, store, held, context)
        updates.promote_if_ready(store, automatic)
        if may_update and now < CHANGE + 12 * HOUR and updates.is_due(store, automatic):
            candidate.update(store, "analyst", Recipe())
            made += 1
    return len(read[0]), len(read[1]), made


def ramp(seed: int) -> None:
    """The same upload on the last day: out of the blue, and after growing by a third every six hours for six days."""

    def peak(slowly: bool, number: int) -> tuple[float, float]:
        def thief(world: World) -> None:
            world.act(host := world.hosts[0])
            times = timer(world.dice, 0, world.span, HOUR / 2, 0.9)
            sizes = 2e8 * (4 / 3) ** np.minimum((times - 6 * DAY) / (6 * HOUR), 0)
            kept = slowly | (times >= 6 * DAY)
            world.hold(host, Service(["203.0.113.9"]), times[kept], 60, sizes[kept], sizes[kept] / 100)

        judged = Site(number, 6, 7 * DAY, frozenset({"flow"}), 0, thief).run(State(), 0, 7 * DAY, context)[1]
        results = pl.concat(part.judgement.results for part in judged if part.judgement.results is not None)
        results = results.filter(peer_address="203.0.113.9", kind="bulk_upload")
        last_day, read = results.filter(pl.col("end") >= 6 * DAY * 1e6), results.filter(pl.col("log_odds") >= 0)
        return last_day.select(pl.max("log_odds")).item(), (read.select(pl.min("end")).item() or np.nan) / 1e6 / DAY

    context = context_for(SETTINGS)
    for number in range(seed, seed + 5):
        print(
            "ramp: log-odds {:.1f} from day {:.1f}; sudden: {:.1f} from day {:.1f}".format(
                *peak(True, number), *peak(False, number)
            )
        )


def main() -> None:
    parts = {part.__name__: part for part in (reports, ramp, recovery, loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.seed)


if __name__ == "__main__":
    main()
