"""An incident as a message for a chat tool.

Each tool has its own markup, and they link bare domains by themselves. So log text is not escaped for any one of them:
whatever could ping, link or end the block is replaced with something that only looks like it.
"""

import re
from dataclasses import dataclass
from typing import Any

from hixdr.outputs import words
from hixdr.outputs.advice import next_steps
from hixdr.outputs.live.sink import Change
from hixdr.outputs.text import visible

_LOOKALIKES = str.maketrans(
    {
        "@": "(at)",
        "[": "(",
        "]": ")",
        "`": "'",
        "<": "\u2039",
        ">": "\u203a",
        "&": "\uff06",
        "#": "\uff03",
        "~": "\u02dc",
    }
)
# A dot within a name or before a path, and the colon of any scheme. Addresses stay as they are, to be copied.
_LINKING = re.compile(
    r"(?<=\S)[.\u3002\uff0e\uff61](?=[^\s\d\"'),]|\d+[^\W\d]|[\d:]+/)|:(?=//)|(?<=[g-zG-Z]):(?=\S)|(?<=/)/"
)
_LONGEST_LINE, _LONGEST_SUMMARY = 300, 900
_MOST = 3


@dataclass(frozen=True)
class Message:
    # Nothing in the title comes from a log.
    title: str
    lines: tuple[str, ...] = ()


def message(change: Change) -> Message:
    incident, pivots = change.stored.incident, change.pivots
    users = list(dict.fromkeys(finding.user for finding in incident.findings if finding.user))
    quoted = [
        ("Host", words.named(incident.host, incident.host_name)),
        ("User", words.listed(users, _MOST)),
        ("Peers", words.listed(incident.peers, _MOST)),
        *(("Check", step) for step in next_steps(incident)),
    ]
    own = [
        ("When", f"{words.period(incident.start, incident.end)} UTC"),
        ("Zeek uid", " ".join(pivots.zeek_uids[:_MOST])),
        ("Community id", " ".join(pivots.community_ids[:_MOST])),
        ("Suricata flow_id", " ".join(pivots.suricata_flow_ids[:_MOST])),
    ]
    labelled = [*((label, inert(text, _LONGEST_LINE)) for label, text in quoted), *own]
    lines = (f"{label}: {text}" for label, text in labelled if text)
    return Message(title(change), (inert(incident.summary, _LONGEST_SUMMARY), *lines))


def title(change: Change) -> str:
    incident = change.stored.incident
    if change.known:
        return f"hixdr: incident {incident.id} has risen to {incident.severity}"
    return f"hixdr: new {incident.severity} incident {incident.id}"


def inert(text: str, longest: int) -> str:
    safe = _LINKING.sub(lambda match: f"({match[0]})", visible(text).translate(_LOOKALIKES))
    return safe if len(safe) <= longest else safe[:longest] + "…"


def as_text(message: Message) -> dict[str, Any]:
    """For Slack and Mattermost. In a block of code, no word counts as a mention."""
    block = ["```", *message.lines, "```"] if message.lines else []
    return {"text": "\n".join([message.title, *block])}


def as_card(message: Message) -> dict[str, Any]:
    """For Teams, whose workflows take only Adaptive Cards. A text run is not read as Markdown."""
    runs = [{"text": message.title, "weight": "Bolder"}, *({"text": line} for line in message.lines)]
    body = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run}]} for run in runs]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }
