"""One made-up attack for each detector, and the harmless things that look like them."""

import random
import string

from tests.logs import (
    DAY,
    HOST,
    HOUR,
    MINUTE,
    RESOLVER,
    SERVER,
    STRANGER,
    conn,
    dns,
    http,
    rpc,
    share,
    signature,
    ssh,
    tls,
    unanswered,
    wazuh,
)

PROXY = "10.0.0.3"


def times(period, span, jitter=0.0, seed=1):
    rng, at = random.Random(seed), 0.0
    while at < span:
        yield at
        at += period * rng.uniform(1 - jitter, 1 + jitter)


def letters(length, seed):
    return "".join(random.Random(seed).choices(string.ascii_lowercase, k=length))


def beacon(period=60, span=6 * HOUR, jitter=0.0, start=0, **ends):
    return [conn(start + at, **ends) for at in times(period, span, jitter)]


def proxy_beacon():
    records = []
    for number, at in enumerate(times(90, 10 * HOUR, 0.2)):
        tunnel = {"dst": PROXY, "port": 3128, "sport": 30_000 + number}
        records += [
            conn(at, **tunnel, service="http"),
            http(at + 0.01, "cc.example.net", method="CONNECT", url="cc.example.net:443", **tunnel),
            tls(at + 0.05, "cc.example.net", **tunnel),
            conn(at + 0.02, src=PROXY),
        ]
    return records


def uploads(size_at, span=7 * DAY):
    return [conn(at, sent=int(size_at(at)), received=3000, duration=60) for at in times(2 * HOUR, span, 0.9)]


def port_scan(ports=300, src=HOST, dst=SERVER):
    return [unanswered(port / 100, src, dst, port) for port in range(1, ports + 1)]


def sudo(at, user, command="/usr/bin/id"):
    text, groups = "Successful sudo to ROOT executed.", ("syslog", "sudo")
    return wazuh(at, "5402", 3, text, groups, mitre=["T1548.003"], srcuser=user, dstuser="root", command=command)


def failed_login(at, user="root", src=STRANGER):
    return wazuh(
        at, "5760", 5, "sshd: authentication failed.", ("sshd", "authentication_failed"), srcip=src, dstuser=user
    )


def routine_alerts(span=2 * DAY):
    return [wazuh(at, "100010", 3, "Nightly job ran") for at in times(HOUR, span)]


def browsing(host=HOST, span=8 * HOUR, seed=2):
    rng, records, at = random.Random(seed), [], 0.0
    while (at := at + rng.expovariate(1 / 90)) < span:
        site = rng.randrange(40)
        name, address = f"www.site{site}.example.org", f"198.51.{site}.10"
        size = {"sent": rng.randrange(600, 4000), "received": rng.randrange(3000, 400_000)}
        records += [
            dns(at, name, host, answers=[address]),
            conn(at + 0.1, host, address, duration=rng.uniform(0, 40), **size),
        ]
    return records


def upkeep(host=HOST):
    """A day of time synchronisation and hourly update checks."""
    ntp = {"proto": "udp", "service": "ntp", "sent": 76, "received": 76, "sent_packets": 1, "received_packets": 1}
    records = [conn(at, host, "192.0.2.123", 123, **ntp) for at in times(64, DAY)]
    for number, at in enumerate(times(HOUR, DAY)):
        ends = {"src": host, "dst": "192.0.2.80", "port": 80, "sport": 10_000 + number}
        records += [
            conn(at, **ends, service="http"),
            http(at, "mirror.example.org", agent="Debian APT-HTTP/1.3", **ends),
        ]
    return records


