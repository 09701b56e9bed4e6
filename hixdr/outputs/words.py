"""How counts, times and actions are worded, so that the terminal and the report say the same."""

from collections.abc import Sequence
from datetime import UTC, datetime

from hixdr.incidents.model import Action, Incident
from hixdr.incidents.wording import counted as counted

_ACTIONS = {
    "observe": "keep observing {}",
    "notify": "notify you",
    "collect_evidence": "collect evidence on {}",
    "watch_peer": "watch {}",
    "rate_limit_peer": "rate-limit {}",
    "block_peer": "block {}",
    "block_domain": "block the domain {}",
    "ban_peer": "ban {}",
    "isolate_host": "isolate {}",
    "disable_account": "disable the account {}",
}
_MODELS = {"rules": "soft rules", "bayes": "Bayesian network"}


def listed(items: Sequence[str], limit: int) -> str:
    shown = ", ".join(items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def spoken(name: str) -> str:
    """A snake_case name as words."""
    return name.replace("_", " ")


def named(host: str, name: str | None) -> str:
    return f"{host} ({name})" if name and name != host else host


def proposal(action: Action) -> str:
    """What follows "hixdr would"."""
    if action.target is not None and action.name in _ACTIONS:
        return _ACTIONS[action.name].format(action.target)
    return f"{spoken(action.name)} {action.target or ''}".strip()


def second_looks(incident: Incident) -> list[tuple[str, str]]:
    """Labelled lines that explain a score otherwise than by feature."""
    sources = (f"{source} {share:.0%}" for source, share in incident.sources.items() if share >= 0.005)
    models = (f"{_MODELS.get(name, name)} {adds:+.1f}" for name, adds in incident.models.items() if abs(adds) >= 0.05)
    lines = {"Sources": ", ".join(sources), "Models": ", ".join(models)}
    lines |= {"Kind": incident.resembles or "", "Else": incident.counterfactual or ""}
    return [(label, text) for label, text in lines.items() if text]


def score(probability: float) -> str:
    """Never rounded up to certainty."""
    return "over 0.99" if probability > 0.99 else f"{probability:.2f}"


def moment(time: datetime, since: datetime | None = None) -> str:
    """To the minute in UTC, without the date if it is that of `since`."""
    time = time.astimezone(UTC)
    same_day = since is not None and since.astimezone(UTC).date() == time.date()
    return f"{time:%H:%M}" if same_day else f"{time:%Y-%m-%d %H:%M}"


def period(start: datetime, end: datetime) -> str:
    opening = moment(start)
    return opening if opening == moment(end) else f"{opening} to {moment(end, since=start)}"


def duration(start: datetime, end: datetime) -> str:
    """In its two largest units."""
    seconds = round((end - start).total_seconds())
    if seconds < 60:
        return f"{seconds} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return " ".join(f"{amount:,} {unit}" for amount, unit in parts if amount)
