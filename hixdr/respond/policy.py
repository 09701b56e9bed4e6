"""Choose what to do about each incident, and in which order a person should read them.

The playbook and the networks choose only among the actions that `targets` and `observation` leave open. Each incident
is run by itself, so that no result depends on its company.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hixdr.config import Settings
from hixdr.detect.rule_files import load_rules
from hixdr.detect.severity import SEVERITIES
from hixdr.incidents.model import Action, Alternative, Incident
from hixdr.models import bundle
from hixdr.models.network import Floats, Network
from hixdr.respond.observation import ACTION, FEATURES, OPEN, facts_of, flags_of, observe
from hixdr.respond.playbook import load_playbook, merits_by, ratings_by
from hixdr.respond.targets import ACTIONS, DISRUPTIVE, aims_of

SHIPPED = bundle.SHIPPED / "policy"
RANKING = "ranking"
_PREFERS = {"playbook": "The playbook puts it first", "dqn": "DQN rates it best", "ppo": "PPO rates it best"}


def load_policy(folder: Path, name: str) -> Network:
    return bundle.load_model(folder, name, features=list(FEATURES))


class Policy:
    def __init__(self, settings: Settings) -> None:
        chosen, folder = settings.policy, settings.policy.models or SHIPPED
        self._assets, self._method = chosen.assets, chosen.response
        self._response = load_playbook(folder) if self._method == "playbook" else load_policy(folder, self._method)
        self._ranking = load_policy(folder, RANKING) if chosen.ranking == "ppo" else None
        self._own_rules = _own_rules(settings.soft_rules)

    def advise(self, incidents: Sequence[Incident]) -> list[Incident]:
        """The incidents with their `action` and `priority`, highest priority first. Each is judged by itself."""
        advised = [replace(one, action=self.decide(one, ()), priority=self._priority(one)) for one in incidents]
        return sorted(advised, key=lambda incident: -incident.priority)

    def decide(self, incident: Incident, taken: Sequence[str]) -> Action:
        """The next action. `taken` names those already carried out for it, and none but `observe` comes twice."""
        if incident.log_odds < SEVERITIES["medium"]:
            return Action("observe", None, reason="Nothing is done about an incident of low severity.")
        aims = aims_of(incident, self._own_rules)
        seen = self._seen(incident, list(aims), taken)
        merits, words = self._rated(seen)
        ranked = sorted((name for name in ACTIONS if seen[0, OPEN][ACTION[name]]), key=lambda n: -merits[ACTION[n]])
        ratings = dict(zip(ACTIONS, words, strict=True))

        lead = incident.findings[0]
        asked, is_high = lead.grounds.remedy, incident.log_odds >= SEVERITIES["high"]
        if lead.rule in self._own_rules and is_high and asked in aims and asked not in taken:
            name, reason = asked, f"Your rule {lead.rule} asks for it."
        elif len(ranked) == 1:
            name, reason = ranked[0], "No other action is left."
        else:
            name, second = ranked[:2]
            reason = f"{_PREFERS[self._method]} ({ratings[name]}). Next is {second} ({ratings[second]})."
        if asked in DISRUPTIVE and asked not in taken and asked != name:
            if not lead.grounds.proven and asked not in aims:
                reason += f" {asked} is ruled out: with no completed handshake, the evidence could be forged."
            elif not is_high:
                reason += " Nothing disruptive is proposed below high severity."
        others = tuple(Alternative(other, aims[other].target, ratings[other]) for other in ranked if other != name)
        return Action(name, aims[name].target, aims[name].finding, reason, others)

    def _priority(self, incident: Incident) -> float:
        if not self._ranking:
            return incident.log_odds
        lift = self._ranking.run("lift", seen=self._seen(incident, list(aims_of(incident)), ()))
        return round(incident.log_odds + float(lift[0]), 4)

    def _seen(self, incident: Incident, aimed: Sequence[str], taken: Sequence[str]) -> Floats:
        return observe(facts_of(incident, self._assets)[None], flags_of(aimed)[None], flags_of(taken)[None])

    def _rated(self, seen: Floats) -> tuple[Floats, list[str]]:
        """The merit of each of the `ACTIONS`, and the same in words."""
        if not isinstance(self._response, Network):
            return merits_by(self._response, seen)[0], ratings_by(self._response)
        merits = self._response.run("merits", seen=seen)[0]
        if self._method == "dqn":
            costs = (-merits * self._response.facts["unit"]).clip(0)
            return merits, [
                f"expected cost {cost:,.0f}" if cost >= 100 else f"expected cost {cost:.3g}" for cost in costs
            ]
        odds = np.exp(merits - merits.max())
        return merits, [f"preference {share:.1%}" for share in odds / odds.sum()]


def _own_rules(places: Sequence[Path]) -> set[str]:
    if not places:
        return set()
    shipped = load_rules()
    return {id for id, rule in load_rules(places).items() if id not in shipped or rule.action != shipped[id].action}
