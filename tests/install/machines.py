"""A tree of files with the three tools in it. Their programs are stand-ins that refuse when told to."""

from pathlib import Path

import yaml

SETTINGS = {
    "wazuh": "var/ossec/etc/ossec.conf",
    "suricata": "etc/suricata/suricata.yaml",
    "zeek": "opt/zeek/share/zeek/site/local.zeek",
}
PROGRAMS = {"wazuh": "var/ossec/bin/wazuh-analysisd", "suricata": "usr/bin/suricata", "zeek": "opt/zeek/bin/zeek"}
EVERYTHING = {
    "wazuh": ["--response", "--integration", "--metrics"],
    "suricata": ["--response"],
    "zeek": ["--response", "--publish"],
}
TEXTS = {
    "wazuh": "<!-- Not this <ossec_config> -->\n<ossec_config>\n  <global>a & b</global>\n</ossec_config>\n",
    "suricata": "%YAML 1.1\n---\ndefault-log-dir: /data/suricata\noutputs:\n  - fast:\n      enabled: yes\n",
    "zeek": "@load misc/loaded-scripts\n# @load packages\n",
}
DATA = ("var/lib", "var/log", "var/spool")


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def program(root, tool, script="exit 0"):
    put(root / PROGRAMS[tool], f'#!/bin/sh\necho "$0 $*" >> {root}.calls\n{script}\n').chmod(0o755)


def make_root(root):
    for tool, path in SETTINGS.items():
        put(root / path, TEXTS[tool])
        program(root, tool)
    put(root / "var/ossec/etc/shared/default/agent.conf", "<agent_config>\n</agent_config>\n")
    put(root / "var/ossec/etc/rules/local_rules.xml", '<group name="a,"><rule id="100001" level="5"></rule></group>')
    (root / "var/ossec/logs").mkdir()
    return root


def contents(root, but=()):
    """Every file and folder, with its owner and mode."""
    found = {str(path.relative_to(root)): (path, path.stat()) for path in root.rglob("*")}
    return {
        name: (path.is_file() and path.read_bytes(), status.st_uid, status.st_gid, status.st_mode)
        for name, (path, status) in found.items()
        if not name.startswith(tuple(but))
    }


def said(run):
    return " ".join((run.out + run.err).split())


def proposed_settings(run):
    return yaml.safe_load(run.out.partition("hixdr.yaml:\n")[2].partition("  3.")[0])


def backups(root):
    return sorted(path for path in Path(root, "var/lib/hixdr-install").iterdir() if path.is_dir())
