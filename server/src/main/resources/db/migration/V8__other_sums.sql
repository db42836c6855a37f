-- The sums of the metrics that have no column, by their names; null if there are none
ALTER TABLE allocations ADD COLUMN other_sums ${bytes};
