"""How long `custom-hixdr` holds up Wazuh's integrator, beside a Python that does nothing.

python benchmarks/integration.py [PYTHON]
"""

import sys
import tempfile
from pathlib import Path

from timing import race

ROOT = Path(__file__).parent.parent
RUNS = 300


def main(python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as folder:
        alert = Path(folder, "one.alert")
        alert.write_text((ROOT / "examples/wazuh/alerts.json").read_text().splitlines()[0])
        commands = {
            "custom-hixdr": [python, "-IS", ROOT / "plugins/wazuh/custom-hixdr", alert, "", folder],
            "nothing": [python, "-IS", "-c", ""],
        }
        for name, cost in race(commands, RUNS).items():
            print(f"{name}: {1000 * cost.seconds:.1f} ms, the median of {RUNS} runs")


if __name__ == "__main__":
    main(*sys.argv[1:])
