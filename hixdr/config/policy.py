"""Which policy proposes actions, and what it weighs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hixdr.config.values import Lower, Network, OneOrMore, Place
from hixdr.yaml_file import Strict

LEAST_VALUE, MOST_VALUE = 0.25, 4.0
# Beside a cost that is larger still, training no longer tells the mild actions apart.
_MOST_ATTACK_HOURS = 100
Cost = Annotated[float, Field(gt=0, le=1e12)]


class Costs(Strict):
    """In any one currency. Only `hixdr policy train` reads them."""

    # An hour of an unhindered attack on an ordinary machine.
    attack_hour: Cost = 200
    # Blocking something harmless, with the trust that it loses.
    wrong_block: Cost = 2000
    # An hour in which an ordinary machine is isolated.
    downtime_hour: Cost = 150
    analyst_hour: Cost = 80

    @model_validator(mode="after")
    def _can_be_weighed(self) -> Self:
        for name, cost in self:
            if cost > _MOST_ATTACK_HOURS * self.attack_hour:
                raise ValueError(f"{name} is {cost:g}, and may be at most {_MOST_ATTACK_HOURS} times attack_hour")
        return self


class Asset(Strict):
    hosts: OneOrMore[Network]
    # An ordinary machine has 1.
    value: Annotated[float, Field(ge=LEAST_VALUE, le=MOST_VALUE)]


class PolicySettings(Strict):
    # It costs a little less than the networks where a site differs from their training.
    response: Annotated[Literal["playbook", "dqn", "ppo"], Lower] = "playbook"
    ranking: Annotated[Literal["ppo", "score"], Lower] = "ppo"
    models: Place | None = None
    # The first entry that holds a machine counts.
    assets: tuple[Asset, ...] = ()
    costs: Costs = Field(default_factory=Costs)
