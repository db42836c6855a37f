-- Null where the scheduler has told no total, and no survey has seen it suspended
ALTER TABLE attempts ADD COLUMN suspended_ms BIGINT;
-- The times for which its GPU's samples do not stand; null if there are none
ALTER TABLE allocations ADD COLUMN amendments ${bytes};
