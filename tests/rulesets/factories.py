"""Made-up rules, and the real Suricata to try them on."""

import shutil
import subprocess

from tests.conftest import require

HOSTILE = "<script>document.title='ran'</script>[bold]\x1b[2J\u202e{{7*7}}"


def signature(sid=1_000_001, msg="Local test", tests=None, head="alert tcp any any -> any any", more=""):
    tests = f'content:"marker {sid}";' if tests is None else tests
    return f'{head} (msg:"{msg}"; {tests} {more} sid:{sid};)\n'


def host_rule(id=100_001, level=5, body=None, description="Local test", attributes=""):
    body = f"<match>marker {id}</match>" if body is None else body
    return (
        f'  <rule id="{id}" level="{level}" {attributes}>\n    {body}\n'
        f"    <description>{description}</description>\n  </rule>\n"
    )


def group(*rules, name="local,"):
    return f'<group name="{name}">\n{"".join(rules)}</group>\n'


def suricata(folder, rules, *flags):
    """Runs on files only, with settings of its own."""
    require(shutil.which("suricata"), "suricata")
    servers = ["HTTP_SERVERS", "SMTP_SERVERS", "SQL_SERVERS", "DNS_SERVERS", "TELNET_SERVERS", "AIM_SERVERS"]
    addresses = ", ".join(f"{name}: 10.0.0.0/8" for name in ("HOME_NET", *servers))
    ports = ", ".join(f"{name}_PORTS: 80" for name in ("HTTP", "SHELLCODE", "ORACLE", "SSH", "DNP3", "FTP"))
    (folder / "threshold.config").touch()
    (folder / "suricata.yaml").write_text(
        "%YAML 1.1\n---\n"
        f"vars: {{address-groups: {{{addresses}, EXTERNAL_NET: any}}, port-groups: {{{ports}}}}}\n"
        f"threshold-file: {folder / 'threshold.config'}\n"
        "outputs: [{eve-log: {enabled: yes, filename: eve.json, types: [alert]}}]\n"
        # Compiling patterns for Hyperscan would take most of the time.
        "mpm-algo: ac\nspm-algo: bm\ndetect: {profile: low, sgh-mpm-context: single}\n"
    )
    command = ["suricata", "-v", "-c", folder / "suricata.yaml", "-S", rules, "-l", folder, *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
