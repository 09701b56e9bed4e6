"""The tools that hixdr sets up by changing their files."""

from hixdr.install.suricata import Suricata
from hixdr.install.tool import Tool
from hixdr.install.wazuh import Wazuh
from hixdr.install.zeek import Zeek

TOOLS: dict[str, type[Tool]] = {"wazuh": Wazuh, "suricata": Suricata, "zeek": Zeek}
