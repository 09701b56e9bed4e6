"""Train the networks, search the playbook, and save them as a bundle of their own."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from hixdr.config.policy import Costs, PolicySettings
from hixdr.incidents.model import Incident
from hixdr.learn.export import to_onnx
from hixdr.learn.response.agents import train_dqn, train_ppo, train_ranking
from hixdr.learn.response.cases import Cases
from hixdr.learn.response.environment import Queue, Response, Site
from hixdr.learn.response.measure import judged_sites
from hixdr.learn.response.trials import best_playbook, chooser, lifter, play, waits
from hixdr.learn.scenario import Scenario
from hixdr.models.bundle import save_model
from hixdr.respond.observation import FEATURES
from hixdr.respond.playbook import PLAYBOOK
from hixdr.respond.policy import RANKING, SHIPPED
from hixdr.store import incidents, verdicts
from hixdr.store.database import Store

# The share of the incidents to read that are true. The model card has 0.9 on small captures and 0.3 on a large site.
PRECISION = 0.5
_RESPONSES = ("playbook", "dqn", "ppo")
_SITES = 900
_EPISODES = 256
# Nine incidents in ten are low, and seldom read. They would be all that the ranking learns about.
_LOW_WEIGHT = 0.15


def build_policies(scenarios: Sequence[Scenario], detector: Path, seed: int) -> dict[str, float]:
    """The shipped ones, beside the detector whose errors they are to know."""
    folder = detector / SHIPPED.name
    Cases.of(judged_sites(scenarios, detector, _SITES)).save(folder)
    cases, site = lessons(folder), Site(Costs())
    train(cases, site, folder, seed)
    return {name: round(play(chooser(folder, name), cases, site).cost) for name in _RESPONSES}


def retrain(
    settings: PolicySettings, state: Path | None, output: Path, seed: int, effort: float
) -> list[tuple[str, str]]:
    """Save into `output`, and return labelled lines on how it went."""
    judged = _judged(state) if state else []
    cases, site = lessons(SHIPPED, judged), Site(settings.costs)
    train(cases, site, output, seed, effort)

    def outcome(folder: Path) -> tuple[float, str]:
        played = play(chooser(folder, settings.response), cases, site)
        wait = waits(lifter(folder), cases.where(cases.to_read))[0]
        return played.cost, (
            f"a simulated incident costs {played.cost:,.6g}, and 100 of them bring {100 * played.wrong_actions:.1f} "
            f"wrong disruptions. A true one is read after {wait:.2f} others"
        )

    (old, before), (new, after) = outcome(SHIPPED), outcome(output)
    advice = "Set policy.models to that folder to use them."
    if new > old * 1.02:
        advice = "They cost more than the shipped ones. Keep those, or raise --effort."
    each = ", ".join(f"{name} {play(chooser(output, name), cases, site).cost:,.6g}" for name in _RESPONSES)
    costs = ", ".join(f"{name} {cost:,g}" for name, cost in settings.costs)
    used = f"{len(judged):,} of your verdicts, {sum(attack for _, attack in judged):,} of them true; {costs}"
    return [("Used", used), ("Shipped", before), ("Yours", after), ("Each", each), ("Next", advice)]


def lessons(folder: Path, judged: Sequence[tuple[Incident, bool]] = ()) -> Cases:
    return Cases.load(folder).split()[0].at_precision(PRECISION).with_verdicts(judged).smoothed()


def train(cases: Cases, site: Site, output: Path, seed: int, effort: float = 1) -> None:
    # The networks are too small to gain from more, and one thread gives the same result every time.
    torch.set_num_threads(1)
    queued = replace(cases, weight=cases.weight * np.where(cases.to_read, 1, _LOW_WEIGHT))
    networks = {
        "dqn": train_dqn(Response(cases, site, _EPISODES), seed, effort),
        "ppo": train_ppo(Response(cases, site, _EPISODES), seed, effort),
        RANKING: train_ranking(Queue(queued, _EPISODES), seed, effort),
    }
    examples, facts = {"seen": torch.zeros(2, len(FEATURES))}, {"features": FEATURES, "unit": site.unit}
    training = {"effort": effort, "costs": site.costs.model_dump()}
    for name, network in networks.items():
        content = to_onnx(network, examples, ["lift" if name == RANKING else "merits"], facts)
        save_model(output, name, content, {"seed": seed, **training})
    save_model(output, PLAYBOOK, json.dumps(best_playbook(cases, site, effort)).encode(), training)


def _judged(state: Path) -> list[tuple[Incident, bool]]:
    """Each incident that has a verdict, with the score that the analyst saw."""
    with Store(state) as store:
        return [
            (replace(stored.incident, log_odds=verdict.log_odds), verdict.attack)
            for verdict in verdicts.listed(store)
            for stored in incidents.select(store, "id = ?", [verdict.subject])
        ]
