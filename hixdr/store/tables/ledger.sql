-- No foreign key: a ban outlives its incident's retention.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Rises with every change to any action. It is not the incidents' revision.
    revision INTEGER NOT NULL UNIQUE,
    incident TEXT NOT NULL,
    target TEXT,
    status TEXT NOT NULL,
    changed_at REAL NOT NULL,
    document TEXT NOT NULL
);
CREATE INDEX actions_by_incident ON actions (incident);
CREATE INDEX actions_by_target ON actions (target);
CREATE INDEX actions_by_status ON actions (status);
CREATE INDEX actions_by_change ON actions (changed_at);
