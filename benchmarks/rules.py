"""Time `hixdr rules list` and the whole audit beside `suricata -T`: `python benchmarks/rules.py DATA`."""

import argparse
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import HIXDR, race

PEER = "suricata -T"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    both_sets = arguments.data / "rules"
    with TemporaryDirectory() as folder:
        signatures = Path(folder, "all.rules")
        signatures.write_bytes(gzip.decompress((both_sets / "emerging-all-2023-05.rules.gz").read_bytes()))
        outputs: list[str | Path] = ["--report", Path(folder, "audit.html"), "--navigator", Path(folder, "layer.json")]
        commands: dict[str, list[str | Path]] = {
            PEER: ["suricata", "-T", "-S", signatures, "-l", folder],
            "hixdr rules list, the same rules": [HIXDR, "rules", "list", signatures],
            "hixdr rules list, with Wazuh's": [HIXDR, "rules", "list", both_sets],
            "hixdr rules audit, with Wazuh's": [HIXDR, "rules", "audit", both_sets, *outputs],
        }
        costs = race(commands, arguments.rounds)
    for name, cost in costs.items():
        print(
            f"{name}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB, {cost.seconds / costs[PEER].seconds:.2f} x {PEER}"
        )


if __name__ == "__main__":
    main()
