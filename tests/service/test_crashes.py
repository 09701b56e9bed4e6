"""However the service is ended and the logs are rotated, it comes to what a scan finds."""

import gzip
import random
import resource
import shutil
import signal
import time
from collections import Counter

from tests.behaviours import beacon, browsing, failed_login, letters, port_scan, routine_alerts, sudo
from tests.logs import HOUR, SERVER, dns, signature, ssh
from tests.running import eventually, findings_of

KILLS = 50


def a_day():
    records = [
        *(record for n in range(6) for record in browsing(f"10.0.0.{30 + n}", 10 * HOUR, seed=n)),
        *beacon(span=9 * HOUR),
        *routine_alerts(10 * HOUR),
        *({**record, "ts": record["ts"] + 4 * HOUR} for record in port_scan(src="10.0.0.31")),
        *(dns(6 * HOUR + n * 2, f"{letters(12, n)}.net", "10.0.0.32", code="NXDOMAIN") for n in range(80)),
        *(failed_login(2 * HOUR + n * 3.1) for n in range(150)),
        ssh(2 * HOUR + 500, True),
        sudo(2 * HOUR + 700, "deploy"),
        *(signature(n * 900.5, 1_000_002, "Noise", 3, "10.0.0.33") for n in range(40)),
        signature(8 * HOUR, src=SERVER, dst="192.0.2.77"),
    ]
    return sorted(records, key=lambda record: record["ts"] + record.get("duration", 0))


def rotate(folder, turn):
    if (eve := folder / "eve.json").exists() and turn % 3 == 0:
        eve.rename(folder / f"eve.json.{turn}")
    if (alerts := folder / "alerts.json").exists() and turn % 4 == 0:
        shutil.copy(alerts, folder / f"alerts.json.{turn}")
        alerts.write_text("")
    for log in folder.glob("*.log") if turn % 5 == 0 else ():
        (folder / "2026-03-04").mkdir(exist_ok=True)
        moved = log.rename(folder / f"{log.stem}.{turn}.moved")
        (folder / "2026-03-04" / f"{log.stem}.{turn}.log.gz").write_bytes(gzip.compress(moved.read_bytes()))
        moved.unlink()


def test_fifty_kills_and_three_kinds_of_rotation_end_with_the_findings_of_a_scan(service, catch_up, scanned):
    rng, records = random.Random(5), a_day()
    endings = [signal.SIGKILL] * KILLS + [signal.SIGTERM] * 4
    rng.shuffle(endings)
    size = -(-len(records) // (2 * len(endings)))
    slices = (records[start : start + size] for start in range(0, len(records), size))

    for turn, ending in enumerate(endings):
        # Every few starts live long enough to close windows for good.
        is_long = turn % 6 == 5
        service.configure({"grace": "1s"})
        service.append(next(slices, []))
        rotate(service.logs, turn)
        service.start(wait=ending == signal.SIGTERM or turn % 7 > 0)
        time.sleep(rng.uniform(0, 0.2))
        service.append(next(slices, []))
        rotate(service.logs, 1000 + turn)
        time.sleep(rng.uniform(0, 0.5) + 1.5 * is_long)
        assert service.end(ending) == (0 if ending == signal.SIGTERM else -ending)
        assert not any("Traceback" in line for line in service.said), "".join(service.said)

    found, expected = catch_up(), scanned()

    assert len({finding["kind"] for finding in findings_of(expected)}) >= 6
    assert findings_of(found) == findings_of(expected)
    assert [(one["id"], one["severity"]) for one in found] == [(one["id"], one["severity"]) for one in expected]
    service.start()
    counts = eventually(lambda: service.health()["records"])
    assert (counts["used"], counts["late"], counts["malformed"]) == (len(records), 0, 0)
    assert max(Counter(finding["id"] for finding in findings_of(found)).values()) == 1


def test_a_full_disk_loses_nothing_and_detection_goes_on_when_there_is_room(service, catch_up, scanned):
    records = a_day()
    service.append(records[:1000])
    process = service.start()
    eventually(service.stored)

    _, most = resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    service.append(records[1000:])
    service.wait_for("the state cannot be written")
    eventually(lambda: service.get("/health")[0] == 503)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most, most))

    eventually(lambda: service.stored("id IN (SELECT incident FROM mentions WHERE name = '192.0.2.77')"))
    assert service.end() == 0
    assert findings_of(catch_up()) == findings_of(scanned())
