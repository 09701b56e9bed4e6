"""Attackers who know what is looked for, and give up some speed to avoid it."""

import random

import pytest

from tests.behaviours import browsing, failed_login, letters, times
from tests.logs import DAY, HOST, HOUR, SERVER, conn, dns, tls, unanswered


def padded():
    rng = random.Random(1)
    return [
        conn(at, sent=rng.randrange(500, 20_000), received=rng.randrange(500, 90_000)) for at in times(60, DAY, 0.3)
    ]


def rotating():
    records = []
    for at in times(45, DAY, 0.2):
        peer = f"198.{18 + int(at // HOUR)}.7.9"
        records += [conn(at, dst=peer), tls(at + 0.05, "cdn.example.net", dst=peer)]
    return records


EVASIONS = {
    "a beacon with 70% jitter": (HOST, lambda: [conn(at, port=8443) for at in times(60, DAY, 0.7)]),
    "a beacon every ten minutes": (HOST, lambda: [conn(at, port=4443) for at in times(610, DAY, 0.3)]),
    "a padded beacon": (HOST, padded),
    "a beacon whose peer changes every hour": (HOST, rotating),
    "a port every five minutes": (HOST, lambda: [unanswered(n * 300, dst=SERVER, port=n) for n in range(1, 280)]),
    "an address every eight minutes": (
        HOST,
        lambda: [unanswered(n * 480, dst=f"10.1.0.{n}", port=445) for n in range(1, 170)],
    ),
    "an upload in small parts": (
        HOST,
        lambda: [conn(at, sent=30 * 10**6, received=10**5) for at in times(200, DAY / 2, 0.9)],
    ),
    "a slow tunnel with short names": (
        HOST,
        lambda: [dns(n * 100, f"{letters(28, n)}.example.net") for n in range(800)],
    ),
    "one guess at each account": (SERVER, lambda: [failed_login(n * 1800, f"user{n}", src=HOST) for n in range(40)]),
}


@pytest.mark.parametrize("name", EVASIONS)
def test_an_evasive_attack_is_still_found(scan, name):
    host, records = EVASIONS[name]

    [incident] = scan(records() + browsing("10.0.0.77", DAY))

    assert incident["host"] == host
