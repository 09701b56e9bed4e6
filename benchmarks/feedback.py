"""What one mark on each false incident saves, and what it costs: `python benchmarks/feedback.py`.

Each site is replayed twice, a day at a time. In one replay an analyst judges each evening's incidents.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from sites import Site, context_for

from hixdr.config import Settings
from hixdr.detect.findings import latest_versions
from hixdr.engine import State
from hixdr.features.allowlist import Allowlist
from hixdr.incidents.publish import publish
from hixdr.learn.simulator import chores
from hixdr.learn.simulator.rhythms import DAY, HOUR, timer
from hixdr.learn.simulator.site import AGENTS, WIRE
from hixdr.learn.simulator.world import Service, World
from hixdr.service.learning import as_learned
from hixdr.store import incidents
from hixdr.store.database import Store

MACHINES, VICTIMS, DAYS = 12, 6, 4
CONTEXT = context_for(Settings())


def irksome_habits(world: World) -> None:
    """The simulator's sites raise one false incident in three days. These raise some every day."""
    dice = world.dice
    scanner, saver, *pollers = dice.sample(world.hosts, 4)
    ports, service = dice.sample(range(1, 10_000), 200), Service([], serves=0.03, fails="refused")
    targets = dice.sample([host for host in world.hosts if host is not scanner], 3)
    world.act(scanner)
    for night in timer(dice, 2 * HOUR, world.span, DAY):
        for target in targets:
            world.connect(
                night + dice.many.uniform(0, 300, len(ports)), scanner.address, target.address, ports, service
            )
    chores.backups(world, saver)
    for host in pollers:
        world.act(host)
        name = dice.domain() if dice.chance(0.5) else None
        agent = Service(dice.outside(3 if name else 1), dice.odd_port(), name)
        world.call(host, agent, host.when_on(timer(dice, 0, world.span, dice.between(40, 200), 0.1)))


def replay(site: Site, store: Store | None) -> tuple[Counter[str], set[int]]:
    """A repeat is a false incident with a kind of finding that was false on that same host on an earlier day."""
    state, context, counts, found, seen = State(), CONTEXT, Counter[str](), set[int](), set[object]()
    for day in range(DAYS):
        state, judged = site.run(state, day * DAY, (day + 1) * DAY, context)
        findings = latest_versions(*(part.findings for part in judged if part.findings is not None))
        earlier = set(seen)
        for incident in publish(findings, context.detector, "medium", 1000)[0]:
            found |= (attacks := site.attacks_in(incident.findings))
            if not attacks:
                own = {(finding.host, finding.kind) for finding in incident.findings}
                counts.update(false=1, repeats=bool(own & earlier))
                seen |= own
            if store:
                incidents.put(store, incident, {})
                site.judge(store, incident)
        if store:
            allowlist = Allowlist(as_learned(store, Settings()).allow, context.detector.rules)
            context = replace(context, site=replace(context.site, allowlist=allowlist))
    return counts, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=12)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    without, marked = Counter[str](), Counter[str]()
    for seed in range(arguments.seed, arguments.seed + arguments.sites):
        site = Site(seed, MACHINES, DAYS * DAY, WIRE | AGENTS, VICTIMS, irksome_habits)
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
            (plain, all_found), (judged, found) = replay(site, None), replay(site, store)
        without.update(plain, attacks=len(all_found))
        marked.update(judged, attacks=len(found), lost=len(all_found - found))
        print(f"site {seed}: {dict(plain)} without marks, {dict(judged)} with, lost {all_found - found}", flush=True)
    print(f"without marks: {dict(without)}\nwith marks: {dict(marked)}")
    print(f"repeats fall by {1 - marked['repeats'] / without['repeats']:.1%}")


if __name__ == "__main__":
    main()
