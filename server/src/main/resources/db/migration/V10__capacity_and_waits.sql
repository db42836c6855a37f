-- From when it waited; null where only submit_ms tells, or nothing does
ALTER TABLE attempts ADD COLUMN queued_ms BIGINT;
ALTER TABLE attempts ADD COLUMN queued_is_submit BOOLEAN NOT NULL DEFAULT TRUE;

-- The bound of its attempts' class of peak memory, or 0 for an unknown peak. Null where they may differ.
ALTER TABLE rollups ADD COLUMN memory_gib INTEGER;

-- When the steward last listed its nodes
ALTER TABLE clusters ADD COLUMN nodes_heard_ms BIGINT;

-- Each row is a CapacitySpell.
CREATE TABLE capacity (
  id         ${id},
  cluster    TEXT NOT NULL,
  kind       TEXT NOT NULL,
  node       TEXT,
  model      TEXT,
  partitions TEXT NOT NULL, -- with commas between them
  gpu_count  INTEGER NOT NULL,
  start_ms   BIGINT NOT NULL,
  end_ms     BIGINT NOT NULL
);
CREATE INDEX capacity_by_end ON capacity (cluster, end_ms);
CREATE INDEX capacity_by_kind ON capacity (cluster, kind, start_ms);

CREATE INDEX placements_by_node ON placements (node);

-- A page of HTML that a mail has attached
ALTER TABLE messages ADD COLUMN attachment TEXT;
