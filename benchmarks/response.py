"""Time from an attack's deciding record to its first dropped packet: `python -m benchmarks.response`, as root.

A client tries a word list on a web server behind a real inline Suricata, and `hixdr run` follows Suricata's log. The
clock starts when the deciding request is sent, and stops at the first request that gets no answer.
"""

import argparse
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.respond.network import EXPLOIT, INTRUDER, Hixdr, Network, Suricata

# Whether the tests' own rule is loaded, how many missing pages come first and block nothing, and the deciding requests.
CASES = {
    # The rule asks for a block at 30 missing pages.
    "a rule's limit is crossed": (True, 28, ["/late0", "/late1"]),
    "an exploit follows a word list, judged by the shipped rules and policy": (False, 3200, [EXPLOIT, "/"]),
}
LONGEST = 30


def trial(own_rules: bool, before: int, deciding: list[str]) -> tuple[float, float] | None:
    """Seconds in all, and of those the seconds from the gate's decision on."""
    with TemporaryDirectory() as folder:
        network = Network(Path(folder), routed=False)
        try:
            suricata = Suricata(network)
            suricata.start(suricata.with_signature())
            hixdr = Hixdr(network, suricata.eve, own_rules, suricata_socket=suricata.socket).start()
            with network.bystander(), network.visit(INTRUDER, 1) as get:
                for number in range(before):
                    get(f"/early{number}")
                time.sleep(5)
                assert not hixdr.actions()
                began = asked = time.time()
                try:
                    for number in range(10**9):
                        asked = time.time()
                        if asked - began > LONGEST:
                            return None
                        get(deciding[min(number, len(deciding) - 1)])
                        time.sleep(0.02 * (number >= len(deciding)))
                except TimeoutError:
                    block = hixdr.action(INTRUDER, "active")
            return asked - began, asked - block.decided_at.timestamp()
        finally:
            network.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    for name, case in CASES.items():
        # The policy may also choose to tell a person, and to block nothing.
        dropped = list(filter(None, (trial(*case) for _ in range(runs))))
        print(f"{name}: dropped within {LONGEST} s in {len(dropped)} of {runs} runs")
        if dropped:
            whole, acting = zip(*dropped, strict=True)
            print(f"  median {statistics.median(whole):.2f} s, worst {max(whole):.2f} s")
            print(f"  of that, from the gate's decision on: worst {max(acting):.2f} s")
