"""What Wazuh's alerts and archive records mean.

The family of a record in, its `Mapping` out. Every record has the same envelope of agent and rule, and each family of
decoders fills `data` in its own way. Nothing in `data` can cost a record, since decoders put any text anywhere.
"""

from collections.abc import Callable
from functools import cache

import polars as pl

from hixdr.adapters import suricata, traffic, zeek
from hixdr.adapters.mapping import Columns, Fields, Mapping
from hixdr.adapters.traffic import either

# Patterns in a record's text. The first that matches names its family; the rest are "syslog".
TELLTALES = {
    "windows": r'"win"\s*:\s*\{',
    "syscheck": r'"syscheck"\s*:\s*\{',
    "sshd": r'"name"\s*:\s*"sshd"',
    "metric": r"""ossec: output: '[^'"]*(?i:cpu|mem|load|uptime|free|health)|"(?:ram|cpu|memory)_usage(?:_%)?"\s*:""",
}

_ALERT_LEVEL = 3  # the lowest that Wazuh itself writes to alerts.json
_FAILED_LOGIN = ["authentication_failed", "authentication_failures", "invalid_login", "win_authentication_failed"]
_ACCOUNT_CHANGE = ["adduser", "account_changed"]
# sshd writes the client's address after all text that the client chose.
_SSHD_CLIENT = r"^(?:Failed|Accepted|Invalid user) .* from (\S+) port \d+(?: ssh2)?(?:: \S+ \S+)?$"

_field = Fields()
_data = Fields("data/", strict=False)
_groups = _field.texts("rule/groups").list.join(",")
_level = _field.count("rule/level")


@cache
def mapping(family: str) -> Mapping:
    return _with_envelope(_envelope() | _FAMILIES[family]())


@cache
def suricata_mapping(event_type: str) -> Mapping | None:
    """For a record that wraps one of Suricata's. None where that is of a type that hixdr has no use for."""
    if event_type not in suricata.TYPES:
        return None
    envelope, wrapped = _envelope(), suricata.columns(event_type, _data)
    columns = envelope | wrapped
    columns["@timestamp"] = pl.coalesce(wrapped["@timestamp"], envelope["@timestamp"])
    columns["event.module"] = envelope["event.module"]
    if event_type == "alert":
        columns["hixdr.level"] = pl.max_horizontal(wrapped["hixdr.level"], _level)
        for name in ("rule.id", "rule.ruleset", "rule.name", "rule.category"):
            columns[name] = either(wrapped["rule.id"].is_not_null(), wrapped[name], envelope[name])
        techniques = "threat.technique.id"
        columns[techniques] = pl.coalesce(wrapped[techniques], envelope[techniques])
    else:
        # A rule of the user's own can raise an alert on any of Suricata's records.
        columns["hixdr.kind"] = either(_level >= _ALERT_LEVEL, pl.lit("alert"), wrapped["hixdr.kind"])
    if event_type == "dhcp":
        columns["agent.id"] = pl.lit(None)  # the host columns describe the lease's holder
    return _with_envelope(columns, suricata.is_own(event_type, _data))


def _with_envelope(columns: Columns, *also_own: pl.Expr) -> Mapping:
    # hixdr's results come back as alerts, and so do the log lines of responses, with the first alert inside.
    own = (_data.text("integration") == "hixdr") | _in_groups(["hixdr", "active_response"])
    own |= _data.text("note").str.starts_with(zeek.OWN_NOTICES)
    return Mapping(columns, {"@timestamp": "timestamp"}, ignore=pl.any_horizontal(own, *also_own))


def _in_groups(names: list[str]) -> pl.Expr:
    return _groups.str.contains(rf"(?:^|,) ?(?:{'|'.join(names)})(?:,|$)")


def _syslog_sender() -> pl.Expr:
    """Remote syslog arrives as the manager's own, with the sender's address as the location."""
    on_manager = _field.text("agent/id") == "000"
    return traffic.address(pl.when(on_manager).then(_field.text("location")).str.replace("^.*->", ""))


