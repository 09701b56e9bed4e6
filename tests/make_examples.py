"""Write the example site: one working day of a made-up office, as Zeek, Suricata and Wazuh would log it.

Run `python tests/make_examples.py` to rewrite `examples/`. The day is mostly ordinary, with the harmless things that
look like attacks, and holds one real attack; docs/outputs.md tells the story. All sensors describe the same events, so
their addresses, ports and times agree.
"""

import json
import random
import string
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

MINUTE, HOUR = 60, 3600
OPENING = datetime(2026, 3, 4, 8, tzinfo=UTC).timestamp()
CLOSING = OPENING + 8 * HOUR

GATEWAY, WEB, FILES = "10.20.0.1", "10.20.1.10", "10.20.2.20"
DESKS = {f"10.20.2.{101 + number}": f"desk{number + 1:02}" for number in range(6)}
ADMIN_DESK, CLUMSY_DESK = "10.20.2.101", "10.20.2.104"
AGENTS = {WEB: ("001", "web01"), FILES: ("002", "files01")}

GUESSER, CONTROLLER = "203.0.113.66", "198.51.100.77"
ATTACK = OPENING + 3 * HOUR + 7 * MINUTE

TIME_SERVER, UPSTREAM_RESOLVER = "192.0.2.123", "192.0.2.53"
# Most visited first.
SITES = """mail.example.com search.example.com docs.example.com cdn.example.net chat.example.org crm.example
static.example.net news.example calendar.example.com wiki.example.org video.example bank.example maps.example
invoices.example fonts.example.net supplier.example travel.example weather.example forum.example.org parcels.example
jobs.example lunch.example trains.example printshop.example""".split()  # noqa: SIM905
UPDATES, PACKAGES = "updates.vendor.example", "packages.distro.example"
ADDRESSES = {name: f"192.0.2.{130 + 4 * number}" for number, name in enumerate([*SITES, UPDATES, PACKAGES])}
BROWSER = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0"
SSH_SERVER, SSH_CLIENT, SSH_GUESSER = "OpenSSH_9.2p1", "OpenSSH_for_Windows_9.5", "libssh2_1.10.0"

ENDS = "ts:time uid:string id.orig_h:addr id.orig_p:port id.resp_h:addr id.resp_p:port "
ZEEK_COLUMNS = {
    "conn": ENDS + "proto:enum service:string duration:interval orig_bytes:count resp_bytes:count conn_state:string "
    "local_orig:bool local_resp:bool missed_bytes:count history:string orig_pkts:count orig_ip_bytes:count "
    "resp_pkts:count resp_ip_bytes:count tunnel_parents:set[string] ip_proto:count",
    "dns": ENDS + "proto:enum trans_id:count rtt:interval query:string qclass:count qclass_name:string qtype:count "
    "qtype_name:string rcode:count rcode_name:string AA:bool TC:bool RD:bool RA:bool Z:count answers:vector[string] "
    "TTLs:vector[interval] rejected:bool",
    "http": ENDS + "trans_depth:count method:string host:string uri:string referrer:string version:string "
    "user_agent:string origin:string request_body_len:count response_body_len:count status_code:count "
    "status_msg:string info_code:count info_msg:string tags:set[enum] username:string password:string "
    "proxied:set[string] orig_fuids:vector[string] orig_filenames:vector[string] orig_mime_types:vector[string] "
    "resp_fuids:vector[string] resp_filenames:vector[string] resp_mime_types:vector[string]",
    "ssl": ENDS + "version:string cipher:string curve:string server_name:string resumed:bool last_alert:string "
    "next_protocol:string established:bool ssl_history:string cert_chain_fps:vector[string] "
    "client_cert_chain_fps:vector[string] sni_matches_cert:bool",
    "ssh": ENDS + "version:count auth_success:bool auth_attempts:count direction:enum client:string server:string "
    "cipher_alg:string mac_alg:string compression_alg:string kex_alg:string host_key_alg:string host_key:string",
    "dhcp": "ts:time uids:set[string] client_addr:addr server_addr:addr mac:string host_name:string client_fqdn:string "
    "domain:string requested_addr:addr assigned_addr:addr lease_time:interval client_message:string "
    "server_message:string msg_types:vector[string] duration:interval",
    "dce_rpc": ENDS + "rtt:interval named_pipe:string endpoint:string operation:string",
    "smb_mapping": ENDS + "path:string service:string native_file_system:string share_type:string",
}

