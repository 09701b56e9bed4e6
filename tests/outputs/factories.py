"""Valid results in one call, so that a test shows only what matters to it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hixdr.adapters.tally import Tally
from hixdr.incidents.model import Action, Attribution, Finding, Incident
from hixdr.outputs.result import ScanResult
from hixdr.schema import POSITION_BITS

NINE = datetime(2026, 3, 4, 9, tzinfo=UTC)
HOUR = timedelta(hours=1)

# What a terminal, rich, Jinja or a browser would each obey, and a byte from a file name that is not UTF-8.
HOSTILE = (
    "[bold]x[/nope] :smile: {{7*7}} \x1b[2J\x1b]8;;http://evil.test\x07\x9b\u202e\r\n\udcff"
    "\"'></pre></style><script>document.title='ran'</script><img src=http://evil.test/i><a href=http://evil.test>"
)


def origin(log, position):
    return log << POSITION_BITS | position


def make_log(path="zeek/conn.log", **changes):
    return replace(Tally(path, used=1200, datasets={"zeek.conn": 1200}), **changes)


def make_finding(**changes):
    finding = Finding(
        id="f1",
        kind="beacon",
        rule="beacon",
        host="10.0.0.5",
        host_name="web01",
        peer="203.0.113.9",
        port=443,
        domain=None,
        start=NINE,
        end=NINE + 6 * HOUR,
        score=0.96,
        severity="high",
        records=360,
        techniques=("T1071.001",),
        summary="It called 203.0.113.9:443 360 times.",
        evidence=(origin(0, 17),),
    )
    return replace(finding, **changes)


def make_incident(**changes):
    incident = Incident(
        id="7f3a9c1e",
        start=NINE,
        end=NINE + 6 * HOUR,
        severity="high",
        score=0.97,
        log_odds=3.5,
        base_log_odds=-4.0,
        host="10.0.0.5",
        host_name="web01",
        hosts=("10.0.0.5",),
        peers=("203.0.113.9",),
        domains=(),
        summary="10.0.0.5 has called 203.0.113.9:443 every 60 s for 6 h. No other host talks to it.",
        techniques=("T1071.001",),
        findings=(make_finding(),),
        attributions=(
            Attribution("interval_regularity", 0.98, 8.25, "calls are evenly spaced"),
            Attribution("usual_port", 1.0, -0.75, "the port is a common one"),
        ),
        models={"rules": 4.0, "networks": 3.5},
        sources={"traffic": 1.0, "alerts": 0.0, "host": 0.0},
        counterfactual="With a third of the calls, this would be low.",
        resembles="command and control",
        action=Action("block_peer", "203.0.113.9"),
    )
    return replace(incident, **changes)


def make_result(*incidents, **changes):
    result = ScanResult(
        severities=set(),
        incidents=list(incidents),
        min_severity="medium",
        hidden=0,
        logs=[make_log()],
        first=NINE - HOUR,
        last=NINE + 7 * HOUR,
        hosts=14,
        home_nets=[("10.0.0.0/8", "private")],
        notes=[],
    )
    return replace(result, **changes)


def make_hostile_result():
    """A result with hostile text wherever a log, a rule or a file name can put some."""
    text = HOSTILE
    named = {"host": text, "host_name": f"name {text}", "summary": text, "techniques": (text,)}
    finding = make_finding(kind=text, rule=text, peer=text, domain=text, **named)
    incident = make_incident(
        hosts=(text, f"other {text}"),
        peers=(text,),
        domains=(text,),
        findings=(finding, finding),
        attributions=(Attribution(text, 1.0, 7.5, text),),
        action=Action("disable_account", text),
        **named,
    )
    logs = [
        make_log(text, malformed=1, faults=[(3, text)], warnings=[text], datasets={text: 1}),
        Tally(text, skipped=text),
    ]
    return make_result(incident, logs=logs, home_nets=[("10.0.0.0/8", text)], notes=[text])
