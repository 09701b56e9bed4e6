-- Who may use the console.
CREATE TABLE accounts (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('viewer', 'approver')),
    salt BLOB NOT NULL,
    password BLOB NOT NULL  -- scrypt
);
