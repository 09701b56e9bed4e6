-- What the logs have shown the safety gate. `seen_at` is this machine's time.
CREATE TABLE roles (address TEXT PRIMARY KEY, role TEXT NOT NULL, seen_at REAL NOT NULL) WITHOUT ROWID;

-- The most hosts that an address or a domain has lately served within one day.
CREATE TABLE reliance (target TEXT PRIMARY KEY, hosts INTEGER NOT NULL, seen_at REAL NOT NULL) WITHOUT ROWID;

-- Who holds an address by DHCP. The other times are the logs'.
CREATE TABLE leases (
    address TEXT PRIMARY KEY,
    mac TEXT NOT NULL,
    leased_at REAL NOT NULL,
    moved_at REAL,
    seen_at REAL NOT NULL
) WITHOUT ROWID;

-- The Wazuh agent of a host, by its address or else its name.
CREATE TABLE agents (host TEXT PRIMARY KEY, agent TEXT NOT NULL, seen_at REAL NOT NULL) WITHOUT ROWID;
