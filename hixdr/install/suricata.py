"""Suricata gets one include file, which adds an EVE log for hixdr and leaves the user's outputs as they are."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path

import yaml

from hixdr.errors import HixdrError
from hixdr.install.machine import shipped
from hixdr.install.tool import Block, File, Folder, Tool

_INCLUDE, _RULES, _LOG = "hixdr.yaml", "hixdr-response.rules", "hixdr-eve.json"
_PROGRAMS = (Path("/usr/bin"), Path("/usr/local/bin"))
_RUNNING = Path("/var/run/suricata")
_SID = re.compile(r"^[a-z][^\n]*?[(; ]sid: *(\d+) *;", re.MULTILINE)


class _Include(Block):
    """An entry of the `include` list, which must come after the lists that hixdr's file adds to."""

    def place(self, text: str) -> tuple[int, str, str]:
        deciding = [
            pair for pair in _top_level(self.path, text) if pair[0].value in ("include", "outputs", "rule-files")
        ]
        for key, entries in deciding[-1:]:
            if key.value == "include" and isinstance(entries, yaml.SequenceNode) and not entries.flow_style:
                return _line_end(text, entries.value[-1].end_mark.index), "", " " * entries.start_mark.column
        return super().place(text)[0], "\ninclude:", "  "

    def cut(self, text: str) -> str:
        """The key goes too, unless the user has entries of their own under it."""
        before, _, after = text.partition(self.within(text))
        lead = re.search(r"\r?\ninclude:\Z", before)
        entries_follow = re.match(r"(?:\s|#[^\n]*+)*+- ", after)
        return (before[: lead.start()] if lead and not entries_follow else before) + after


class Suricata(Tool):
    name = "Suricata"
    usual = (Path("/etc/suricata/suricata.yaml"), Path("/usr/local/etc/suricata/suricata.yaml"))
    options = ("response",)

    def blocks(self) -> list[Block]:
        return [_Include(self.settings, f"- {_INCLUDE}")]

    def files(self) -> list[File]:
        texts = {_INCLUDE: shipped(f"suricata/{_INCLUDE}")}
        if self._setting("stats", "enabled").lower() in ("no", "false", "off", "0"):
            texts[_INCLUDE] = re.sub(r" *- stats\b.*\n", "", texts[_INCLUDE])
        if self.choices.response:
            texts[_INCLUDE] += f"rule-files.hixdr: {json.dumps(str(self.settings.with_name(_RULES)))}\n"
            texts[_RULES] = shipped(f"suricata/response/{_RULES}")
        owner = self.machine.owner(self.settings)
        return [File(self.settings.with_name(name), text, owner) for name, text in texts.items()]

    def folders(self) -> list[Folder]:
        return []

    def checks(self, scratch: Path) -> list[list[str]]:
        if not (program := self.machine.program("suricata", *_PROGRAMS)):
            return []
        # The user's own rules are left out: they take minutes and gigabytes to load, and have not changed.
        rules = self.machine.real(self.settings.with_name(_RULES))
        settings = self.machine.named(self.settings)
        return [
            [program, "-T", "-c", str(settings), "-S", str(rules if rules.exists() else os.devnull), "-l", str(scratch)]
        ]

    def refuse_clashes(self) -> None:
        if not self.choices.response:
            return
        own = set(_SID.findall(shipped(f"suricata/response/{_RULES}")))
        folder = self.settings.parent / self._setting("default-rule-path")
        listed = self._node("rule-files")
        for path in (folder / str(entry.value) for entry in (listed.value if listed else ())):
            if path.name != _RULES and (taken := own & set(_SID.findall(self.machine.read(path) or ""))):
                raise HixdrError(f"{path}: uses sid {min(taken)}, as {_RULES} does. Give your rule another.")

    def restart(self) -> str:
        return "systemctl restart suricata"

    def hixdr_settings(self) -> dict[str, object]:
        log = Path(self._setting("default-log-dir") or "/var/log/suricata", _LOG)
        settings: dict[str, object] = {"sources": {"files": [str(log)]}}
        if self.choices.response:
            socket = _RUNNING / (self._setting("unix-command", "filename") or "suricata-command.socket")
            settings["response"] = {"suricata_socket": str(socket)}
        return settings

    def advice(self) -> list[str]:
        advice = [f"Have hixdr read {_LOG} or your own eve.json, not both: they hold the same traffic."]
        keys = [key.value for key, _ in self._top_level()]
        if keys.count("include") > 1:
            advice.append(f"{self.settings} has a second `include`. Make them one list before you move to Suricata 8.")
        if self.choices.response:
            advice.append("The response rules drop packets only where Suricata runs inline.")
        return advice

    def _top_level(self) -> list[tuple[yaml.Node, yaml.Node]]:
        return _top_level(self.settings, self.machine.read(self.settings) or "")

    def _node(self, *keys: str) -> yaml.Node | None:
        node: yaml.Node | None = yaml.MappingNode("", self._top_level())
        for name in keys:
            pairs = node.value if isinstance(node, yaml.MappingNode) else []
            node = {str(key.value): value for key, value in pairs}.get(name)
        return node

    def _setting(self, *keys: str) -> str:
        node = self._node(*keys)
        return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


@lru_cache(maxsize=2)
def _top_level(path: Path, text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """As nodes, since Suricata allows a key twice and has tags of its own."""
    try:
        document = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise HixdrError(f"{path}: not valid YAML, so mend that first: {' '.join(str(error).split())}") from error
    if not isinstance(document, yaml.MappingNode):
        raise HixdrError(f"{path}: holds no settings. Name suricata.yaml with --tool-config.")
    return list(document.value)


def _line_end(text: str, position: int) -> int:
    return position + len(re.split(r"\r?\n", text[position:], maxsplit=1)[0])
