-- The most idle and stalled time of any of its attempts, or -1 if none was measured. Null where that is unknown.
ALTER TABLE rollups ADD COLUMN most_wasted_ms BIGINT;

CREATE INDEX allocations_of_unknown_share ON allocations (attempt_id) WHERE share = 0;
