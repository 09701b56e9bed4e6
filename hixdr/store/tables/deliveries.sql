-- Which incidents an output has been sent.
CREATE TABLE deliveries (
    incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
    output TEXT NOT NULL,
    -- The highest severity at which it was sent while open: 0 for low, 3 for critical, -1 if it never was.
    told INTEGER NOT NULL,
    PRIMARY KEY (incident, output)
) WITHOUT ROWID;
