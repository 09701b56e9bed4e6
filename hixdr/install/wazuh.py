"""Wazuh 4 gets hixdr's rules, and collects the file of incidents. An agent only collects it."""

import re
from pathlib import Path

from hixdr.config.plugins import WAZUH_INCIDENTS
from hixdr.errors import HixdrError
from hixdr.install.machine import PLUGINS, Owner, shipped
from hixdr.install.tool import Block, File, Folder, Tool

_SPOOL = Path("/var/spool/hixdr-wazuh")
_ORDERS = WAZUH_INCIDENTS.with_name("orders.json")
_USUAL_HOME = "/var/ossec"
_COMMENT = "<!-- {} -->"
# To Wazuh, a comment opens at any "<!".
_COMMENTS = re.compile(r"<!.*?(?:-->|!>|\Z)", re.DOTALL)
_RULE_ID = re.compile(r"""<rule\s[^>]*?\bid\s*=\s*["'](\d+)["'][^>]*>""")
# What is shipped, the folder that it goes to, and its mode.
_MANAGER_FILES = [("hixdr_rules.xml", "etc/rules", 0o640), ("custom-hixdr", "integrations", 0o750)]
_RESPONSE_RULES = [("response/hixdr_rules_*.xml", "etc/rules", 0o640)]
_RESPONSE_SCRIPTS = [
    ("response/hixdr-respond", "active-response/bin", 0o750),
    ("response/hixdr_*.py", "active-response/bin", 0o640),
]
_DAEMONS = ("wazuh-analysisd", "wazuh-logcollector", "wazuh-integratord", "wazuh-execd")


class _FirstInConfig(Block):
    """At the top, since people add their own settings before the last closing tag."""

    def place(self, text: str) -> tuple[int, str, str]:
        if not (opening := re.search(r"<ossec_config\s*>", _without_comments(text))):
            raise HixdrError(f"{self.path}: has no <ossec_config>. Name Wazuh's ossec.conf with --tool-config.")
        return opening.end(), "", "  "


class Wazuh(Tool):
    name = "Wazuh"
    usual = (Path(_USUAL_HOME, "etc/ossec.conf"),)
    options = ("user", "response", "integration", "metrics")

    @property
    def _home(self) -> Path:
        return self.settings.parent.parent

    @property
    def _is_agent(self) -> bool:
        return "<client>" in _without_comments(self.machine.read(self.settings) or "")

    @property
    def _wazuh(self) -> Owner:
        return Owner(self.machine.owner(self._home / "logs").user, self.machine.owner(self.settings).group)

    def blocks(self) -> list[Block]:
        wanted = {
            "incidents.xml": True,
            "integration.xml": self.choices.integration,
            "response/orders.xml": self.choices.response,
            "response/manager.xml": self.choices.response and not self._is_agent,
        }
        metrics = shipped("wazuh/agent.xml") if self.choices.metrics else ""
        body = "".join(shipped(f"wazuh/{name}") for name, is_wanted in wanted.items() if is_wanted)
        return [
            _FirstInConfig(self.settings, body, _COMMENT),
            Block(self._home / "etc/shared/default/agent.conf", metrics, _COMMENT),
        ]

    def files(self) -> list[File]:
        # Wazuh refuses a script that its own account can write.
        owner = Owner(self.me.user, self._wazuh.group)
        wanted = [] if self._is_agent else [*_MANAGER_FILES, *_RESPONSE_RULES * self.choices.response]
        return [
            File(self._home / folder / path.name, self._at_home(path.read_text("utf-8")), owner, mode)
            for pattern, folder, mode in (*wanted, *_RESPONSE_SCRIPTS * self.choices.response)
            for path in sorted((PLUGINS / "wazuh").glob(pattern))
        ]

    def _at_home(self, text: str) -> str:
        return text.replace(f"#!{_USUAL_HOME}/", f"#!{self._home}/", 1)

    def folders(self) -> list[Folder]:
        # Wazuh's collector runs as root.
        logs = [File(path, "", self.service, 0o640) for path in (WAZUH_INCIDENTS, *[_ORDERS] * self.choices.response)]
        folders = [Folder(WAZUH_INCIDENTS.parent, self.service, 0o750, logs)]
        if self.choices.integration:
            folders.append(Folder(_SPOOL, Owner(self._wazuh.user, self.service.group), 0o2750))
        return folders

    def checks(self, scratch: Path) -> list[list[str]]:
        # Each finds its settings from its own place.
        commands = [[str(self.machine.real(self._home / "bin" / name)), "-t"] for name in _DAEMONS]
        if self.choices.metrics:
            commands.append([str(self.machine.real(self._home / "bin/verify-agent-conf"))])
        return [command for command in commands if Path(command[0]).is_file()]

    def refuse_clashes(self) -> None:
        if self._is_agent and (self.choices.integration or self.choices.metrics):
            raise HixdrError(f"{self.settings}: is an agent's. --integration and --metrics belong on the manager.")
        # Of two rules with one id Wazuh keeps the first, with no more than a warning.
        own = {file.path.name: _rule_ids(file.text) for file in self.files() if file.path.suffix == ".xml"}
        folder = self._home / "etc/rules"
        for name in sorted({path.name for path in self.machine.real(folder).glob("*.xml")} - own.keys()):
            if taken := _rule_ids(self.machine.read(folder / name) or "") & set().union(*own.values()):
                raise HixdrError(
                    f"{folder / name}: has a rule {min(taken)}, as hixdr does. Give yours an id outside 109xxx."
                )

    def restart(self) -> str:
        return f"systemctl restart wazuh-{'agent' if self._is_agent else 'manager'}"

    def hixdr_settings(self) -> dict[str, object]:
        source = _SPOOL if self.choices.integration else self._home / "logs/alerts/alerts.json"
        settings: dict[str, object] = {} if self._is_agent else {"sources": {"files": [str(source)]}}
        settings["outputs"] = {"wazuh": {"file": str(WAZUH_INCIDENTS)}}
        if self.choices.response:
            settings["response"] = {"wazuh_orders": str(_ORDERS)}
        return settings

    def advice(self) -> list[str]:
        user = self.choices.user
        if self._is_agent:
            return ["This is an agent. Run `hixdr install wazuh` on its manager too, which needs the rules."]
        advice = (
            [] if self.choices.integration else [f"{user} must be able to read alerts.json: usermod -aG wazuh {user}"]
        )
        if self.choices.metrics:
            advice.append(
                "An agent runs the metric commands only with logcollector.remote_commands=1, which lets the manager "
                "run anything on it. Where you do not want that, copy them into the agent's own ossec.conf."
            )
        return advice


def _without_comments(text: str) -> str:
    """Of the same length."""
    return _COMMENTS.sub(lambda comment: " " * len(comment[0]), text)


def _rule_ids(text: str) -> set[int]:
    rules = _RULE_ID.finditer(_without_comments(text))
    return {int(rule[1]) for rule in rules if not re.search(r"""overwrite\s*=\s*["']yes""", rule[0])}
