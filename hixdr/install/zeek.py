"""Zeek gets hixdr's package beside local.zeek, which then loads it. A copy that zkg has installed is used instead."""

from pathlib import Path

from hixdr.config.plugins import ZEEK_VERDICTS
from hixdr.install.machine import PLUGINS, Owner, shipped
from hixdr.install.tool import Block, File, Folder, Tool
from hixdr.outputs.live.zeek import HEADER

_WATCH_LIST = ZEEK_VERDICTS.with_name("watch.tsv")
_SITE = "share/zeek/site/local.zeek"


class Zeek(Tool):
    name = "Zeek"
    usual = tuple(Path(prefix, _SITE) for prefix in ("/opt/zeek", "/usr/local/zeek", "/usr/local", "/usr"))
    options = ("user", "response", "publish")

    @property
    def _prefix(self) -> Path:
        return self.settings.parent.parent.parent.parent

    @property
    def _by_zkg(self) -> bool:
        return self.machine.real(self.settings.parent / "packages/hixdr/__load__.zeek").exists()

    def blocks(self) -> list[Block]:
        package = "./packages/hixdr" if self._by_zkg else "./hixdr"
        lines = [f"@load {package}"]
        if self.choices.publish:
            lines.append(f"@load {package}/publish")
        if self.choices.response:
            lines.append(f'redef Hixdr::watch_file = "{_WATCH_LIST}";')
        return [Block(self.settings, "\n".join(lines))]

    def files(self) -> list[File]:
        names = [] if self._by_zkg else sorted(path.name for path in (PLUGINS / "zeek/scripts").glob("*.zeek"))
        folder, owner = self.settings.with_name("hixdr"), self.machine.owner(self.settings)
        return [File(folder / name, shipped(f"zeek/scripts/{name}"), owner) for name in names]

    def folders(self) -> list[Folder]:
        # hixdr writes, and the group that Zeek's own files have reads.
        owner = Owner(self.service.user, self.machine.owner(self.settings).group)
        tables = [File(ZEEK_VERDICTS, HEADER, owner)]
        if self.choices.response:
            tables.append(File(_WATCH_LIST, "#fields\tip\tuntil\tincident\n", owner))
        return [Folder(ZEEK_VERDICTS.parent, owner, 0o2750, tables)]

    def checks(self, scratch: Path) -> list[list[str]]:
        program = self.machine.program("zeek", self._prefix / "bin")
        return [[program, "--parse-only", str(self.machine.named(self.settings))]] if program else []

    def restart(self) -> str:
        return f"{self._prefix / 'bin/zeekctl'} deploy"

    def hixdr_settings(self) -> dict[str, object]:
        source = {"zeek": [{"url": "ws://127.0.0.1:27759"}]}
        settings: dict[str, object] = {
            "sources": source if self.choices.publish else {"files": [str(self._prefix / "logs/current")]},
            "outputs": {"zeek": {"file": str(ZEEK_VERDICTS)}},
        }
        if self.choices.response:
            settings["response"] = {"zeek_watch_list": str(_WATCH_LIST)}
        return settings

    def advice(self) -> list[str]:
        advice = ["conn.log gains columns at its end. Check whatever reads it by position."]
        if self.choices.publish:
            advice.append(
                "With Zeek 8.0, set UseWebSocket = 1 in zeekctl.cfg. What Zeek publishes while hixdr is stopped is "
                "lost to hixdr, which is not so with files."
            )
        else:
            advice.append(f"{self.choices.user} must be able to read Zeek's logs: usermod -aG zeek {self.choices.user}")
        return advice