# Id: priority, class, text.
SIGNATURES = {
    1000001: (3, "Not Suspicious Traffic", "LOCAL INFO Package manager fetches an index"),
    1000002: (3, "Misc activity", "LOCAL INFO Update check over plain HTTP"),
    1000003: (3, "Misc activity", "LOCAL POLICY Video site visited"),
    1000004: (3, "Detection of a Network Scan", "LOCAL SCAN Outside probe of a closed service port"),
    1000005: (2, "Attempted Information Leak", "LOCAL SCAN Many SSH connections from one address"),
}

# Id: level, groups, ATT&CK techniques, text.
SSHD_FAILED = "syslog sshd authentication_failed"
WAZUH_RULES = {
    550: (7, "ossec syscheck syscheck_entry_modified syscheck_file", "T1565.001", "A watched file was changed."),
    5402: (3, "syslog sudo", "T1548.003", "A command was run as root through sudo."),
    5403: (4, "syslog sudo", "T1548.003", "An account used sudo for the first time."),
    5501: (3, "pam syslog authentication_success", "T1078", "A login session began."),
    5502: (3, "pam syslog", "", "A login session ended."),
    5710: (5, f"{SSHD_FAILED} invalid_login", "T1110.001", "SSH login tried for an unknown account."),
    5712: (10, "syslog sshd authentication_failures", "T1110", "Many SSH logins tried for unknown accounts."),
    5715: (3, "syslog sshd authentication_success", "T1078", "SSH login accepted."),
    5760: (5, SSHD_FAILED, "T1110.001", "Wrong SSH password."),
    5763: (10, "syslog sshd authentication_failures", "T1110", "Many wrong SSH passwords from one address."),
    40112: (12, "syslog attacks", "T1078 T1110", "A login was accepted after repeated failures."),
    60106: (3, "windows windows_security authentication_success", "T1078", "Windows accepted a logon."),
    60122: (5, "windows windows_security authentication_failed", "", "Windows refused a name or password."),
    61138: (5, "windows windows_system", "T1543.003", "A Windows service was installed."),
}


@dataclass(frozen=True)
class Connection:
    time: float
    uid: str
    source: str
    source_port: int
    destination: str
    port: int
    flow_id: int


def stamp(time, pattern):
    return datetime.fromtimestamp(time, UTC).strftime(pattern)


def is_local(address):
    return address.startswith("10.20.")


def zeek_text(value):
    match value:
        case None:
            return "-"
        case bool():
            return "T" if value else "F"
        case float():
            return f"{value:.6f}"
        case list():
            return ",".join(map(zeek_text, value)) or "(empty)"
    return str(value).replace("\\", "\\\\")


