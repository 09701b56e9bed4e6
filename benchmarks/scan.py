"""Time the whole `hixdr scan` command beside its peers: `python benchmarks/scan.py DATA [--only PART...]`."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import HIXDR, Command, Cost, race

HERE = Path(__file__).parent
PARSE = ["-c", "import polars, sys; polars.read_ndjson(sys.argv[1])"]
MILLION = 1_000_000
SHAPES = {
    "addresses": "One scan of a million addresses",
    "domains": "A million distinct domains",
    "files": "10,000 small files",
    "hosts": "100,000 hosts",
}
PARTS = ["zeek", "eve", "wazuh", *SHAPES]


@dataclass(frozen=True)
class Loads:
    """Other processes make them, since a child's peak memory starts from its parent's."""

    data: Path
    seed: str

    @contextmanager
    def cloned(self, format: str, records: int) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            log, maker = Path(folder, "load.log"), self.data.parent / "tools" / "make_load.py"
            options = ["--format", format, "--records", str(records), "--seed", self.seed]
            subprocess.run([sys.executable, maker, self.data / "scenarios", log, *options], check=True)
            yield log

    @contextmanager
    def shaped(self, shape: str) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            subprocess.run([sys.executable, HERE / "shapes.py", shape, folder, self.seed], check=True)
            yield Path(folder)


def beside(peer_name: str, peer: Command, log: Path, what: str, rounds: int) -> Cost:
    ours, theirs = race({"ours": [HIXDR, "scan", log], "theirs": [sys.executable, *peer, log]}, rounds).values()
    print(f"{what}: hixdr {ours}; {peer_name} {theirs}; hixdr takes {ours.seconds / theirs.seconds:.2f} times as long")
    return ours


def alone(log: Path, rounds: int) -> Cost:
    return race({"ours": [HIXDR, "scan", log]}, rounds)["ours"]


def zeek(loads: Loads, records: int, rounds: int) -> Cost:
    with loads.cloned("zeek", records) as log:
        large = beside("zat with IsolationForest", [HERE / "peer.py"], log, f"{records:,} Zeek records", rounds)
    with loads.cloned("zeek", records // 10) as log:
        small = alone(log, rounds)
    print(
        f"{records // 10:,} Zeek records: {small}; ten times the records take {large.seconds / small.seconds:.1f}",
        f"times as long, and {large.megabytes / small.megabytes:.2f} times the memory",
    )
    return large


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", default="29")
    parser.add_argument("--rounds", type=int, default=3, help="Wazuh and the shapes run once")
    parser.add_argument("--zeek-records", type=int, default=2 * MILLION)
    arguments = parser.parse_args()
    loads, records = Loads(arguments.data, arguments.seed), arguments.zeek_records

    usual = zeek(loads, records, arguments.rounds) if "zeek" in arguments.only else None
    for format, name, rounds in [("eve", "EVE", arguments.rounds), ("wazuh", "Wazuh", 1)]:
        if format in arguments.only:
            with loads.cloned(format, MILLION) as log:
                beside("polars.read_ndjson alone", PARSE, log, f"{MILLION:,} {name} records", rounds)
    for shape in (shape for shape in SHAPES if shape in arguments.only):
        if usual is None:
            with loads.cloned("zeek", records) as log:
                usual = alone(log, 1)
        with loads.shaped(shape) as folder:
            cost = alone(folder, 1)
        times = cost.seconds / MILLION / (usual.seconds / records)
        print(f"{SHAPES[shape]}: {cost}; {times:.1f} times the usual time per record")


if __name__ == "__main__":
    main()
