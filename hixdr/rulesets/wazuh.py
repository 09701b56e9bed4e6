"""Parse Wazuh rule files.

Texts in, rules and problems out. The files only look like XML: they have several roots, a bare `&`, `\\<` for `<`, and
no entities. So they are scanned as Wazuh scans them, with no XML library, and nothing in them is ever resolved. Each
rule is cut out before it is parsed, so a broken one costs no other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from hixdr.rulesets.rule import RULE, TECHNIQUE, Problem, RuleFile

MOST_EXPANSION = 20  # times a file's length, that its variables may add

_HIGHEST_LEVEL = 15

_RULE_START = re.compile(r"^[ \t]*<(?:group\s+name\s*=|rule\s+(?:id|level)\s*=)|\A\s*<.*<rule\s+id\s*=", re.M | re.I)
_COMMENT = re.compile(r"(?<!\\)<!.*?(?:-->|!>|(\Z))", re.S)
_LANDMARK = re.compile(r"(?<!\\)<(?:rule(?=[\s>])|group(?=\s+\w)|var(?=\s))", re.I)
_TAG = re.compile(r"<(/?)([\w.-]+)((?:\s[^>]*?)?)(/?)>")
_VALUE = re.compile(r"(?:[^<\\]|\\.)*+", re.S)
_ATTRIBUTE = re.compile(r"""\s*([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*""")
_VARIABLE = re.compile(r"\$([^$.|,\s(][^$.|,\s]*)")

_ATTRIBUTES = {"id", "level", "frequency", "timeframe", "ignore", "maxsize", "accuracy", "noalert", "overwrite"}
_LABELS = {"description", "group", "info", "cve", "mitre", "mitre.id", "mitre.tacticid", "mitre.techniqueid", "options"}
_CONDITION = re.compile(
    "match|regex|field|decoded_as|category|(?:src|dst)(?:ip|port|geoip)|user|url|id|status|action|protocol|data"
    "|extra_data|system_name|hostname|program_name|location|time|weekday|list|compiled_rule|ignore|global_frequency"
    r"|check_(?:diff|if_ignored)|if_(?:fts|level|(?:matched_)?(?:sid|group)|matched_regex)|(?:same|not_same|different)_\w+"
)


class _Broken(Exception):
    """Why Wazuh would refuse a rule."""


@dataclass(frozen=True)
class _Element:
    name: str  # "mitre.id" for an `<id>` in `<mitre>`
    attributes: dict[str, str]
    value: str

    def spelled(self) -> str:
        return "".join(
            [self.name, *(f" {key}={value}" for key, value in sorted(self.attributes.items())), ":", self.value]
        )


class _Variables:
    """Those of one file."""

    def __init__(self, file: RuleFile) -> None:
        self.values: dict[str, str] = {}
        self._room = MOST_EXPANSION * len(file.text)

    def fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text) if self.values else text

    def _value(self, use: re.Match[str]) -> str:
        if (value := self.values.get(use[1].lower())) is None:
            raise _Broken(f"the variable {use[0][:40]} is not defined earlier in this file")
        self._room -= len(value)
        if self._room < 0:
            raise _Broken(f"variables make this file more than {MOST_EXPANSION} times as long")
        return value


def recognises(head: str) -> bool:
    return bool(_RULE_START.search(head))


def parse(files: Sequence[RuleFile]) -> tuple[pl.DataFrame, list[Problem]]:
    """Rules come in the order in which Wazuh loads them: by their files' base names, whatever the folder."""
    problems: list[Problem] = []
    ordered = sorted(files, key=lambda file: PurePosixPath(file.name).name)
    rules = [rule for file in ordered for rule in _rules(file, problems)]
    return pl.from_dicts(rules, schema=RULE), problems


def _rules(file: RuleFile, problems: list[Problem]) -> Iterator[dict[str, Any]]:
    variables = _Variables(file)
    enclosing = ""
    for line, piece in _pieces(_without_comments(file, problems)):
        try:
            tag = _TAG.match(piece)
            if not tag:
                raise _Broken("the opening tag has no >")
            attributes = _attributes(tag[3], variables)
            match tag[2].lower():
                case "var":
                    variables.values[attributes.get("name", "").lower()] = _value(piece, tag)[0]
                case "group":
                    enclosing = attributes.get("name", "")
                case _:
                    elements = list(_elements(piece, tag.end(), variables))
                    yield _rule(attributes, elements, enclosing) | {"file": file.name, "line": line}
        except _Broken as broken:
            problems.append(Problem(file.name, line, str(broken)))


def _without_comments(file: RuleFile, problems: list[Problem]) -> str:
    """Comments hold sample logs and retired rules. Their line breaks stay, so that lines keep their numbers."""
    line, counted = 1, 0

    def blank(comment: re.Match[str]) -> str:
        nonlocal line, counted
        meant = comment[0].startswith("<!--")
        if comment[1] is not None or (not meant and _LANDMARK.search(comment[0])):
            line += file.text.count("\n", counted, comment.start())
            counted = comment.start()
            problems.append(Problem(file.name, line, "for Wazuh, <! opens a comment. This one lacks its -->"))
            return comment[0]
        return "\n" * comment[0].count("\n")

    return _COMMENT.sub(blank, file.text)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """The text from each rule, enclosing group or variable to the next, with its line."""
    starts = [landmark.start() for landmark in _LANDMARK.finditer(text)]
    line, counted = 1, 0
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        line += text.count("\n", counted, start)
        counted = start
        yield line, text[start:end]


def _attributes(text: str, variables: _Variables) -> dict[str, str]:
    attributes, position = {}, 0
    while found := _ATTRIBUTE.match(text, position):
        attributes[found[1].lower()] = variables.fill(found[2] or found[3] or "")
        position = found.end()
    if text[position:].strip():
        raise _Broken('attributes must read name="value"')
    return attributes


def _value(piece: str, opening: re.Match[str]) -> tuple[str, int]:
    """An element's text, and the position after its closing tag."""
    if opening[4]:
        return "", opening.end()
    value = _VALUE.match(piece, opening.end())
    closing = value and _TAG.match(piece, value.end())
    if not (value and closing and closing[1] and closing[2] == opening[2]):
        raise _Broken(f"<{opening[2]}> is not closed. In its text, write < as \\<, and do not end with one backslash")
    return value[0], closing.end()


def _elements(piece: str, position: int, variables: _Variables) -> Iterator[_Element]:
    within = ""
    while (start := piece.find("<", position)) >= 0 and (tag := _TAG.match(piece, start)):
        name, position = tag[2].lower(), tag.end()
        if name == "mitre":
            within = "" if tag[1] or tag[4] else "mitre."
        elif not tag[1]:
            value, position = _value(piece, tag)
            yield _Element(within + name, _attributes(tag[3], variables), variables.fill(value))
        elif name == "rule" and not within:
            return
        else:
            break
    raise _Broken("<mitre> is not closed" if within else "the rule is not closed with </rule>")


def _rule(attributes: dict[str, str], elements: list[_Element], enclosing: str) -> dict[str, Any]:
    def values(*names: str) -> list[str]:
        return [element.value.strip() for element in elements if element.name in names]

    def listed(*texts: str) -> list[str]:
        return list(dict.fromkeys(item for text in texts for item in re.findall(r"[^,\s]+", text)))

    _check(attributes, elements)
    level = int(attributes["level"])
    counting = [f"{name}:{attributes[name]}" for name in ("frequency", "timeframe", "maxsize") if name in attributes]
    only_a_parent = ["noalert"] if attributes.get("noalert") == "1" else []
    # Wazuh joins repeated elements of one name, so their order counts. That of different names does not.
    tests = sorted((element for element in elements if element.name not in _LABELS), key=lambda element: element.name)
    return {
        "source": "wazuh",
        "id": str(int(attributes["id"])),
        "enabled": True,
        "description": " ".join(" ".join(values("description")).split()),
        "level": min(level, _HIGHEST_LEVEL),
        "groups": listed(enclosing, *values("group")),
        "techniques": listed(*re.findall(TECHNIQUE, " ".join(values("mitre.id", "mitre.techniqueid")))),
        "overwrite": attributes.get("overwrite") == "yes",
        "silent": level == 0 or bool(only_a_parent),
        "throttled": "frequency" in attributes or "ignore" in attributes,
        "conditions": [element.spelled() for element in tests] + counting + only_a_parent,
        "parents": [parent.lstrip("0") or "0" for parent in listed(*values("if_sid", "if_matched_sid"))],
        "parent_groups": values("if_group", "if_matched_group"),
    }


def _check(attributes: dict[str, str], elements: list[_Element]) -> None:
    if not re.fullmatch(r"[0-9]{1,6}", attributes.get("id", "")):
        raise _Broken("a rule needs an id of at most 6 digits")
    rule = f"rule {attributes['id']}"
    if not re.fullmatch(r"0?[0-9]|1[0-6]", attributes.get("level", "")):
        raise _Broken(f"{rule} needs a level from 0 to 16")
    if unknown := sorted(attributes.keys() - _ATTRIBUTES):
        raise _Broken(f"{rule} has the attribute {unknown[0]}, which Wazuh does not know")
    for element in elements:
        if element.name not in _LABELS and not _CONDITION.fullmatch(element.name):
            raise _Broken(f"{rule} has the element <{element.name}>, which Wazuh does not know")
    if not any(element.name == "description" for element in elements):
        raise _Broken(f"{rule} needs a <description>")
