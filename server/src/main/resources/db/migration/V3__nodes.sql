ALTER TABLE attempts ADD COLUMN asked_for_gpus BOOLEAN NOT NULL DEFAULT TRUE;
-- By how much a job that was resized held less than gpu_count throughout
ALTER TABLE attempts ADD COLUMN returned_gpu_ms BIGINT NOT NULL DEFAULT 0;

-- Where the scheduler ran an attempt. It is noted only while no node has told of some of its GPUs.
CREATE TABLE placements (
  attempt_id BIGINT NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node       TEXT NOT NULL,
  PRIMARY KEY (attempt_id, node)
);

-- The nodes with GPUs, as the steward last listed them
CREATE TABLE scheduler_nodes (
  cluster    TEXT NOT NULL,
  name       TEXT NOT NULL,
  state      TEXT NOT NULL,
  takes_jobs BOOLEAN NOT NULL,
  gpu_count  INTEGER NOT NULL,
  PRIMARY KEY (cluster, name)
);

-- What each agent last said of itself
CREATE TABLE agents (
  node_id          BIGINT PRIMARY KEY REFERENCES nodes,
  version          TEXT NOT NULL,
  hook_ms          BIGINT,
  gpu_count        INTEGER NOT NULL,
  card_count       INTEGER NOT NULL,
  is_count_final   BOOLEAN NOT NULL,
  is_paused        BOOLEAN NOT NULL,
  usual_card_count INTEGER NOT NULL,
  missing_since_ms BIGINT -- since when it has had too few GPUs
);

CREATE INDEX faults_of_no_gpu ON faults (node_id, at_ms) WHERE uuid IS NULL;
