"""What following costs: an idle poll beside many archives, and the rate at which lines are handed to the service.

Run: python -m benchmarks.sources
"""

import gzip
import tempfile
import time
from pathlib import Path

from hixdr.inputs.live.files import FileSource

ARCHIVES, PER_DAY, LIVE = 10_000, 500, 30
POLLS, LINES, CHUNK = 100, 1_000_000, 4 << 20


def record(number: int) -> bytes:
    return b'{"ts":%d.5,"uid":"C%x","id.orig_h":"10.0.0.5","pad":"%s"}\n' % (number, number**3, b"x" * 250)


def drain(source: FileSource) -> tuple[dict[str, object], int]:
    positions, lines = {}, 0
    while logs := source.poll():
        for log in logs:
            chunk = source.read(log, CHUNK)
            positions[log] = chunk.position
            lines += chunk.text.count(b"\n")
    return positions, lines


def idle(folder: Path, suffix: str) -> None:
    for number in range(ARCHIVES + LIVE):
        name = f"day-{number // PER_DAY}/conn.{number}.log{suffix}" if number < ARCHIVES else f"current/log{number}"
        path = folder / "logs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(record(number)) if path.suffix == ".gz" else record(number))
    first = FileSource([folder / "logs"], folder / "state", {})
    positions, lines = drain(first)
    first.close()
    began = time.process_time()
    source = FileSource([folder / "logs"], folder / "state", positions)
    assert lines == ARCHIVES + LIVE and not source.poll()
    started = time.process_time()
    for _ in range(POLLS):
        source.poll()
        time.sleep(0.1)
    share = (time.process_time() - started) / (0.1 * POLLS)
    print(f"{ARCHIVES:,} archives *.log{suffix}: restart {started - began:.2f} s, idle {share:.2%} of a core")
    source.close()


def rate(folder: Path, suffix: str) -> None:
    text = b"".join(map(record, range(LINES)))
    (folder / f"log{suffix}").write_bytes(gzip.compress(text, 1) if suffix else text)
    began = time.process_time()
    _, lines = drain(FileSource([folder], folder / "state", {}))
    print(f"one log{suffix}: {lines / (time.process_time() - began):,.0f} lines a second of CPU")


if __name__ == "__main__":
    for measure in (idle, rate):
        for suffix in (".gz", ""):
            with tempfile.TemporaryDirectory() as name:
                measure(Path(name), suffix)
