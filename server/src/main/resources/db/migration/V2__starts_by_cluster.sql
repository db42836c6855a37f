-- For when a cluster's records begin. The condition always holds, and keeps other queries off this index.
CREATE INDEX attempts_by_cluster ON attempts (cluster, start_ms) WHERE gpu_count >= 0;
