"""What a Suricata rule looks for, whichever way it is spelled.

Options in; each `content` and `pcre` out, tied to its buffer and its modifiers. Suricata has two spellings for a
buffer: `http.uri` stands before the text, and the older `http_uri` after it.
"""

import re
from dataclasses import dataclass

_HEX = re.compile(r"\|((?: *[0-9a-f]{2})+) *\|", re.I)
_BUFFER_BEFORE = re.compile(r"\w+\.[\w.]+|\w+_(?:data|query|sni)")
_BUFFER_AFTER = re.compile(r"http_\w+")
# These say how far or how often a text counts, and not which text.
_EXTENT = re.compile(r"(?:depth|within|startswith|endswith|bsize|dotprefix|rawbytes|threshold|tag)\b|isdataat: *!1,")


@dataclass
class Search:
    text: str  # with its keyword
    buffer: str
    any_case: bool = False
    start: str = ""  # its offset or distance

    @property
    def key(self) -> str:
        return f"{self.text.lower()} in {self.buffer}"

    def excludes(self, other: "Search") -> bool:
        """For two of one key: whether they are written for different bytes."""
        other_case = self.text != other.text and not (self.any_case or other.any_case)
        return other_case or bool(self.start and other.start and self.start != other.start)


def searches_of(options: list[str]) -> tuple[list[Search], list[str]]:
    """With the options that test something else."""
    searches: list[Search] = []
    others, buffer = [], ""
    for option in options:
        if option.startswith(("content:", "pcre:")):
            searches.append(Search(plain(option), buffer))
        elif _BUFFER_BEFORE.fullmatch(option):
            buffer = plain(option)
        elif searches and _BUFFER_AFTER.fullmatch(option):
            searches[-1].buffer = plain(option)
        elif searches and option == "nocase":
            searches[-1].any_case = True
        elif searches and option.startswith(("offset:", "distance:")):
            searches[-1].start = plain(option)
        elif not _EXTENT.match(option) and (spelled := plain(option)) != "flow:":
            others.append(spelled)
    return searches, others


def plain(option: str) -> str:
    """One spelling for what can be written in several."""
    name, colon, value = option.partition(":")
    if name == "content":
        value = _HEX.sub(lambda run: bytes.fromhex(run[1]).decode("latin-1"), value)
    elif name == "flow":
        value = value.replace("from_client", "to_server").replace("from_server", "to_client")
        value = ",".join(sorted(set(re.findall(r"\w+", value)) - {"established"}))
    elif name != "pcre":
        value = value.replace(" ", "")
    return name.replace("_", ".") + colon + value
