-- What analysts said. These outlive their incidents, so each holds all that is needed of it.
CREATE TABLE verdicts (
    -- The id of an incident, of a question, or of the finding that stands for a part of a mixed incident.
    subject TEXT PRIMARY KEY,
    incident TEXT,
    attack INTEGER NOT NULL,
    -- What the analyst calls this kind of attack.
    name TEXT,
    note TEXT NOT NULL,
    who TEXT NOT NULL,
    at REAL NOT NULL,
    -- hixdr had told the analyst to read it.
    reported INTEGER NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    log_odds REAL NOT NULL,
    summary TEXT NOT NULL
);
CREATE INDEX verdicts_by_incident ON verdicts (incident);
CREATE INDEX verdicts_by_time ON verdicts (at);

-- What the models saw of the findings that a verdict is about, as in `scenes`.
CREATE TABLE examples (
    verdict TEXT NOT NULL REFERENCES verdicts ON DELETE CASCADE,
    finding TEXT NOT NULL,
    rule TEXT NOT NULL,
    log_odds REAL NOT NULL,
    features TEXT NOT NULL,
    slot INTEGER,
    scene BLOB NOT NULL,
    PRIMARY KEY (verdict, finding)
);

CREATE TABLE marks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    verdict TEXT NOT NULL REFERENCES verdicts ON DELETE CASCADE,
    behaviour TEXT NOT NULL,  -- JSON
    widened TEXT NOT NULL,  -- a JSON list of the parts that need not match
    ceiling REAL,
    until REAL  -- in the logs' time
);
CREATE INDEX marks_by_verdict ON marks (verdict);
