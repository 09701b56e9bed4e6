"""A soft rule: conditions that hold by degree, and the log-odds that follow from them.

    log-odds = BASE + degree * (rule's log-odds - BASE) + circumstances + models

The degree is the product of what the rule `needs`. Each circumstance that it `weighs` adds its own share, so that no
single fact, a port least of all, decides alone. A feature that is unknown counts for nothing.
"""

from collections.abc import Container
from functools import cached_property, reduce
from string import Formatter
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hixdr.config.values import OneOrMore
from hixdr.features.catalogue import CIRCUMSTANCES, MODELS, SPANS, features_of
from hixdr.features.memory import Array
from hixdr.features.subjects import Subject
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


class Facts:
    """Rows of features, as rules read them. Many rules ask the same of a row, so each answer is kept."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows
        self._values: dict[str, Array] = {}
        self._degrees: dict[tuple[str, tuple[float, float]], Array] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, feature: str) -> Array:
        """With NaN for what is unknown."""
        if feature not in self._values:
            self._values[feature] = self._rows.get_column(feature).cast(pl.Float64).to_numpy()
        return self._values[feature]

    def holds(self, feature: str, ramp: tuple[float, float]) -> Array:
        """From 0 at the ramp's first end to 1 at its second, on a logarithmic scale if both are positive."""
        if (feature, ramp) not in self._degrees:
            value, (zero, one) = self[feature].clip(min(ramp), max(ramp)), ramp
            if min(ramp) > 0:
                value, zero, one = np.log(value), np.log(zero), np.log(one)
            self._degrees[feature, ramp] = np.fmax((value - zero) / (one - zero), 0)
        return self._degrees[feature, ramp]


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
    # As `needs`, so that a feature can have a second ramp and be held to a band.
    limits: dict[str, Ramp] = Field(default_factory=dict)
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
        check("feature", [*self.when, *self.needed, *self.weighs], features)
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

    @property
    def needed(self) -> list[str]:
        return list({**self.needs, **self.limits})

    @cached_property
    def features(self) -> list[str]:
        """All that the log-odds depend on."""
        return list(dict.fromkeys([*self.needed, *self.weighs, *MODELS]))

    def judges(self, subject: Subject) -> bool:
        return (self.subject, self.span) == (subject.name, subject.span)

    def applies(self, facts: Facts) -> Array:
        scope = ((facts.holds(name, (0, 1)) > 0) == wanted for name, wanted in self.when.items())
        return reduce(np.logical_and, scope, self.degree(facts) > 0)

    def degree(self, facts: Facts, unknown: Container[str] = ()) -> Array:
        """Features that are `unknown` hold in full."""
        ramps = (*self.needs.items(), *self.limits.items())
        return reduce(np.multiply, (facts.holds(n, ramp) for n, ramp in ramps if n not in unknown))

    def behaviour(self, facts: Facts, unknown: Container[str] = ()) -> Array:
        """What the needed features add together."""
        return self.degree(facts, unknown) * (self.log_odds - BASE)

    def additions(self, facts: Facts, unknown: Container[str] = ()) -> dict[str, Array]:
        """What each circumstance and model adds by itself."""
        weighed = {n: facts.holds(n, weight.ramp) * weight.by for n, weight in self.weighs.items() if n not in unknown}
        return weighed | {
            name: np.where(np.isnan(facts[name]), 0, facts[name]) for name in MODELS if name not in unknown
        }

    def fused(self, facts: Facts) -> Array:
        return sum(self.additions(facts).values(), BASE + self.behaviour(facts))
