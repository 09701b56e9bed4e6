"""Orders to plugins/wazuh/response/hixdr-respond, by way of a file that Wazuh collects or of the manager's API.

Wazuh reports nothing back, so the ledger says "sent" and no more. An agent that restarts lifts or forgets what it was
told, so standing orders are sent again from time to time.
"""

import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hixdr.config.response import WazuhApi
from hixdr.errors import HixdrError
from hixdr.respond.measures import Measure

if TYPE_CHECKING:
    import requests

FORMAT = "1"
SCRIPT = "hixdr-respond"
_UNCONFIRMED = "Wazuh does not report whether it worked"
# All clients of the API share 300 requests a minute.
_MOST_REPEATED = 100
_LARGEST_FILE = 16 << 20
_ON_OWN_MACHINE = ("isolate_host", "disable_account")
_UNKNOWN_AGENT = 1701
_TIMEOUTS = (3, 12)  # The manager gives up after 10 s.


class _Orders(ABC):
    refresh = 900.0

    def __init__(self, management: Sequence[str]) -> None:
        self._management = management

    @abstractmethod
    def _send(self, verb: str, measure: Measure) -> object: ...

    def restore(self, standing: Sequence[Measure]) -> None:
        for measure in standing[-_MOST_REPEATED:]:
            self._send("impose", measure)

    def life(self) -> object:
        return None

    def _order(self, verb: str, measure: Measure) -> dict[str, Any]:
        # Wazuh turns every value into text. There is no `srcip`, on which its stock scripts would act.
        fields = {
            "format": FORMAT,
            "verb": verb,
            "action": measure.name,
            "target": measure.target,
            "until": "never" if measure.until is None else f"{measure.until:.0f}",
            "incident": measure.incident,
            "management": ",".join(self._management) if measure.name == "isolate_host" else "",
        }
        return {"integration": "hixdr", "hixdr": {"event": "order", "order": fields}}


class OrderFile(_Orders):
    """The script runs on this machine, as root, and hixdr needs no privilege."""

    actions = ("block_peer", "rate_limit_peer")

    def __init__(self, path: Path) -> None:
        super().__init__(())
        self._path = path
        self.place = f"Wazuh through {path}"

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        self._send("impose", measure)
        return f"sent. {_UNCONFIRMED}"

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        self._send("lift", measure)

    def check(self) -> str:
        if not os.access(self._path if self._path.exists() else self._path.parent, os.W_OK):
            raise OSError("it cannot be written")
        return "it can be written"

    def _send(self, verb: str, measure: Measure) -> None:
        line = json.dumps(self._order(verb, measure)) + "\n"
        with os.fdopen(os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o640), "ab") as file:
            # Emptied in place, so that the file keeps its owner whoever undoes. Wazuh reads it every 2 s.
            status = os.fstat(file.fileno())
            if status.st_size > _LARGEST_FILE and time.time() - status.st_mtime > 60:
                file.truncate(0)
            elif status.st_size and os.pread(file.fileno(), 1, status.st_size - 1) != b"\n":
                line = "\n" + line
            file.write(line.encode())


class Manager:
    """The API's client."""

    def __init__(self, settings: WazuhApi) -> None:
        self.settings = settings
        self._token = ""

    def send(self, command: str, agents: Sequence[str], data: object) -> dict[str, Any]:
        """Returns the agents for which it was not queued, each with Wazuh's error."""
        if not agents:
            raise ValueError("without a list of agents, Wazuh sends the command to all")
        request = {"params": {"agents_list": ",".join(agents)}, "json": {"command": command, "alert": {"data": data}}}
        for fresh in (False, True):
            if fresh or not self._token:
                self.log_in()
            reply = self._call("PUT", "/active-response", headers={"Authorization": f"Bearer {self._token}"}, **request)
            if reply.status_code != 401:
                break
        answer = _data(reply)
        errors = {agent: item["error"] for item in answer.get("failed_items", ()) for agent in item["id"]}
        return {agent: errors.get(agent, {}) for agent in agents if agent not in answer.get("affected_items", ())}

    def log_in(self) -> None:
        try:
            login = (self.settings.user.encode(), self.settings.password.reveal().encode())
        except HixdrError as error:
            raise OSError(str(error).rstrip(".")) from None
        self._token = str(_data(self._call("POST", "/security/user/authenticate", auth=login)).get("token"))

    def _call(self, method: str, path: str, **request: Any) -> "requests.Response":
        import requests

        with requests.Session() as session:
            # No proxy and no login from the environment.
            session.trust_env = False
            session.verify = str(self.settings.ca_file) if self.settings.ca_file else True
            try:
                return session.request(
                    method, self.settings.url + path, timeout=_TIMEOUTS, allow_redirects=False, **request
                )
            except requests.exceptions.SSLError:
                raise OSError("the manager's certificate is not trusted. Set ca_file") from None
            except requests.RequestException as error:
                raise OSError(f"the manager cannot be reached ({type(error).__name__})") from None


