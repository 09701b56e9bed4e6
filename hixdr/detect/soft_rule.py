"""A soft rule: conditions that hold by degree, and the log-odds that follow from them.

    log-odds = BASE + degree * (rule's log-odds - BASE) + circumstances + models

The degree is the product of what the rule `needs`. Each circumstance that it `weighs` adds its own share, so that no
single fact, a port least of all, decides alone. A feature that is unknown counts for nothing.
"""

import math
from functools import cached_property, reduce
from operator import mul
from string import Formatter
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hixdr.config import OneOrMore
from hixdr.features.catalogue import CIRCUMSTANCES, MODELS, SPANS, features_of
from hixdr.yaml_file import Strict, nearest

# The log-odds of an attack when nothing is known.
BASE = -8.0

# What a summary may name besides features.
LABELS = (
    "host",
    "peer",
    "target",
    "port",
    "service",
    "domain",
    "signature",
    "user",
    "as_user",
    "from_peer",
    "records",
    "duration",
)
FORMATS = ("count", "share", "bytes", "seconds", "hours")


def _distinct_ends(ramp: tuple[float, float]) -> tuple[float, float]:
    if ramp[0] == ramp[1]:
        raise ValueError("a ramp needs two different ends: the value that counts as 0, then the one that counts as 1")
    return ramp


def _flag_as_ramp(value: Any) -> Any:
    return {"true": (0, 1), "false": (1, 0)}.get(value.lower(), value) if isinstance(value, str) else value


Ramp = Annotated[tuple[float, float], BeforeValidator(_flag_as_ramp), AfterValidator(_distinct_ends)]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


def holds(feature: str, ramp: tuple[float, float]) -> pl.Expr:
    """From 0 at the ramp's first end to 1 at its second, on a logarithmic scale if both are positive."""
    value, (zero, one) = pl.col(feature).cast(pl.Float64), ramp
    if min(ramp) > 0:
        value, zero, one = value.clip(min(ramp), max(ramp)).log(), math.log(zero), math.log(one)
    return ((value - zero) / (one - zero)).clip(0, 1).fill_null(0)


class Circumstance(Strict):
    by: float
    ramp: Ramp = (0, 1)


class Example(Strict):
    about: str
    given: dict[str, float | bool]
    expect: Literal["nothing", "low", "read"]


class SoftRule(Strict):
    id: Name
    kind: Name
    subject: str
    over: str = ""
    techniques: OneOrMore[Annotated[str, Field(pattern=r"^T\d{4}(\.\d{3})?$")]] = ()
    summary: str
    when: dict[str, bool] = Field(default_factory=dict)
    needs: Annotated[dict[str, Ramp], Field(min_length=1)]
    log_odds: Annotated[float, Field(gt=BASE)]
    weighs: dict[str, Annotated[Circumstance, BeforeValidator(lambda v: v if isinstance(v, dict) else {"by": v})]] = (
        Field(default_factory=dict)
    )
    # Even a weak result belongs to whatever else befell the host at the time.
    joins_host: bool = False
    # The networks neither raise nor lower it.
    stands_alone: bool = False
    action: Literal["notify", "collect_evidence", "watch_peer", "block_peer", "block_domain", "isolate_host"] = "notify"
    examples: tuple[Example, ...] = ()

    @model_validator(mode="after")
    def _uses_known_names(self) -> Self:
        def check(what: str, names: Any, known: Any) -> None:
            for name in names:
                if name not in known:
                    raise ValueError(f'unknown {what} "{name}". The nearest known one is "{nearest(name, known)}"')

        check("subject", [self.subject], SPANS)
        check("span", [self.span], SPANS[self.subject])
        features = features_of(self.subject)
        check("feature", [*self.when, *self.needs, *self.weighs], features)
        check("feature", [name for example in self.examples for name in example.given], [*features, *MODELS])
        placeholders = [(name, spec) for _, name, spec, _ in Formatter().parse(self.summary) if name is not None]
        check("name in the summary", [name for name, _ in placeholders], [*features, *LABELS])
        check("format in the summary", [spec for name, spec in placeholders if name not in LABELS], FORMATS)
        if any(spec for name, spec in placeholders if name in LABELS):
            raise ValueError("in a summary, only features take a format")
        if CIRCUMSTANCES.keys() >= self.needs.keys():
            raise ValueError(f'a rule needs at least one feature of its subject, "{self.subject}"')
        return self

    @property
    def span(self) -> str:
        return self.over or SPANS[self.subject][0]

    @cached_property
    def features(self) -> list[str]:
        """All that the log-odds depend on."""
        return list(dict.fromkeys([*self.needs, *self.weighs, *MODELS]))

    @cached_property
    def applies(self) -> pl.Expr:
        scope = [pl.col(name).cast(pl.Boolean).fill_null(False) == wanted for name, wanted in self.when.items()]
        return pl.all_horizontal(self.degree > 0, *scope)

    @cached_property
    def degree(self) -> pl.Expr:
        return reduce(mul, (holds(name, ramp) for name, ramp in self.needs.items()))

    @cached_property
    def behaviour(self) -> pl.Expr:
        """What the needed features add together."""
        return self.degree * (self.log_odds - BASE)

    @cached_property
    def additions(self) -> dict[str, pl.Expr]:
        """What each circumstance and model adds by itself."""
        weighed = {name: holds(name, weight.ramp) * weight.by for name, weight in self.weighs.items()}
        return weighed | {name: pl.col(name).fill_null(0) for name in MODELS}

    @cached_property
    def fused(self) -> pl.Expr:
        return reduce(pl.Expr.add, self.additions.values(), BASE + self.behaviour)
