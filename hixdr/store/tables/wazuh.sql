-- When an incident's status was set, as of the last line that told Wazuh of a change of status.
CREATE TABLE wazuh_statuses (
    incident TEXT PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    changed_at REAL NOT NULL
) WITHOUT ROWID;
