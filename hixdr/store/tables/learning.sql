-- Times called `quarter` and `window` are the engine's numbers for the logs' time.

-- Each quarter hour of the last eight days as histograms, and whether it was unlike those before it.
CREATE TABLE traffic (quarter INTEGER PRIMARY KEY, shares BLOB NOT NULL, moved TEXT NOT NULL);

CREATE TABLE drifts (quarter INTEGER PRIMARY KEY, shifts TEXT NOT NULL);

-- A bounded sample of the site's behaviours, each as the models saw it at its strongest.
CREATE TABLE samples (
    id TEXT PRIMARY KEY,
    -- It was kept for its score or its novelty, and not by lot.
    doubtful INTEGER NOT NULL,
    window INTEGER NOT NULL,
    asset INTEGER NOT NULL,
    rule TEXT NOT NULL,
    log_odds REAL NOT NULL,
    -- What all but the networks add up to.
    apart REAL NOT NULL,
    novel INTEGER NOT NULL,
    -- Who and what its last record names.
    about TEXT NOT NULL,
    slot INTEGER NOT NULL,
    scene BLOB NOT NULL
);
CREATE INDEX samples_by_age ON samples (doubtful, window);

-- Models that were trained here. Each lies in the folder `models/NUMBER`.
CREATE TABLE versions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    status TEXT NOT NULL CHECK (status IN ('shadow', 'failed', 'current', 'earlier', 'dropped')),
    -- A digest of the models from which it was trained.
    base TEXT NOT NULL,
    made_at REAL NOT NULL,
    who TEXT NOT NULL,
    trial TEXT NOT NULL,
    -- How many windows it has judged in shadow, and the last of them.
    windows INTEGER NOT NULL DEFAULT 0,
    last_window INTEGER NOT NULL DEFAULT 0
);

-- The behaviours that a candidate, or the models in force beside it, would have a person read.
CREATE TABLE shadow_reports (
    version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    behaviour TEXT NOT NULL,
    by_current INTEGER NOT NULL,
    by_candidate INTEGER NOT NULL,
    about TEXT NOT NULL,
    PRIMARY KEY (version, behaviour)
) WITHOUT ROWID;
