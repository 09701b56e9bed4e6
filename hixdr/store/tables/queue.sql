-- The queue is counted, filtered and ranked from these alone.
CREATE INDEX incidents_for_queue ON incidents (status, severity, priority, end, start, id);
CREATE INDEX incidents_by_kind ON incidents (kind);
