"""The event columns that several tools describe alike: endpoints, web requests and names."""

import polars as pl

from hixdr.adapters import values
from hixdr.adapters.mapping import Columns

Endpoint = tuple[pl.Expr, pl.Expr]  # address and port


def labels(module: str, dataset: str, kind: str) -> Columns:
    return {"event.module": pl.lit(module), "event.dataset": pl.lit(f"{module}.{dataset}"), "hixdr.kind": pl.lit(kind)}


def endpoints(source: Endpoint, destination: Endpoint, transport: pl.Expr) -> Columns:
    # Zeek keeps ICMP's type and code in the port fields.
    has_ports = ((transport == "tcp") | (transport == "udp")).fill_null(True)
    return {
        "source.ip": source[0],
        "source.port": pl.when(has_ports).then(source[1]),
        "destination.ip": destination[0],
        "destination.port": pl.when(has_ports).then(destination[1]),
        "network.transport": transport,
    }


def request(method: pl.Expr, host: pl.Expr, url: pl.Expr) -> Columns:
    """A web request. One meant for a proxy names its site in the URL, and may have no Host header."""
    tunnelled = method == "CONNECT"
    in_url = url.str.extract(r"^[A-Za-z]+://(?:[^/?#]*@)?([^/?#]+)")
    return {
        "http.request.method": method,
        "url.original": url,
        "destination.domain": site(pl.coalesce(in_url, pl.when(tunnelled, ~url.str.starts_with("/")).then(url), host)),
        "hixdr.proxied": pl.when(url.is_not_null()).then(tunnelled.fill_null(False) | in_url.is_not_null()),
    }


def domain(name: pl.Expr) -> pl.Expr:
    """Lower case and without the end dot, which the root keeps as its only character."""
    return either(name == ".", name, name.str.to_lowercase().str.strip_suffix("."))


def site(authority: pl.Expr) -> pl.Expr:
    """The name or address in "Example.org:8080" or "[2001:db8::1]:80"."""
    return domain(authority.str.strip_chars().str.replace(r"^\[(.*)\](?::\d*)?$|^([^:]*):\d*$", "${1}${2}"))


def address(text: pl.Expr) -> pl.Expr:
    """Text that may be an address, in its one spelling or null."""
    return text.map_batches(values.to_address, pl.String, is_elementwise=True)


def addresses(answers: pl.Expr) -> pl.Expr:
    """The addresses among DNS answers, which also hold names and text."""
    candidates = pl.element().filter(pl.element().str.contains(r"^[0-9.]+$|^[0-9a-fA-F.]*:[0-9a-fA-F:.]+$"))
    return filled(answers.list.eval(candidates).list.eval(address(pl.element())).list.drop_nulls())


def filled(items: pl.Expr) -> pl.Expr:
    return pl.when(items.list.len() > 0).then(items)


def outcome(success: pl.Expr, failure: pl.Expr) -> pl.Expr:
    return pl.when(failure).then(pl.lit("failure")).when(success).then(pl.lit("success"))


def either(condition: pl.Expr, chosen: pl.Expr, other: pl.Expr) -> pl.Expr:
    return pl.when(condition).then(chosen).otherwise(other)
