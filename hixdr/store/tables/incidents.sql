-- Times are seconds since 1970. `start` and `end` are the logs' time, the others this machine's.
CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    -- Rises with every change to any incident, so a reader goes on from the last one that it saw.
    revision INTEGER NOT NULL UNIQUE,
    status TEXT NOT NULL CHECK (status IN ('open', 'acknowledged', 'closed', 'false', 'merged', 'withdrawn')),
    merged_into TEXT,
    severity TEXT NOT NULL,
    priority REAL NOT NULL,
    host TEXT NOT NULL,
    host_name TEXT,
    kind TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    summary TEXT NOT NULL,
    found_at REAL NOT NULL,
    changed_at REAL NOT NULL,
    changed_by TEXT NOT NULL,
    held INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX incidents_by_rank ON incidents (status, priority DESC);
CREATE INDEX incidents_by_merge ON incidents (merged_into) WHERE merged_into IS NOT NULL;

-- Apart, so that listing and counting do not page through them.
CREATE TABLE documents (
    incident TEXT PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    document TEXT NOT NULL
);

-- Every host, host name, peer, domain, account, technique and kind of an incident, in lower case.
CREATE TABLE mentions (
    name TEXT NOT NULL,
    incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    PRIMARY KEY (name, incident)
) WITHOUT ROWID;
CREATE INDEX mentions_by_incident ON mentions (incident);

CREATE TABLE originals (
    incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    origin INTEGER NOT NULL,
    file TEXT NOT NULL,
    unit TEXT NOT NULL,
    text TEXT,  -- null if the line was gone before it could be copied
    PRIMARY KEY (incident, origin)
);

-- What the models saw of an incident's strongest findings, so that a verdict can teach them.
CREATE TABLE scenes (
    incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    finding TEXT NOT NULL,
    rule TEXT NOT NULL,
    log_odds REAL NOT NULL,
    features TEXT NOT NULL,
    slot INTEGER,
    scene BLOB NOT NULL,
    PRIMARY KEY (incident, finding)
);

-- The incident that each finding was last stored in, and whether it was of medium severity or above.
CREATE TABLE members (
    finding TEXT PRIMARY KEY,
    incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    strong INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX members_by_incident ON members (incident);

-- The incidents that the service still follows, with hashes of what was stored of them.
CREATE TABLE followed (
    incident TEXT PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    log_odds REAL NOT NULL,
    strong INTEGER NOT NULL,
    gist INTEGER NOT NULL,
    whole INTEGER NOT NULL
) WITHOUT ROWID;
