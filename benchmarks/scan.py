"""Time the whole `hixdr scan` command beside its peers: `python benchmarks/scan.py DATA`."""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import race

HERE = Path(__file__).parent
HIXDR = Path(sys.executable).with_name("hixdr")
PARSE = "import polars, sys; polars.read_ndjson(sys.argv[1], infer_schema_length=50_000)"
# For each format: how many records, and the peer.
LOADS: dict[str, tuple[int, str, list[str | Path]]] = {
    "zeek": (2_000_000, "zat with IsolationForest", [HERE / "peer.py"]),
    "eve": (1_000_000, "polars.read_ndjson alone", ["-c", PARSE]),
    "wazuh": (1_000_000, "polars.read_ndjson alone", ["-c", PARSE]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=LOADS, nargs="+", default=list(LOADS))
    parser.add_argument("--seed", default="11")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    small = {"hixdr --help": [HIXDR, "--help"], "hixdr scan examples": [HIXDR, "scan", HERE.parent / "examples"]}
    for name, cost in race(small, 7).items():
        print(f"{name}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")
    for format in arguments.only:
        records, peer_name, peer = LOADS[format]
        with TemporaryDirectory() as folder:
            log, maker = Path(folder, "load.log"), arguments.data.parent / "tools" / "make_load.py"
            options = ["--format", format, "--records", str(records), "--seed", arguments.seed]
            subprocess.run([sys.executable, maker, arguments.data / "scenarios", log, *options], check=True)
            commands = {"ours": [HIXDR, "scan", log], "theirs": [sys.executable, *peer, log]}
            ours, theirs = race(commands, arguments.rounds).values()
        print(
            f"{records:,} {format} records: hixdr {ours.seconds:.1f} s, {ours.megabytes:.0f} MB;",
            f"{peer_name} {theirs.seconds:.1f} s, {theirs.megabytes:.0f} MB;",
            f"hixdr takes {ours.seconds / theirs.seconds:.2f} times as long",
        )


if __name__ == "__main__":
    main()
