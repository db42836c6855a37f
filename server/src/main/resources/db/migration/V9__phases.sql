ALTER TABLE attempts ADD COLUMN exit_code INTEGER;

-- The scheduler's words that ask for {n} of this node's GPUs; empty if it has none
ALTER TABLE scheduler_nodes ADD COLUMN request TEXT NOT NULL DEFAULT '';

-- They get their format's version in front, and so can gain fields.
UPDATE clusters SET phrases = CAST(${encoded_one} || phrases AS ${bytes});

-- An attempt's steps and marks
CREATE TABLE phases (
  attempt_id BIGINT NOT NULL REFERENCES attempts ON DELETE CASCADE,
  step       TEXT NOT NULL, -- empty for a mark
  start_ms   BIGINT NOT NULL,
  end_ms     BIGINT,
  name       TEXT NOT NULL,
  nodes      TEXT NOT NULL, -- with commas between them; empty for all
  PRIMARY KEY (attempt_id, step, start_ms)
);