class Agents(_Orders):
    def __init__(self, manager: Manager, management: Sequence[str]) -> None:
        super().__init__(management)
        self._manager, self._settings = manager, manager.settings
        self.place = f"Wazuh's agents through {self._settings.url}"
        self.actions = ("block_peer", "rate_limit_peer") + ("block_domain",) * bool(self._settings.suricata_agents)
        self.actions += _ON_OWN_MACHINE * bool(self._settings.agents)

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        if measure.name in _ON_OWN_MACHINE and measure.agent not in self._settings.agents:
            raise NotImplementedError("the machine has no agent that is listed in wazuh_api.agents")
        return _sent(self._agents(measure), self._send("impose", measure))

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        missed = self._send("lift", measure)
        missed = {agent: error for agent, error in missed.items() if error.get("code") != _UNKNOWN_AGENT}
        # Only nftables has timers.
        if missed and (measure.until is None or missed.keys() & self._settings.suricata_agents):
            raise OSError(_missed(missed))
        if missed and measure.until and measure.until > time.time():
            raise NotImplementedError(f"{_missed(missed)}. There it ends at its time")

    def check(self) -> str:
        self._manager.log_in()
        return "the manager accepts the login"

    def _send(self, verb: str, measure: Measure) -> dict[str, Any]:
        agents = self._agents(measure)
        return self._manager.send(f"!{SCRIPT}", agents, self._order(verb, measure)) if agents else {}

    def _agents(self, measure: Measure) -> list[str]:
        if measure.name in _ON_OWN_MACHINE:
            return list(filter(None, [measure.agent]))
        others = () if measure.name == "block_domain" else self._settings.agents
        return sorted({*self._settings.suricata_agents, *others})


class WindowsAgents:
    """Through a stock script of Wazuh's, which only its own timer can end."""

    actions = ("block_peer",)
    refresh = 86_400.0

    def __init__(self, manager: Manager) -> None:
        self._manager, self._settings = manager, manager.settings
        self._seconds = int(re.sub(r"\D", "", self._settings.windows_command))
        self.place = f"Wazuh's Windows agents through {self._settings.url}"

    def impose(self, measure: Measure, standing: Sequence[Measure]) -> str:
        command, agents = self._settings.windows_command, self._settings.windows_agents
        if measure.until is None:
            raise NotImplementedError("Wazuh's own scripts cannot undo a ban")
        if time.time() + self._seconds > measure.until + 60:
            raise NotImplementedError(f"{command} would outlast the block")
        missed = self._manager.send(command, agents, {"srcip": measure.target, "integration": "hixdr"})
        return f"for {self._seconds} s, {_sent(agents, missed)}"

    def lift(self, measure: Measure, standing: Sequence[Measure]) -> None:
        if measure.until and measure.until > time.time():
            raise NotImplementedError(f"Wazuh cannot end it early. It ends {self._seconds} s after it began")

    def restore(self, standing: Sequence[Measure]) -> None:
        """Sending it again would start the timer anew."""

    def life(self) -> object:
        return None

    def check(self) -> str:
        self._manager.log_in()
        return "the manager accepts the login"


def _data(reply: "requests.Response") -> dict[str, Any]:
    try:
        body = reply.json()
        if reply.status_code == 200:
            return dict(body["data"])
        cause = str(body.get("detail") or body["title"])[:200]
    except (ValueError, LookupError, TypeError, AttributeError):
        cause = "this is not the answer of Wazuh 4's API"
    raise OSError(f"the manager answered {reply.status_code}: {cause}")


def _sent(agents: Sequence[str], missed: dict[str, Any]) -> str:
    if not (reached := [agent for agent in agents if agent not in missed]):
        raise OSError(_missed(missed))
    return f"sent to {', '.join(reached)}{'; ' + _missed(missed) if missed else ''}. {_UNCONFIRMED}"


def _missed(missed: dict[str, Any]) -> str:
    causes = (f"{agent} ({str(error.get('message', 'skipped'))[:100]})" for agent, error in missed.items())
    return "not sent to " + ", ".join(causes)