class Site:
    """The three sensors. Each record is kept with the time at which its sensor would write it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.records = defaultdict(list)
        self.lookups = defaultdict(list)

    def about(self, typical, spread=0.5):
        return typical * self.random.lognormvariate(0, spread)

    def times(self, start, end, gap, jitter=None):
        """Moments on a timer that is off by up to `jitter`, or else at random, `gap` apart on average."""
        time = start + self.random.uniform(0, gap)
        while time < end:
            yield time
            time += self.random.expovariate(1 / gap) if jitter is None else gap + self.random.uniform(-jitter, jitter)

    def zeek(self, log, link, delay=0.0, written_after=0.0, **fields):
        ends = {"id.orig_h": link.source, "id.orig_p": link.source_port}
        ends |= {"id.resp_h": link.destination, "id.resp_p": link.port}
        row = {"ts": link.time + delay, "uid": link.uid, **ends, **fields}
        self.records[log].append((row["ts"] + written_after, row))

    def link(self, time, source, destination, port):
        uid = "C" + "".join(self.random.choices(string.ascii_letters + string.digits, k=17))
        low, high = (49152, 65535) if source in DESKS or source == FILES else (32768, 60999)
        source_port = {67: 68, 123: 123}.get(port) or self.random.randint(low, high)
        return Connection(time, uid, source, source_port, destination, port, self.random.getrandbits(51))

    def conn(self, link, proto, lingers, **fields):
        self.zeek(
            "conn",
            link,
            written_after=fields.get("duration", 0) + lingers,
            proto=proto,
            ip_proto={"tcp": 6, "udp": 17}[proto],
            local_orig=is_local(link.source),
            local_resp=is_local(link.destination),
            missed_bytes=0,
            **fields,
        )
        return link

    def exchange(self, link, proto, service, duration, sent, received):
        """A connection in which both sides spoke."""
        sent, received = int(sent), int(received)
        if proto == "udp":
            header, out, back, history, lingers = 28, 1, 1, "Dd", 10 if service == "dns" else 60
        else:
            segments_out, segments_back = sent // 1448 + 2, received // 1448 + 2
            out, back = segments_out + segments_back // 2 + 3, segments_back + segments_out // 2 + 2
            header, history, lingers = 52, "ShADadFf", 5
        sizes = {"orig_bytes": sent, "orig_pkts": out, "orig_ip_bytes": sent + header * out}
        sizes |= {"resp_bytes": received, "resp_pkts": back, "resp_ip_bytes": received + header * back}
        duration = min(duration, CLOSING - link.time)
        state = {"conn_state": "SF", "history": history}
        return self.conn(link, proto, lingers, service=service, duration=duration, **state, **sizes)

    def probe(self, time, source, destination, port, state):
        """A SYN that is ignored (S0), refused (REJ), or accepted and then reset (RSTO)."""
        history, out, back = {"S0": ("S", 1, 0), "REJ": ("Sr", 1, 1), "RSTO": ("ShAR", 3, 1)}[state]
        fields = {"orig_pkts": out, "orig_ip_bytes": 8 + 52 * out, "resp_pkts": back, "resp_ip_bytes": 40 * back}
        if back:
            fields |= {"duration": self.about(0.0005), "orig_bytes": 0, "resp_bytes": 0}
        link = self.link(time, source, destination, port)
        return self.conn(link, "tcp", 5, conn_state=state, history=history, **fields)

    def dns(self, time, client, name, resolver=GATEWAY):
        """Look a name up, unless the client still has the answer. The gateway asks upstream in the same way."""
        if any(0 <= time - earlier < HOUR for earlier in self.lookups[client, name]):
            return
        self.lookups[client, name].append(time)
        if resolver == GATEWAY:
            self.dns(time + 0.0004, GATEWAY, name, UPSTREAM_RESOLVER)
        address, wait = ADDRESSES.get(name), self.about(0.02 if resolver == GATEWAY else 0.01, 0.2)
        link = self.exchange(self.link(time, client, resolver, 53), "udp", "dns", wait, 18 + len(name), 34 + len(name))
        fields = {"qclass": 1, "qclass_name": "C_INTERNET", "qtype": 1, "qtype_name": "A", "Z": 0, "rejected": False}
        fields |= {"AA": False, "TC": False, "RD": True, "RA": True, "rcode": 3, "rcode_name": "NXDOMAIN"}
        if address:
            fields |= {"rtt": wait, "rcode": 0, "rcode_name": "NOERROR", "answers": [address], "TTLs": [float(HOUR)]}
        self.zeek("dns", link, proto="udp", trans_id=self.random.getrandbits(16), query=name, **fields)

    def tls(self, time, client, server, name, duration, sent, received):
        link = self.exchange(self.link(time, client, server, 443), "tcp", "ssl", duration, sent, received)
        suite = {"version": "TLSv13", "cipher": "TLS_AES_128_GCM_SHA256", "curve": "x25519"}
        self.zeek("ssl", link, 0.021, server_name=name, resumed=False, established=True, ssl_history="CsiI", **suite)
        return link

    def http(self, time, client, server, host, uri, agent, status, size):
        link = self.link(time, client, server, 80)
        self.exchange(link, "tcp", "http", self.about(0.2) + 0.05, 90 + len(uri) + len(agent), 240 + size)
        reason = {200: "OK", 301: "Moved Permanently", 304: "Not Modified", 404: "Not Found"}[status]
        request = {"method": "GET", "host": host, "uri": uri, "user_agent": agent, "request_body_len": 0}
        response = {"version": "1.1", "status_code": status, "status_msg": reason, "response_body_len": size}
        self.zeek("http", link, 0.021, trans_depth=1, tags=[], **request, **response)
        seen = {"hostname": host, "url": uri, "http_user_agent": agent, "http_method": "GET", "protocol": "HTTP/1.1"}
        self.eve(link, 0.045, "http", tx_id=0, http={**seen, "status": status, "length": size})
        return link

    def ssh(self, time, client, software, attempts, success, duration):
        sent, received = (self.about(24_000), self.about(160_000)) if success else (1_350 + 84 * attempts, 1_900)
        link = self.exchange(self.link(time, client, WEB, 22), "tcp", "ssh", duration, sent, received)
        login = {
            "auth_success": success,
            "auth_attempts": attempts,
            "direction": None if is_local(client) else "INBOUND",
        }
        suite = {"cipher_alg": "aes128-ctr", "mac_alg": "hmac-sha2-256", "compression_alg": "none"}
        suite |= {"kex_alg": "curve25519-sha256", "host_key_alg": "ssh-ed25519"}
        banners = {"client": f"SSH-2.0-{software}", "server": f"SSH-2.0-{SSH_SERVER}"}
        self.zeek("ssh", link, 0.04, duration, version=2, **login, **banners, **suite)
        sides = {"client": software, "server": SSH_SERVER}
        versions = {side: {"proto_version": "2.0", "software_version": name} for side, name in sides.items()}
        self.eve(link, 0.2, "ssh", tx_id=0, ssh=versions)
        return link

    def smb(self, time, client, shares, duration, sent, received, service="gssapi,smb,ntlm"):
        link = self.exchange(self.link(time, client, FILES, 445), "tcp", service, duration, sent, received)
        for number, share in enumerate(shares):
            kind = "PIPE" if share.endswith("IPC$") else "DISK"
            self.zeek("smb_mapping", link, 0.03 + 0.4 * number, path=f"\\\\{share}", share_type=kind)
        return link

    def rpc(self, link, delay, endpoint, operations):
        for operation in operations:
            delay += self.about(0.05)
            pipe = {"named_pipe": f"\\pipe\\{endpoint}", "endpoint": endpoint}
            self.zeek("dce_rpc", link, delay, rtt=self.about(0.001), operation=operation, **pipe)

    def eve(self, link, delay, kind, **fields):
        time = link.time + delay
        record = {"timestamp": stamp(time, "%Y-%m-%dT%H:%M:%S.%f%z"), "flow_id": link.flow_id, "in_iface": "eth1"}
        record |= {"event_type": kind, "src_ip": link.source, "src_port": link.source_port}
        record |= {"dest_ip": link.destination, "dest_port": link.port, "proto": "TCP", "pkt_src": "wire/pcap"}
        self.records["eve"].append((time, record | fields))

    def signature(self, link, number, protocol=None):
        """An alert on the first packet of a connection, or on the first request of its protocol."""
        priority, category, text = SIGNATURES[number]
        alert = {"action": "allowed", "gid": 1, "signature_id": number, "rev": 1, "signature": text}
        out, back, size = (3, 1, 480) if protocol else (1, 0, 74)
        flow = {"pkts_toserver": out, "pkts_toclient": back, "bytes_toserver": size, "bytes_toclient": 74 * back}
        flow |= {"start": stamp(link.time, "%Y-%m-%dT%H:%M:%S.%f%z"), "src_ip": link.source}
        flow |= {"dest_ip": link.destination, "src_port": link.source_port, "dest_port": link.port}
        fields = {"alert": alert | {"category": category, "severity": priority}, "direction": "to_server", "flow": flow}
        self.eve(link, 0.021 if protocol else 0, "alert", **fields, **({"app_proto": protocol} if protocol else {}))

    def wazuh(self, time, host, number, **fields):
        level, groups, techniques, text = WAZUH_RULES[number]
        rule = {"level": level, "description": text, "id": str(number)}
        rule |= {"mitre": {"id": techniques.split()}} if techniques else {}
        rule |= {"firedtimes": None, "mail": level >= 12, "groups": groups.split()}
        time += self.random.uniform(0.02, 0.3)  # The manager stamps a record when it arrives.
        record = {"timestamp": stamp(time, "%Y-%m-%dT%H:%M:%S.%f")[:-3] + "+0000", "rule": rule}
        record |= {"agent": {"id": AGENTS[host][0], "name": AGENTS[host][1], "ip": host}}
        self.records["alerts"].append((time, record | {"manager": {"name": "wazuh"}, "id": None} | fields))

    def auth_log(self, time, number, program, decoder, message, **data):
        head = {"program_name": program.partition("[")[0], "timestamp": stamp(time, "%b  4 %H:%M:%S")}
        self.wazuh(
            time,
            WEB,
            number,
            full_log=f"{head['timestamp']} web01 {program}: {message}",
            predecoder=head | {"hostname": "web01"},
            decoder={"parent": decoder, "name": decoder},
            data=data,
            location="/var/log/auth.log",
        )

    def sshd(self, link, delay, number, user):
        unknown = number in (5710, 5712)
        verdict = "Accepted" if number in (5715, 40112) else "Failed"
        who = f"invalid user {user}" if unknown else user
        message = f"{verdict} password for {who} from {link.source} port {link.source_port} ssh2"
        data = {"srcip": link.source, "srcport": str(link.source_port), "srcuser" if unknown else "dstuser": user}
        self.auth_log(link.time + delay, number, self.sshd_process(link), "sshd", message, **data)

    def sshd_process(self, link):
        return f"sshd[{2000 + int(link.time - OPENING) // 2}]"

    def shell(self, link, delay, duration, number, user):
        """An accepted SSH login, to its end."""
        self.sshd(link, delay, number, user)
        for after, rule, verb in ((delay + 0.3, 5501, "opened"), (duration, 5502, "closed")):
            message = f"pam_unix(sshd:session): session {verb} for user {user}"
            self.auth_log(link.time + after, rule, self.sshd_process(link), "pam", message, dstuser=user)

    def sudo(self, time, user, command, number=5402):
        message = f"{user:>8} : TTY=pts/0 ; PWD=/home/{user} ; USER=root ; COMMAND={command}"
        data = {"srcuser": user, "dstuser": "root", "tty": "pts/0", "pwd": f"/home/{user}", "command": command}
        self.auth_log(time, number, "sudo", "sudo", message, **data)

    def file_changed(self, time, path, size):
        change = {"path": path, "mode": "realtime", "size_before": str(size), "size_after": str(size + 58)}
        change |= {f"sha256_{when}": f"{self.random.getrandbits(256):064x}" for when in ("before", "after")}
        change |= {"uname_after": "root", "mtime_after": stamp(time, "%Y-%m-%dT%H:%M:%S")}
        change |= {"changed_attributes": ["size", "mtime", "sha256"], "event": "modified"}
        text = f"File '{path}' modified\nMode: realtime\nChanged attributes: size,mtime,sha256\n"
        decoder = {"name": "syscheck_integrity_changed"}
        self.wazuh(time, WEB, 550, full_log=text, syscheck=change, decoder=decoder, location="syscheck")

    def windows(self, time, number, event, channel, provider, **details):
        system = {"providerName": provider, "eventID": str(event), "channel": channel}
        system |= {"systemTime": stamp(time, "%Y-%m-%dT%H:%M:%S.%f0Z"), "computer": "files01.office.test"}
        # Wazuh leaves the backslashes of event data doubled.
        data = {"win": {"system": system, "eventdata": {k: v.replace("\\", "\\\\") for k, v in details.items()}}}
        self.wazuh(time, FILES, number, decoder={"name": "windows_eventchannel"}, data=data, location="EventChannel")

    def logon(self, link, user, accepted=True):
        number, event = (60106, 4624) if accepted else (60122, 4625)
        who = {"targetUserName": user, "targetDomainName": "OFFICE", "authenticationPackageName": "NTLM"}
        where = {"logonType": "3", "ipAddress": link.source, "ipPort": str(link.source_port)}
        self.windows(link.time + 0.02, number, event, "Security", "Microsoft-Windows-Security-Auditing", **who, **where)


def desk_day(site, desk, role):
    arrival = OPENING + site.random.uniform(0, 50 * MINUTE)
    lunch = OPENING + 4 * HOUR + site.random.uniform(0, 40 * MINUTE)
    for time, messages in (
        (arrival, ["DISCOVER", "OFFER", "REQUEST", "ACK"]),
        (arrival + 4 * HOUR, ["REQUEST", "ACK"]),
    ):
        link = site.exchange(site.link(time, desk, GATEWAY, 67), "udp", "dhcp", site.about(0.004), 316, 300)
        machine = {"mac": f"00:00:5e:00:53:{int(desk.rpartition('.')[2]):02x}", "host_name": DESKS[desk]}
        lease = {"client_addr": desk, "server_addr": GATEWAY, "assigned_addr": desk, "lease_time": 8.0 * HOUR}
        talk = {"uids": [link.uid], "msg_types": messages, "duration": site.about(0.004)}
        site.zeek("dhcp", link, domain="office.test", **machine, **lease, **talk)
    keep_time(site, desk, GATEWAY, arrival)

    # In order of time, because lookups are cached.
    visits = list(site.times(arrival, CLOSING - MINUTE, site.about(8 * MINUTE, 0.3)))
    errands = [(time, browse) for time in visits if not lunch < time < lunch + 45 * MINUTE]
    errands += [(time, check_for_updates) for time in site.times(arrival, CLOSING - MINUTE, HOUR, jitter=40)]
    for time, errand in [(arrival + 3, look_for_a_proxy), *sorted(errands, key=lambda errand: errand[0])]:
        errand(site, time, desk)

    if desk == CLUMSY_DESK:
        site.logon(site.smb(arrival + 31, desk, [], 0.05, 1_100, 900), role, accepted=False)
    for time in [arrival + 40, *site.times(arrival + MINUTE, CLOSING - MINUTE, 80 * MINUTE)]:
        sizes = site.about(90_000, 1.2), site.about(900_000, 1.2)
        link = site.smb(time, desk, ["files01\\IPC$", "files01\\shared"], site.about(400, 0.8), *sizes)
        site.logon(link, role)
        if site.random.random() < 0.4:
            site.rpc(link, 0.1, "srvsvc", ["NetrShareGetInfo"])


def keep_time(site, client, server, start):
    for time in site.times(start, CLOSING - 1, 1024, jitter=1):
        site.exchange(site.link(time, client, server, 123), "udp", "ntp", site.about(0.002), 48, 48)


def look_for_a_proxy(site, time, desk):
    site.dns(time, desk, "wpad.office.test")


def browse(site, time, desk):
    popularity = [1 / rank for rank in range(1, len(SITES) + 1)]
    for name in site.random.choices(SITES, popularity, k=site.random.randint(1, 4)):
        site.dns(time, desk, name)
        sizes = 600 + site.about(2_000, 1), 4_000 + site.about(40_000, 1.5)
        link = site.tls(time + 0.04, desk, ADDRESSES[name], name, 0.1 + site.about(12, 1.2), *sizes)
        if name == "video.example":
            site.signature(link, 1000003, "tls")
        time += site.about(0.6)


def check_for_updates(site, time, desk):
    site.dns(time, desk, UPDATES)
    link = site.http(time + 0.04, desk, ADDRESSES[UPDATES], UPDATES, "/v2/stable/latest", "OfficeUpdater/4.2", 304, 0)
    site.signature(link, 1000002, "http")


def server_day(site):
    for client, server in ((GATEWAY, TIME_SERVER), (WEB, GATEWAY), (FILES, GATEWAY)):
        keep_time(site, client, server, OPENING)
    for time in site.times(OPENING, CLOSING - MINUTE, 3 * HOUR, jitter=20 * MINUTE):
        site.dns(time, WEB, PACKAGES)
        index = "/dists/stable/InRelease", "Debian APT-HTTP/1.3 (2.6.1)", 200, 151_074
        site.signature(site.http(time + 0.04, WEB, ADDRESSES[PACKAGES], PACKAGES, *index), 1000001, "http")
    for start, desk in ((OPENING + 90 * MINUTE, "10.20.2.103"), (OPENING + 270 * MINUTE, "10.20.2.102")):
        link = site.smb(start + site.about(5), desk, ["files01\\backup"], site.about(500, 0.1), site.about(9e8), 2e6)
        site.logon(link, "backup")

    customers = [f"{network}.{host}" for network in ("198.51.100", "203.0.113") for host in range(100, 180)]
    for time in site.times(OPENING, CLOSING - MINUTE, 4 * MINUTE):
        customer = site.random.choice(customers)
        if site.random.random() < 0.2:
            site.http(time, customer, WEB, "www.office.example", "/", BROWSER, 301, 162)
        sizes = 600 + site.about(1_500), 4_000 + site.about(120_000, 1)
        site.tls(time + 0.3, customer, WEB, "www.office.example", 0.1 + site.about(6, 1), *sizes)


def administration(site):
    chores = (
        (41, 0, ["/usr/bin/journalctl -u nginx --since yesterday", "/usr/bin/apt list --upgradable"]),
        (118, 1, ["/usr/bin/vi /etc/nginx/nginx.conf", "/usr/bin/systemctl reload nginx"]),
        (402, 0, ["/usr/bin/du -sh /var/log/nginx"]),
    )
    for minute, typos, commands in chores:
        duration = site.random.uniform(6, 14) * MINUTE
        start = OPENING + minute * MINUTE + site.about(20)
        link = site.ssh(start, ADMIN_DESK, SSH_CLIENT, 1 + typos, True, duration)
        if typos:
            site.sshd(link, 4, 5760, "admin")
        site.shell(link, 4 + 6 * typos, duration, 5715, "admin")
        for number, command in enumerate(commands):
            time = link.time + 30 + 150 * number + site.about(10)
            site.sudo(time, "admin", command)
            if command.startswith("/usr/bin/vi "):
                site.file_changed(time + 70, command.split()[1], 1_447)


def internet_background(site):
    scanners = [f"203.0.113.{host}" for host in range(200, 250)]
    for time in site.times(OPENING, CLOSING - MINUTE, 7 * MINUTE):
        port = site.random.choice([23, 23, 445, 1433, 3306, 3389, 3389, 5900, 8080, 8443])
        link = site.probe(time, site.random.choice(scanners), WEB, port, "S0")
        if port in (23, 1433, 3389):
            site.signature(link, 1000004)
    for time in site.times(OPENING, CLOSING - MINUTE, 70 * MINUTE):
        uri = site.random.choice(["/.env", "/robots.txt", "/wp-login.php"])
        site.http(time, site.random.choice(scanners), WEB, "192.0.2.10", uri, "Mozilla/5.0 (compatible)", 404, 153)
    for time in site.times(OPENING, CLOSING - MINUTE, 2 * HOUR):
        link = site.ssh(time, site.random.choice(scanners), "Go", 1, False, 2 + site.about(1))
        site.sshd(link, 1.8, 5710, site.random.choice(["pi", "ubnt", "guest"]))


def break_in(site):
    """Guess passwords until one works, and return when that was."""
    time, failures = ATTACK, Counter()
    for number, user in enumerate(["root"] * 12 + ["test", "oracle", "git", "ubuntu"] * 3 + ["deploy"] * 14):
        link = site.ssh(time, GUESSER, SSH_GUESSER, 3, False, site.random.uniform(7.4, 8.2))
        if number % 5 == 4:
            site.signature(link, 1000005)
        single, burst = (5760, 5763) if user in ("root", "deploy") else (5710, 5712)
        for attempt in range(1, 4):
            failures[single] += 1
            # Wazuh's burst rules fire on the eighth failure and then rest for a while.
            site.sshd(link, 2.4 * attempt, burst if failures[single] % 24 == 8 else single, user)
        time += site.random.uniform(9, 16)
    duration = 9 * MINUTE + site.about(20)
    site.shell(site.ssh(time, GUESSER, SSH_GUESSER, 1, True, duration), 0.6, duration, 40112, "deploy")
    return time


def attack(site):
    entry = break_in(site)
    site.sudo(entry + 94, "deploy", "/usr/bin/id", 5403)
    site.sudo(entry + 171, "deploy", "/usr/bin/install -m 755 /tmp/.cache/syncd /usr/local/sbin/syncd")
    site.sudo(entry + 228, "deploy", "/usr/bin/tee -a /etc/crontab")
    site.file_changed(entry + 229, "/etc/crontab", 1_042)

    for time in site.times(entry + 4 * MINUTE, CLOSING - 10, MINUTE, jitter=7):
        sizes = site.random.randint(880, 930), site.random.randint(2_310, 2_380)
        site.tls(time, WEB, CONTROLLER, None, site.about(0.35, 0.15), *sizes)

    time = entry + 82 * MINUTE
    for host in range(1, 255):
        target = f"10.20.2.{host}"
        site.probe(time, WEB, target, 445, "RSTO" if target == FILES else "REJ" if target in DESKS else "S0")
        time += site.about(0.25, 0.3)

    shares = [f"{FILES}\\IPC$", f"{FILES}\\ADMIN$"]
    link = site.smb(time + 17 * MINUTE, WEB, shares, 6.4, 243_000, 7_900, "gssapi,smb,ntlm,dce_rpc")
    site.logon(link, "backup")
    site.rpc(link, 2, "svcctl", ["OpenSCManagerW", "CreateServiceW", "StartServiceW", "CloseServiceHandle"])
    service = {"serviceName": "SyncHelper", "imagePath": "%SystemRoot%\\synchelper.exe", "accountName": "LocalSystem"}
    service |= {"serviceType": "user mode service", "startType": "auto start"}
    site.windows(link.time + 2.2, 61138, 7045, "System", "Service Control Manager", **service)


def zeek_log(name, rows):
    fields, types = zip(*(column.split(":") for column in ZEEK_COLUMNS[name].split()), strict=True)
    clock = "%Y-%m-%d-%H-%M-%S"
    lines = [("#separator \\x09",), ("#set_separator", ","), ("#empty_field", "(empty)"), ("#unset_field", "-")]
    lines += [("#path", name), ("#open", stamp(OPENING, clock)), ("#fields", *fields), ("#types", *types)]
    lines += [[zeek_text(row.get(field)) for field in fields] for row in rows]
    lines += [("#close", stamp(CLOSING + MINUTE, clock))]
    return "".join("\t".join(line) + "\n" for line in lines)


def json_log(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def number_alerts(alerts):
    """Fill in what depends on the order of writing: the hourly count per rule, and the id with its file offset."""
    fired, offset = Counter(), 0
    for time, alert in alerts:
        key = alert["rule"]["id"], time // HOUR
        fired[key] += 1
        alert["rule"]["firedtimes"], alert["id"] = fired[key], f"{int(time)}.{offset}"
        offset += len(json_log([alert]))


def example_files():
    """The text of every file, by its path under `examples/`."""
    site = Site(seed=2026)
    for desk, role in zip(DESKS, ["admin", "accounts", "sales", "reception", "support", "design"], strict=True):
        desk_day(site, desk, role)
    server_day(site)
    administration(site)
    internet_background(site)
    attack(site)

    written = {log: sorted(records, key=lambda record: record[0]) for log, records in site.records.items()}
    number_alerts(written["alerts"])
    records = {log: [record for _, record in timed] for log, timed in written.items()}
    files = {f"zeek/{log}.log": zeek_log(log, records[log]) for log in ZEEK_COLUMNS}
    return files | {"suricata/eve.json": json_log(records["eve"]), "wazuh/alerts.json": json_log(records["alerts"])}


if __name__ == "__main__":
    for name, text in example_files().items():
        path = Path(__file__).parent.parent / "examples" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
