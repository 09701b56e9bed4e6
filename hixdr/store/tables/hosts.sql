-- Every address at which a machine was seen, and between which windows.
CREATE TABLE hosts (
    address TEXT NOT NULL COLLATE NOCASE,
    asset INTEGER NOT NULL,
    name TEXT COLLATE NOCASE,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (address, asset)
) WITHOUT ROWID;
CREATE INDEX hosts_by_name ON hosts (name);

-- One window of all hosts as a NumPy record array, sorted by asset and cut into parts, so that one host's week is a quick read.
CREATE TABLE activity (
    window INTEGER NOT NULL,
    last_asset INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (window, last_asset)
);
