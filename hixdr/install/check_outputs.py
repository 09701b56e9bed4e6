"""Whether incidents and responses can get where the settings send them."""

import os
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from hixdr.config import Settings
from hixdr.config.response import Actuators
from hixdr.install.results import Results, attempt, failed, ok, warning
from hixdr.outputs.live.jobs import sinks
from hixdr.outputs.live.sink import Sink, sample_change
from hixdr.respond.actuators import places

_TEST_ALERT = b'"hixdr_test"'
_POLL = 0.2


def check_outputs(settings: Settings) -> Results:
    if not (wanted := sinks(settings)):
        yield warning("None is set, so incidents show only in `hixdr incidents` and the console. Set `outputs`.")
    for sink in wanted:
        yield from attempt(partial(_check, sink))


def _check(sink: Sink) -> Results:
    with closing(sink):
        yield ok(f"{sink.name}: {sink.check()}.")


def check_actuators(actuators: Actuators) -> Results:
    for place, is_fit, why in places.check(actuators):
        yield ok(f"{place}: {why}.") if is_fit else failed(f"{place}: {why}. See docs/response.md for its set-up.")


def check_mode(settings: Settings) -> Results:
    mode = settings.response.mode
    if mode == "shadow":
        yield ok("The mode is shadow: hixdr says what it would do, and does nothing.")
    elif not places.configured(settings.response):
        yield failed(f"The mode is {mode}, and no actuator is set. Set one, or use `mode: shadow`.")


def send_test(settings: Settings, patience: float) -> Results:
    """Straight to the outputs. The incident is never stored, and only what is stored can lead to a response."""
    if not (wanted := sinks(settings)):
        yield failed("There is no output to send a test to. Set `outputs`.")
    for sink in wanted:
        yield from attempt(partial(_send, sink, _alert_log(settings) if sink.name == "wazuh" else None, patience))


def _send(sink: Sink, alert_log: Path | None, patience: float) -> Results:
    start = alert_log.stat().st_size if alert_log else 0
    with closing(sink):
        yield ok(f"{sink.name}: {sink.send_test(sample_change())}.")
    if alert_log and _is_alerted(alert_log, start, patience):
        yield ok(f"wazuh: the test came back as an alert in {alert_log}.")
    elif alert_log:
        yield failed(
            f"wazuh: after {patience:g} s the test is no alert in {alert_log}. Run `hixdr install wazuh`, restart "
            "Wazuh, and look for errors in ossec.log."
        )


def _alert_log(settings: Settings) -> Path | None:
    logs = (log for path in settings.sources.files for log in (path, path / "alerts.json"))
    return next((log for log in logs if log.name == "alerts.json" and os.access(log, os.R_OK)), None)


def _is_alerted(log: Path, position: int, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while True:
        with suppress(FileNotFoundError), log.open("rb") as file:
            # At midnight Wazuh starts a new file.
            position = file.seek(position if os.fstat(file.fileno()).st_size >= position else 0)
            for line in file:
                if _TEST_ALERT in line:
                    return True
                position += len(line) * line.endswith(b"\n")
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL)