# Name: the kind of finding, the host that it names, and the records.
ATTACKS = {
    "beacon": ("beacon", HOST, beacon),
    "beacon with jitter": ("beacon", HOST, lambda: beacon(120, 16 * HOUR, jitter=0.5)),
    "beacon in two steps": ("beacon", HOST, lambda: beacon(70, 10 * HOUR) + beacon(70, 10 * HOUR, start=5)),
    "beacon through a proxy": ("beacon", HOST, proxy_beacon),
    "beacon to a dead peer": ("beacon", HOST, lambda: [unanswered(at, port=6000) for at in times(200, 4 * HOUR, 0.9)]),
    "beacon in http alone": ("beacon", HOST, lambda: [http(at, STRANGER) for at in times(100, 3 * HOUR, 0.1)]),
    "long connection": ("long_connection", HOST, lambda: [conn(0, port=4801, duration=5 * HOUR, service=None)]),
    "port scan": ("scan", HOST, port_scan),
    "sweep": (
        "scan",
        HOST,
        lambda: [unanswered(n / 10, dst=f"198.18.{n // 200}.{n % 200}", port=23) for n in range(400)],
    ),
    "slow sweep": ("scan", HOST, lambda: [unanswered(n * 400, dst=f"10.1.0.{n}", port=1433) for n in range(1, 210)]),
    "connection flood": ("flood", HOST, lambda: [unanswered(n / 200, port=80) for n in range(4000)]),
    "packet flood": (
        "flood",
        HOST,
        lambda: [unanswered(0, port=80, proto="udp", duration=100, sent=10**9, sent_packets=10**6)],
    ),
    "generated domains": (
        "generated_domains",
        HOST,
        lambda: [dns(n * 2, f"{letters(12, n)}.net", code="NXDOMAIN") for n in range(80)],
    ),
    "dns tunnel": (
        "dns_tunnel",
        HOST,
        lambda: [dns(n * 3, f"{letters(48, n)}.t.example.net", type="TXT") for n in range(300)],
    ),
    "bulk upload": ("bulk_upload", HOST, lambda: [conn(0, sent=2 * 10**9, received=3 * 10**7, duration=600)]),
    "upload that creeps up": ("bulk_upload", HOST, lambda: uploads(lambda at: 2e8 * 3 ** (at / DAY - 7))),
    "password guessing": ("password_guessing", SERVER, lambda: [ssh(n * 2, False, src=HOST) for n in range(120)]),
    "password spraying": (
        "password_guessing",
        SERVER,
        lambda: [failed_login(n * 10 * MINUTE, f"account{n}", src=HOST) for n in range(30)],
    ),
    "login after guessing": (
        "login_after_guessing",
        SERVER,
        lambda: [*(ssh(n * 40, False) for n in range(25)), ssh(1010, True)],
    ),
    "web scan": (
        "web_scan",
        SERVER,
        lambda: [http(n / 5, "intranet.example", dst=SERVER, url=f"/{letters(6, n)}", status=404) for n in range(300)],
    ),
    "lateral movement": (
        "lateral_movement",
        HOST,
        lambda: [share(0, "\\\\files\\ADMIN$"), rpc(2, "svcctl", "CreateServiceW")],
    ),
    "peer to peer": (
        "peer_to_peer",
        HOST,
        lambda: [conn(n * 3, dst=f"198.18.{n}.7", port=9001 + 37 * n, proto="udp", service=None) for n in range(100)],
    ),
    "spam": ("spam", HOST, lambda: [conn(n * 3, dst=f"198.18.{n}.25", port=25, service="smtp") for n in range(80)]),
    "grave signature": ("grave_alert", HOST, lambda: [signature(0)]),
    "grave host alert": ("grave_alert", SERVER, lambda: [wazuh(0, level=12)]),
    "rare alert": (
        "rare_alert",
        SERVER,
        lambda: [
            *routine_alerts(),
            wazuh(2 * DAY, level=11, mitre=["T1543"]),
            wazuh(2 * DAY + 60, "100002", 9, mitre=["T1059"]),
        ],
    ),
    "alert burst": (
        "alert_burst",
        SERVER,
        lambda: [wazuh(at, groups=("web", "attack")) for at in (*times(HOUR, DAY), *(DAY + n / 2 for n in range(900)))],
    ),
    "privilege use": (
        "privilege_use",
        SERVER,
        lambda: [*(sudo(at, "admin") for at in times(6 * HOUR, 2 * DAY)), sudo(2 * DAY, "www-data")],
    ),
}

HARMLESS = {
    "browsing": browsing,
    "time and updates": upkeep,
    "a server refusing strangers": lambda: [
        unanswered(n * 5, SERVER, f"198.18.{n // 200}.{n % 200}", 3, proto="icmp", sport=3) for n in range(600)
    ],
    "a burst of retries": lambda: [unanswered(n, port=7000) for n in range(40)],
    "keep-alives of one session": lambda: [conn(at, port=8883, sport=40_000, service=None) for at in times(300, DAY)],
    "a long TLS session": lambda: [tls(0, "push.example.org"), conn(0, duration=DAY)],
    "a sync client whose biggest day comes now and then": lambda: uploads(
        lambda at: 4e5 * 2 ** (at // (5 * DAY)) if at % (5 * DAY) < 4 * HOUR else 1e5, 36 * DAY
    ),
    "monitoring": lambda: beacon(30, DAY, dst=SERVER, port=9100),
    "the administrator's daily sudo": lambda: [sudo(at, "admin") for at in times(DAY, 6 * DAY)],
    "a mistyped password": lambda: [*(ssh(n * 5, False, src=HOST) for n in range(3)), ssh(20, True, src=HOST)],
    "a dead link that is retried": lambda: [
        http(n * 7, "intranet.example", dst=SERVER, status=404) for n in range(200)
    ],
    "a resolver asking for its clients": lambda: [
        *(dns(n, "www.example.org") for n in range(5)),
        *(dns(10 + n, f"{letters(12, n)}.net", RESOLVER, "192.0.2.53", "NXDOMAIN") for n in range(80)),
    ],
}