def _envelope() -> Columns:
    rule, sender = _field.text("rule/id"), _syslog_sender()
    own_log = sender.is_null()
    agentless = _field.text("agentless/host")
    return {
        "@timestamp": pl.coalesce(_field.time("timestamp"), Fields(strict=False).time("@timestamp")),
        "event.module": pl.lit("wazuh"),
        "event.dataset": either(rule.is_null(), pl.lit("wazuh.archive"), pl.lit("wazuh.alert")),
        "hixdr.kind": either(rule.is_null(), pl.lit("host"), pl.lit("alert")),
        "event.id": _field.text("id"),
        "rule.id": rule,
        "rule.ruleset": pl.when(rule.is_not_null()).then(pl.lit("wazuh")),
        "rule.name": _field.text("rule/description"),
        "rule.category": _groups,
        "hixdr.level": _level.clip(upper_bound=15),
        "threat.technique.id": traffic.filled(_field.texts("rule/mitre/id")),
        "agent.id": pl.when(own_log).then(_field.text("agent/id")),
        "host.ip": pl.coalesce(sender, Fields(strict=False).address("agent/ip"), traffic.address(agentless)),
        "host.name": either(
            own_log, pl.coalesce(_field.text("agent/name"), agentless), _field.text("predecoder/hostname")
        ),
    }


def _login_by_rule() -> pl.Expr:
    return traffic.outcome(_in_groups(["authentication_success"]), _in_groups(_FAILED_LOGIN))


def _syslog() -> Columns:
    # `id` is a web log's status code, or the object that holds the addresses of a Zeek record.
    zeek_source, zeek_destination = (
        traffic.address(_data.text("id").str.extract(f'"{side}": ?"([^"]+)"')) for side in ("orig_h", "resp_h")
    )
    url = _data.text("url")
    status = pl.when(url.is_not_null()).then(_data.text("id").str.extract(r"^([1-5]\d\d)$"))
    transport = _data.transport("protocol")
    return _syslog_users() | {
        "event.outcome": _login_by_rule(),
        "event.action": _data.text("action"),
        "source.ip": pl.coalesce(_data.address("srcip"), _data.address("src_ip"), zeek_source),
        "source.port": _data.port("srcport"),
        "destination.ip": pl.coalesce(_data.address("dstip"), _data.address("dest_ip"), zeek_destination),
        "destination.port": _data.port("dstport"),
        "network.transport": pl.when(transport != "other").then(transport),
        "url.original": url,
        # The access log decoder puts the method in `protocol`.
        "http.request.method": pl.when(url.is_not_null(), transport == "other").then(_data.text("protocol")),
        "http.response.status_code": status,
        "file.path": pl.coalesce(_data.text("file"), _data.text("audit/file/name")),
        "process.executable": pl.coalesce(_data.text("audit/exe"), _data.text("command").str.extract(r"^(\S+)")),
        "process.command_line": _data.text("command"),
    }


def _sshd() -> Columns:
    """Wazuh's sshd decoder takes the first address in a line, and that may stand in a user name."""
    line = pl.when(_field.text("decoder/name") == "sshd").then(_field.text("full_log"))
    message = line.str.extract(r"sshd[\w-]*(?:\[\d+\])?: (.*)")
    client = traffic.address(message.str.extract(_SSHD_CLIENT))
    ambiguous = message.str.count_matches(r"(?:\d+\.){3}\d+|[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*") > 1
    columns = _syslog()
    return columns | {
        "source.ip": pl.coalesce(client, either(ambiguous, pl.lit(None), columns["source.ip"])),
        # Remote syslog comes from whoever can send a datagram.
        "hixdr.handshake": pl.when(client.is_not_null(), _syslog_sender().is_null()).then(True),
    }


def _syslog_users() -> Columns:
    actor, subject = (
        _data.text(name).str.replace(r"\(uid=\d+\)$", "").str.strip_chars("<>") for name in ("srcuser", "dstuser")
    )
    # The su decoder cuts "www-data:ana" at the hyphen, which was the separator in older logs.
    miscut = (_field.text("decoder/name") == "su") & subject.str.contains(":", literal=True)
    actor = either(miscut, pl.concat_str(actor, subject.str.replace(":.*", ""), separator="-"), actor)
    subject = either(miscut, subject.str.replace(".*:", ""), subject)
    acts_on_another = (actor != subject) | _in_groups(_ACCOUNT_CHANGE)
    return {
        "user.name": either(acts_on_another, actor, pl.coalesce(subject, actor)),
        "user.target.name": pl.when(acts_on_another).then(subject),
    }


