-- Small named values, as JSON.
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- A log's number is the upper part of its records' origins, and is never given out twice.
CREATE TABLE logs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    key TEXT,  -- null once the log is gone
    name TEXT NOT NULL,
    unit TEXT NOT NULL,  -- what a position in it counts
    position TEXT NOT NULL,  -- the source's own, as JSON
    lines INTEGER NOT NULL,
    header TEXT NOT NULL,
    read_at REAL NOT NULL,
    UNIQUE (source, key)
);

-- All that was read, in the order in which it was.
CREATE TABLE journal (
    entry INTEGER PRIMARY KEY AUTOINCREMENT,
    round INTEGER NOT NULL,
    log INTEGER NOT NULL,
    lines_before INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    header TEXT NOT NULL,  -- the Zeek header in force at its start
    read_at REAL NOT NULL,
    text BLOB NOT NULL  -- zstd
);
CREATE INDEX journal_by_line ON journal (log, lines_before);
CREATE INDEX journal_by_round ON journal (round);

-- After which round the records up to which time went to the engine for good.
CREATE TABLE releases (round INTEGER PRIMARY KEY, until INTEGER NOT NULL);

-- The engine's tables as of one round, in Arrow's IPC format.
CREATE TABLE snapshot (name TEXT PRIMARY KEY, data BLOB NOT NULL);
