"""General knowledge from `knowledge.yaml`, as expressions."""

from importlib.resources import files
from typing import Any

import polars as pl
import yaml

KNOWLEDGE: dict[str, Any] = yaml.load(files(__package__).joinpath("knowledge.yaml").read_bytes(), yaml.CSafeLoader)


def port_in(*classes: str) -> pl.Expr:
    return pl.col("port").is_in([port for name in classes for port in KNOWLEDGE["ports"][name]])


def port_oddness() -> pl.Expr:
    """0 where ordinary clients go, 1 where they do not."""
    usual = port_in("web", "usual") | timer_service() | (pl.col("port") < 0)
    return pl.when(usual).then(0.0).when(port_in("alternate_web")).then(0.5).otherwise(1.0)


def timer_service() -> pl.Expr:
    return port_in("timers") & (pl.col("transport") == "udp")


def matches(column: str, pattern: str) -> pl.Expr:
    return pl.col(column).str.contains(KNOWLEDGE[pattern]).fill_null(False)


def registered_domain(name: pl.Expr) -> pl.Expr:
    """The part of a name that somebody bought: `example.co.uk` of `www.example.co.uk`."""
    levels = "|".join(KNOWLEDGE["registry_levels"])
    return name.str.extract(rf"(?:^|\.)([^.]+\.(?:(?:{levels})\.[a-z]{{2}}|[^.]+))$")


def is_public_name(name: pl.Expr) -> pl.Expr:
    local = "|".join(KNOWLEDGE["local_suffixes"])
    return name.str.contains(r"\.(?:[a-z]{2,}|xn--[a-z0-9-]+)$") & ~name.str.contains(rf"\.(?:{local})$")
