from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

from hixdr.learn.hybrid.examples import Examiner, harmless_events
from hixdr.learn.scenario import load_scenario
from hixdr.learn.simulator import site
from hixdr.learn.simulator.attacks import REPERTOIRE
from hixdr.learn.simulator.background import Background
from hixdr.learn.simulator.dice import Dice
from hixdr.learn.simulator.rhythms import DAY, scattered
from hixdr.learn.simulator.shapes import FIELDS, Shapes, described
from hixdr.learn.simulator.site import AGENTS, WIRE, Plan, Simulator
from hixdr.learn.simulator.world import Host, Service, World
from hixdr.models.bundle import SHIPPED
from hixdr.schema import EVENT

PLAN = Plan(3, DAY, WIRE | AGENTS, 0, 2, {"server": 1}, has_patch_day=False)


@pytest.fixture(scope="module")
def quiet(shared_data):
    return [load_scenario(shared_data / "scenarios" / name) for name in ("quiet-ubuntu", "quiet-home")]


def test_a_seed_gives_one_site_in_the_event_schema():
    one, same, other = (Simulator([]).site(Dice(seed), PLAN).events for seed in (1, 1, 2))

    assert one.equals(same)
    assert not one.equals(other)
    assert one.drop("attack").schema == EVENT


def test_every_attack_shows_in_its_subjects(monkeypatch):
    sites = []
    for attack in REPERTOIRE:
        monkeypatch.setattr(site, "REPERTOIRE", (attack,))
        sites.append(Simulator([]).site(Dice(3), PLAN))

    labels = Examiner(SHIPPED).simulated(sites).labels

    assert labels.filter(pl.col("weight") > 0).drop_nulls("attack")["site"].n_unique() == len(REPERTOIRE)


def test_an_attack_brings_no_kind_of_record_that_its_background_lacks(quiet):
    flows = quiet[0].events.filter(pl.col("hixdr.kind") == "flow")
    simulator = Simulator([Background(flows, quiet[0].home_nets)])

    sites = [simulator.site(Dice(seed), replace(PLAN, machines=0, copies=1, logged=WIRE)) for seed in range(10)]

    assert not {kind for own in sites for kind in own.events["hixdr.kind"].unique()} & {"dns", "http", "tls"}


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_a_classifier_cannot_tell_simulated_connections_from_real_ones_of_their_size(quiet, transport):
    events = [harmless_events(scenario) for scenario in quiet]
    # The simulator borrows from other records than those that it is compared with.
    real = described(pl.concat(part.gather_every(2) for part in events)).filter(
        pl.col("seconds") <= 120, transport=transport
    )
    real = real.filter(pl.col("source.port") >= 1024, outcome="answered").sample(1200, seed=1)
    world = World(Dice(1), Shapes([part.gather_every(2, offset=1) for part in events]), 2 * DAY)
    world.act(Host("10.0.0.5", "desktop", WIRE))
    for size in real["source.bytes"] + real["destination.bytes"]:
        service = Service([], transport=transport, size=size, spread=0)
        world.connect(scattered(world.dice, 0, DAY, 1), "10.0.0.5", "192.0.2.1", 443, service)
    simulated = described(next(world.recorder.frames(2 * DAY)))

    def traits(flows):
        micros = pl.col("@timestamp").dt.microsecond()
        per_packet = (pl.col(f"{side}.bytes") / pl.col(f"{side}.packets") for side in ("source", "destination"))
        more = [micros, micros % 1000, pl.col("seconds") * 1e6 % 1000, pl.col("source.port") % 256, *per_packet]
        return flows.select(*FIELDS, "source.port", *(trait.alias(str(n)) for n, trait in enumerate(more))).to_numpy()

    rows, is_real = np.vstack([traits(real), traits(simulated)]), np.repeat([1, 0], len(real))
    # Copies of one connection stay in one fold, or the classifier would only have to remember them.
    folds = {"groups": rows[:, 0] * 1e9 + rows[:, 1], "cv": GroupKFold(3, shuffle=True, random_state=0)}
    auc = cross_val_score(
        HistGradientBoostingClassifier(random_state=0), rows, is_real, scoring="roc_auc", **folds
    ).mean()

    assert auc < 0.6
