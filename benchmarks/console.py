"""Time the console's pages over HTTP, on a state with many incidents: `python benchmarks/console.py`.

The incidents are those of the example site, copied under other ids, addresses, severities and statuses. Each goes
through the real store and chain. One has 3,000 findings, and each host has a full week of windows.
"""

import argparse
import random
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import requests

from hixdr.detect.activity import TOTALS
from hixdr.features.clock import QUARTER, QUARTER_MICROS
from hixdr.store import accounts, hosts, incidents, ledger, verdicts
from hixdr.store.database import Store

HIXDR = Path(sys.executable).with_name("hixdr")
LOGIN = {"name": "benchmark", "password": "only for this benchmark"}
HOSTS, WEEK = 500, 672
PATHS = (
    "/",
    "/?severity=low&status=all",
    "/?severity=low&status=all&page=1000",
    "/?severity=low&order=latest",
    "/?q=10.1.0.7",
    "/?q=privilege&severity=low",
    "/?q=nowhere",
    "/?q=10.1.+connection+open&severity=low&status=all",
    "/?q=t1&severity=low",
    "/?q=t154&severity=low",
    "/?kind=privilege_use&severity=low",
    "/incidents/{attack}",
    "/incidents/huge",
    "/host?name=10.1.0.7",
    "/hosts",
    "/actions",
    "/questions",
    "/marks",
    "/health",
    "/api/incidents",
    "/api/incidents/{attack}",
)


def address(number: int) -> str:
    return f"10.1.{number // 250}.{number % 250}"


def fill(state: Path, count: int) -> None:
    examples = Path(__file__).parent.parent / "examples"
    subprocess.run([HIXDR, "scan", examples, "--state", state], check=True, capture_output=True)
    dice, now = random.Random(1), datetime.now(UTC)
    with Store(state) as store, store.transaction():
        accounts.add(store, LOGIN["name"], "approver", LOGIN["password"], "benchmark")
        attack, *others = (stored.incident for stored in incidents.queue(store, "low", every_status=True))
        findings = (
            replace(attack.findings[number % 8], id=str(number), peer=address(number)) for number in range(3000)
        )
        incidents.put(
            store, replace(attack, id="huge", findings=tuple(findings)), incidents.originals(store, attack.id)
        )
        for _ in range(count):
            model, host = attack if dice.random() < 0.02 else dice.choice(others), address(dice.randrange(HOSTS))
            severity = dice.choices(("low", "medium", "high", "critical"), (70, 20, 8, 2))[0]
            id, shift = f"{dice.getrandbits(48):012x}", timedelta(days=90 * dice.random())
            changes = {"host": host, "hosts": (host,), "summary": model.summary.replace(model.host, host)}
            changes |= {
                "severity": severity,
                "priority": dice.random(),
                "start": model.start + shift,
                "end": model.end + shift,
            }
            incidents.put(store, replace(model, id=id, **changes), {})
            if severity != "low":
                ledger.save(
                    store,
                    ledger.Entry(id, "block_peer", "203.0.113.9", host, "shadow", ("Shadow.",), now),
                    "hixdr",
                    now,
                )
            if (fate := dice.random()) < 0.02:
                verdicts.give(store, id, fate < 0.01, "benchmark")
            elif fate < 0.2:
                incidents.set_status(store, id, "closed", "benchmark")
        first = int(attack.start.timestamp() * 1e6) // QUARTER_MICROS
        asset, quarter = np.divmod(np.arange(HOSTS * WEEK), WEEK)
        values = np.random.default_rng(1).lognormal(8, 1, len(asset))
        bands = {"low": 200.0, "high": 40_000.0}
        totals = {name: bands.get(name.rpartition("_")[2], values) for name in TOTALS}
        rows = {"window": (first + quarter) * QUARTER, "asset": asset, "address": list(map(address, asset.tolist()))}
        activity = pl.DataFrame(rows | totals | {"records": 9, "deviation": 0.0, "log_odds": -4.0, "rule": "beacon"})
        hosts.note(store, activity.with_columns(name=pl.lit(None, pl.String)))


def measure(state: Path, rounds: int) -> None:
    with Store(state) as store:
        (attack,) = store.db.execute("SELECT id FROM incidents ORDER BY revision LIMIT 1").fetchone()
    with subprocess.Popen(
        [HIXDR, "console", "--state", state, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            url, session = server.stdout.readline().split()[4].rstrip("/"), requests.Session()
            session.trust_env = False
            session.post(f"{url}/api/session", json=LOGIN).raise_for_status()
            seconds: dict[str, list[float]] = {path: [] for path in PATHS}
            for path in PATHS * rounds:
                began = time.perf_counter()
                session.get(url + path.format(attack=attack)).raise_for_status()
                seconds[path].append(time.perf_counter() - began)
        finally:
            server.terminate()
    print("median ms  slowest ms  page")
    for path, taken in seconds.items():
        print(f"{1000 * median(taken):9.0f} {1000 * max(taken):11.0f}  {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--state", type=Path, help="Keep the state here, and use it again if it is there.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        state = arguments.state or Path(folder, "state")
        if not state.exists():
            fill(state, arguments.incidents)
        measure(state, arguments.rounds)


if __name__ == "__main__":
    main()
