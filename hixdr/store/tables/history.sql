-- One salted digest for every entry there ever was. They say nothing, and stay when retention drops the entry.
CREATE TABLE links (entry INTEGER PRIMARY KEY, digest BLOB NOT NULL);

CREATE TABLE history (
    entry INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    who TEXT NOT NULL,
    what TEXT NOT NULL,
    subject TEXT NOT NULL,
    details TEXT NOT NULL,
    salt BLOB NOT NULL,
    previous BLOB NOT NULL,  -- the chain's hash before it
    signature BLOB NOT NULL
);
CREATE INDEX history_by_subject ON history (subject);

-- Public keys, each in force from one entry on.
CREATE TABLE signers (
    since INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    owner TEXT NOT NULL,
    made_at REAL NOT NULL,
    endorsement TEXT  -- by the key before it; null for the first, and after a key was lost
);

-- The newest version of each incident that has been rewritten since its last entry.
CREATE TABLE drafts (
    incident TEXT PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    sha256 TEXT NOT NULL,
    since REAL NOT NULL
) WITHOUT ROWID;
