-- What it drew when it was last free and empty
ALTER TABLE gpus ADD COLUMN free_milliwatts BIGINT;

-- When a GPU only spun. Those of one GPU do not overlap.
CREATE TABLE stalls (
  gpu_id   BIGINT NOT NULL REFERENCES gpus,
  end_ms   BIGINT NOT NULL,
  start_ms BIGINT NOT NULL,
  PRIMARY KEY (gpu_id, end_ms)
);

-- The part of its GPU's stalls that lies inside it
ALTER TABLE allocations ADD COLUMN stalled_ms BIGINT NOT NULL DEFAULT 0;