def _windows() -> Columns:
    event = Fields("data/win/eventdata/", strict=False)

    def first(*names: str) -> pl.Expr:
        # Backslashes are still doubled after the JSON is parsed.
        return pl.coalesce(event.text(name) for name in names).str.replace_all("\\\\", "\\", literal=True)

    event_id = _data.text("win/system/eventID")
    checked, accepted = event_id == "4776", event.text("status").str.contains("^0x0+$")
    by_event = traffic.outcome(
        (event_id == "4624") | (checked & accepted), event_id.is_in(["4625", "4771"]) | (checked & ~accepted)
    )
    outcome = pl.coalesce(by_event, _login_by_rule())
    actor, subject = first("subjectUserName", "user"), first("targetUserName")
    return {
        "event.outcome": outcome,
        "event.action": event_id,
        "hixdr.handshake": pl.when(event_id.is_in(["4624", "4625"]), event.address("ipAddress").is_not_null()).then(
            True
        ),
        "source.ip": pl.coalesce(event.address("ipAddress"), event.address("sourceIp")),
        "source.port": pl.coalesce(event.port("ipPort"), event.port("sourcePort")),
        "destination.ip": event.address("destinationIp"),
        "destination.port": event.port("destinationPort"),
        "network.transport": event.transport("protocol"),
        "dns.question.name": traffic.domain(event.text("queryName")),
        "hixdr.resource": first("shareName"),
        "file.path": first("targetFilename", "targetObject"),
        "user.name": either(outcome.is_null(), actor, subject),
        "user.target.name": pl.when(outcome.is_null()).then(subject),
        "process.executable": first("image", "newProcessName", "processName", "sourceImage", "imagePath"),
        "process.command_line": first("commandLine", "scriptBlockText"),
    }


def _syscheck() -> Columns:
    change = Fields("syscheck/", strict=False)
    return {
        "event.action": change.text("event"),
        "file.path": change.text("path"),
        "file.size": change.count("size_after"),
        "user.name": change.text("audit/user/name"),
        "process.executable": change.text("audit/process/name"),
    }


def _metric() -> Columns:
    def printed(pattern: str) -> pl.Expr:
        return _field.text("full_log").str.extract(pattern).str.replace(",", ".").cast(pl.Float64, strict=False)

    def share(*percentages: pl.Expr) -> pl.Expr:
        percent = pl.coalesce(value.cast(pl.Float64, strict=False) for value in percentages)
        return pl.when(percent.is_between(0, 100)).then(percent / 100)

    # A command that prints one percentage, under an alias that says of what.
    alone = r"output: '[^']*(?i:{})[^']*':\s*(\d+(?:[.,]\d+)?)\s*%?\s*$"
    top_idle = printed(r"Cpu\(s\):.*?(\d+[.,]\d+)\s*%?\s*id")
    free_used = 100 * printed(r"Mem:\s+\d+\s+(\d+)") / printed(r"Mem:\s+(\d+)\s+\d")
    return _syslog() | {
        "hixdr.kind": either(_level >= _ALERT_LEVEL, pl.lit("alert"), pl.lit("metric")),
        "host.cpu.usage": share(
            _data.text("cpu_usage_%"), _data.text("cpu_usage"), printed(alone.format("cpu")), 100 - top_idle
        ),
        "hixdr.memory_usage": share(
            *(_data.text(name) for name in ("hardware/ram_usage", "memory_usage_%", "memory_usage")),
            printed(alone.format("mem")),
            free_used,
        ),
    }


_FAMILIES: dict[str, Callable[[], Columns]] = {
    "windows": _windows,
    "syscheck": _syscheck,
    "sshd": _sshd,
    "metric": _metric,
    "syslog": _syslog,
}
