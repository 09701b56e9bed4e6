"""Fill templates with measured values, so that a sentence cannot say what the evidence does not."""

from collections.abc import Mapping
from string import Formatter
from typing import Any

from hixdr.detect.soft_rule import SoftRule
from hixdr.features.clock import MICROS

_LONGEST_LABEL = 200


def duration(seconds: float) -> str:
    for unit, size, until in (("s", 1, 120), ("min", 60, 120), ("h", 3600, 48)):
        if seconds < size * until:
            return f"{max(round(seconds / size), 1)} {unit}"
    return f"{round(seconds / 86_400)} days"


def _size(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.{1 if count < 10 * size else 0}f} {unit}"
    return f"{count:.0f} bytes"


class _Words(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return "an unknown number"
        match format_spec:
            case "count":
                return f"{value:,.0f}"
            case "share":
                return f"{value:.0%}"
            case "bytes":
                return _size(value)
            case "seconds":
                return duration(value)
            case "hours":
                return duration(value * 3600)
        return format(value, format_spec)


def fill(template: str, /, **values: Any) -> str:
    return _Words().vformat(template, (), values)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def summarise(rule: SoftRule, finding: Mapping[str, Any], records: int, alone: bool) -> str:
    host, peer, port, domain = (finding[name] for name in ("host_address", "peer_address", "port", "domain"))
    end = peer if not peer or port is None else f"[{peer}]:{port}" if ":" in peer else f"{peer}:{port}"
    target = f"{_short(domain)} ({end})" if domain and end else _short(domain) or end or "an unknown address"
    name = finding["host_name"]
    labels = {
        "host": f"{host} ({_short(name)})" if name and name != host else _short(host),
        "peer": peer or "an unknown address",
        "target": f"{target} through the proxy {finding['proxy']}" if finding["proxy"] else target,
        "port": "no port" if port is None else port,
        "service": finding["transport"].upper() if port is None else f"port {port}/{finding['transport']}",
        "domain": _short(domain) or "an unknown domain",
        "signature": _short(finding["signature"] or finding["sensor_rule"]).rstrip(".") or "an unnamed rule",
        "user": _short(finding["user"]) or "somebody",
        "as_user": f" as {_short(finding['user'])}" if finding["user"] else "",
        "from_peer": f" from {peer}" if peer else "",
        "records": f"{records:,}",
        "duration": duration((finding["end"] - finding["start"]) / MICROS),
    }
    sentences = [fill(rule.summary.strip(), **finding["values"], **labels)]
    if finding["sensor_rule"]:
        times = "once" if records == 1 else f"{records:,} times in {labels['duration']}"
        other = "" if not peer else f", on traffic to {target}" if finding["outbound"] else f", set off by {peer}"
        sentences.append(f"It fired {times}{other}.")
    if alone:
        sentences.append("No other host talks to it.")
    if finding["dropped"] >= finding["records"]:
        sentences.append("The sensor dropped this traffic.")
    elif finding["dropped"]:
        sentences.append("The sensor dropped part of this traffic and allowed the rest.")
    elif finding["allowed"]:
        sentences.append("The sensor allowed this traffic.")
    return " ".join(sentences)


def _short(text: str | None) -> str:
    return "" if text is None else text if len(text) <= _LONGEST_LABEL else text[:_LONGEST_LABEL] + "…"
