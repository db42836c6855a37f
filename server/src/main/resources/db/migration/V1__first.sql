-- Times are milliseconds since the epoch. A released migration never changes: add another.
-- Each Engine fills in the placeholders.

CREATE TABLE clusters (
  name             TEXT PRIMARY KEY,
  steward_heard_ms BIGINT,
  managers_ms      BIGINT, -- when the steward last listed them
  phrases          ${bytes} -- its scheduler's Phrasebook
);

CREATE TABLE accounts (
  cluster TEXT NOT NULL,
  name    TEXT NOT NULL,
  parent  TEXT,
  PRIMARY KEY (cluster, name)
);
CREATE INDEX accounts_by_parent ON accounts (cluster, parent);

-- Those that the scheduler names. The configuration's are not stored.
CREATE TABLE managers (
  user_name TEXT NOT NULL,
  cluster   TEXT NOT NULL,
  account   TEXT NOT NULL,
  PRIMARY KEY (user_name, cluster, account)
);

CREATE TABLE tokens (
  id         ${id},
  name       TEXT NOT NULL,
  role       TEXT NOT NULL,
  cluster    TEXT NOT NULL,
  nodes      TEXT,
  hash       TEXT NOT NULL UNIQUE, -- SHA-256 of 256 random bits
  created_ms BIGINT NOT NULL,
  used_ms    BIGINT,
  ends_ms    BIGINT,
  is_revoked BOOLEAN NOT NULL DEFAULT FALSE
);

-- What stands for a user: a link to sign in with, a browser's session, or a personal token
CREATE TABLE passes (
  id         ${id},
  kind       TEXT NOT NULL,
  hash       TEXT NOT NULL UNIQUE, -- SHA-256 of 256 random bits
  name       TEXT NOT NULL,
  user_name  TEXT NOT NULL,
  cluster    TEXT, -- with the voucher, the host's token through which it was asked for
  voucher    TEXT,
  created_ms BIGINT NOT NULL,
  used_ms    BIGINT,
  ends_ms    BIGINT NOT NULL
);
CREATE INDEX passes_by_user ON passes (user_name, kind);

CREATE TABLE nodes (
  id             ${id},
  realm          TEXT NOT NULL, -- its token's cluster; empty on the server's own host. See ImportTable too
  name           TEXT NOT NULL,
  cluster        TEXT,
  address        TEXT,
  heard_ms       BIGINT NOT NULL,
  interval_ms    BIGINT NOT NULL DEFAULT 0, -- 0 for a further name of another node's host
  clock_error_ms BIGINT NOT NULL DEFAULT 0,
  through_ms     BIGINT NOT NULL DEFAULT 0, -- on its own clock: up to when it has told all
  spool_bytes          BIGINT NOT NULL DEFAULT 0,
  spool_limit_bytes    BIGINT NOT NULL DEFAULT 0, -- 0 where it has not told of its spool
  spool_bytes_per_hour BIGINT NOT NULL DEFAULT 0,
  UNIQUE (realm, name)
);
CREATE INDEX nodes_by_address ON nodes (address);

-- A card belongs to the node that tells of it, so that no node can write into another's samples.
CREATE TABLE gpus (
  id        ${id},
  node_id   BIGINT NOT NULL REFERENCES nodes,
  uuid      TEXT NOT NULL,
  model     TEXT NOT NULL,
  gpu_index INTEGER NOT NULL,
  memory_total_bytes BIGINT,
  vendor     TEXT NOT NULL,
  slice      INTEGER,
  limitation TEXT, -- why it never gives a utilization
  lane       INTEGER NOT NULL, -- above 0, its samples are the part of one of those who share it
  UNIQUE (node_id, uuid, lane)
);

CREATE TABLE faults (
  node_id   BIGINT NOT NULL REFERENCES nodes,
  at_ms     BIGINT NOT NULL,
  until_ms  BIGINT NOT NULL,
  uuid      TEXT,
  gpu_index INTEGER,
  slice     INTEGER,
  kind      TEXT NOT NULL,
  code      BIGINT,
  hardware  BOOLEAN NOT NULL,
  text      TEXT NOT NULL
);
CREATE INDEX faults_by_gpu ON faults (uuid, until_ms);
CREATE INDEX faults_by_time ON faults (until_ms);

-- Like attempts that ended on one day, summed by the hour. Reports read these in their place.
-- One is deleted when any of its attempts changes, and then made again.
CREATE TABLE rollups (
  id             ${id},
  cluster        TEXT NOT NULL,
  account        TEXT,
  user_name      TEXT NOT NULL,
  partition_name TEXT,
  model          TEXT,
  is_imported    BOOLEAN NOT NULL,
  is_simulated   BOOLEAN NOT NULL,
  start_ms       BIGINT NOT NULL,
  end_ms         BIGINT NOT NULL,
  hours          ${bytes} -- none for the odd attempts that must be read one by one
);
CREATE INDEX rollups_by_end ON rollups (end_ms, start_ms);
CREATE INDEX rollups_by_user ON rollups (user_name, end_ms);

CREATE TABLE attempts (
  id                 ${id},
  cluster            TEXT NOT NULL,
  raw_id             TEXT NOT NULL,
  run                INTEGER,
  submit_ms          BIGINT,
  number             INTEGER NOT NULL, -- counts from 1; worked out where the run is unknown
  label              TEXT NOT NULL,
  parent             TEXT,
  user_name          TEXT NOT NULL,
  account            TEXT,
  partition_name     TEXT,
  gpu_count          INTEGER NOT NULL,
  node_count         INTEGER NOT NULL,
  -- What the steward said
  name               TEXT,
  scheduler_state    TEXT,
  scheduler_start_ms BIGINT,
  scheduler_end_ms   BIGINT,
  scheduler_is_firm  BOOLEAN NOT NULL DEFAULT TRUE, -- false for a guess, or what the owner can edit
  qos                TEXT,
  is_interactive     BOOLEAN NOT NULL DEFAULT FALSE,
  cores              INTEGER NOT NULL DEFAULT 0,
  can_hold           BOOLEAN NOT NULL DEFAULT TRUE, -- the steward checks these again before it acts
  can_requeue        BOOLEAN NOT NULL DEFAULT TRUE,
  can_cancel         BOOLEAN NOT NULL DEFAULT TRUE,
  -- What follows from that and from the allocations
  state              TEXT NOT NULL,
  start_ms           BIGINT NOT NULL,
  end_ms             BIGINT,
  -- On the server's clock: since when it is known to be over and waits for its figures to be final
  waiting_since_ms   BIGINT,
  is_final           BOOLEAN NOT NULL,
  is_imported        BOOLEAN NOT NULL DEFAULT FALSE,
  is_reported        BOOLEAN NOT NULL DEFAULT FALSE, -- whether its end has been considered for a mail
  rollup_id          BIGINT REFERENCES rollups ON DELETE SET NULL
);
CREATE INDEX attempts_by_rollup ON attempts (rollup_id);
CREATE INDEX attempts_by_raw_id ON attempts (raw_id);
CREATE INDEX attempts_by_label ON attempts (label);
CREATE INDEX attempts_by_parent ON attempts (parent) WHERE parent IS NOT NULL;
CREATE INDEX attempts_by_user ON attempts (user_name, start_ms);
CREATE INDEX attempts_by_account ON attempts (account, start_ms);
CREATE INDEX attempts_by_state ON attempts (state, start_ms) WHERE state <> 'COMPLETED';
CREATE INDEX attempts_long ON attempts (end_ms, start_ms) WHERE end_ms IS NULL OR end_ms - start_ms > 86400000;
CREATE INDEX attempts_by_start ON attempts (start_ms);
CREATE INDEX attempts_by_end ON attempts (end_ms);
CREATE INDEX attempts_waiting ON attempts (waiting_since_ms) WHERE waiting_since_ms IS NOT NULL;
CREATE INDEX attempts_unreported ON attempts (id) WHERE is_final AND NOT is_reported;
CREATE INDEX attempts_unanswered ON attempts (cluster, start_ms) WHERE scheduler_end_ms IS NULL;

CREATE TABLE allocations (
  id                       ${id},
  attempt_id               BIGINT NOT NULL REFERENCES attempts,
  node                     TEXT NOT NULL,
  slot                     TEXT NOT NULL,
  gpu_id                   BIGINT REFERENCES gpus,
  gpu_index                INTEGER,
  start_ms                 BIGINT NOT NULL,
  share                    DOUBLE PRECISION NOT NULL, -- of the card; above 1 for an imported record of several GPUs
  is_shared                BOOLEAN NOT NULL,
  counted                  INTEGER NOT NULL, -- how many of the scheduler's GPUs it stands for
  counts_from_ms           BIGINT NOT NULL, -- later than the start for a GPU found by its processes
  node_end_ms              BIGINT,
  end_observed             BOOLEAN NOT NULL,
  end_ms                   BIGINT NOT NULL, -- the largest number while it is open
  summed_until_ms          BIGINT NOT NULL,
  idle_ms                  BIGINT NOT NULL DEFAULT 0, -- the idle spell that lasts up to there
  -- The sum of its samples
  measured_ms              BIGINT NOT NULL DEFAULT 0,
  busy_us                  BIGINT NOT NULL DEFAULT 0,
  bandwidth_measured_ms    BIGINT NOT NULL DEFAULT 0,
  bandwidth_busy_us        BIGINT NOT NULL DEFAULT 0,
  sm_measured_ms           BIGINT NOT NULL DEFAULT 0,
  sm_busy_us               BIGINT NOT NULL DEFAULT 0,
  tensor_measured_ms       BIGINT NOT NULL DEFAULT 0,
  tensor_busy_us           BIGINT NOT NULL DEFAULT 0,
  used_us                  BIGINT NOT NULL DEFAULT 0,
  idle_us                  BIGINT NOT NULL DEFAULT 0,
  undivided_ms             BIGINT NOT NULL DEFAULT 0,
  energy_measured_ms       BIGINT NOT NULL DEFAULT 0,
  energy_estimated_ms      BIGINT NOT NULL DEFAULT 0,
  energy_millijoules       BIGINT NOT NULL DEFAULT 0,
  dropped_readings         BIGINT NOT NULL DEFAULT 0,
  throttled_ms             BIGINT NOT NULL DEFAULT 0,
  memory_peak_bytes        BIGINT,
  memory_total_bytes       BIGINT,
  temperature_peak_celsius BIGINT,
  UNIQUE (attempt_id, node, slot)
);
CREATE INDEX allocations_by_gpu ON allocations (gpu_id, end_ms);

-- What history says of an imported attempt. Its allocations follow from this and the imported samples.
CREATE TABLE past_jobs (
  attempt_id BIGINT PRIMARY KEY REFERENCES attempts,
  record     ${bytes} NOT NULL,
  is_waiting BOOLEAN NOT NULL -- for its allocations to be worked out again
);
CREATE INDEX past_jobs_waiting ON past_jobs (attempt_id) WHERE is_waiting;

CREATE TABLE past_places (
  attempt_id BIGINT NOT NULL REFERENCES past_jobs ON DELETE CASCADE,
  cluster    TEXT NOT NULL,
  node       TEXT NOT NULL,
  gpu_count  INTEGER NOT NULL, -- 0 or less where unknown
  start_ms   BIGINT NOT NULL,
  end_ms     BIGINT NOT NULL
);
CREATE INDEX past_places_by_attempt ON past_places (attempt_id);
CREATE INDEX past_places_by_end ON past_places (cluster, node, end_ms, start_ms);
CREATE INDEX past_places_by_size ON past_places (cluster, node, gpu_count);

-- Samples as they came, until there are enough to seal
CREATE TABLE fresh_chunks (
  id       ${id},
  gpu_id   BIGINT NOT NULL REFERENCES gpus,
  start_ms BIGINT NOT NULL,
  end_ms   BIGINT NOT NULL,
  data     ${bytes} NOT NULL
);
CREATE INDEX fresh_chunks_by_gpu ON fresh_chunks (gpu_id, end_ms, start_ms);

CREATE TABLE sealed_chunks (
  gpu_id   BIGINT NOT NULL REFERENCES gpus,
  start_ms BIGINT NOT NULL,
  end_ms   BIGINT NOT NULL,
  data     ${bytes} NOT NULL
);
CREATE INDEX sealed_chunks_by_gpu ON sealed_chunks (gpu_id, end_ms, start_ms);

-- Sealed chunks whose bytes are in a ChunkStore
CREATE TABLE moved_chunks (
  gpu_id    BIGINT NOT NULL REFERENCES gpus,
  start_ms  BIGINT NOT NULL,
  end_ms    BIGINT NOT NULL,
  chunk_key ${bytes} NOT NULL
);
CREATE INDEX moved_chunks_by_gpu ON moved_chunks (gpu_id, end_ms, start_ms);

-- Those that have yet to be deleted there
CREATE TABLE dropped_chunks (
  chunk_key ${bytes} PRIMARY KEY,
  due_ms    BIGINT -- none until the mover has seen it
);
CREATE INDEX dropped_chunks_by_due ON dropped_chunks (due_ms);

-- The sealed samples again, merged into quarter hours, for charts over long times
CREATE TABLE coarse_chunks (
  gpu_id BIGINT NOT NULL REFERENCES gpus,
  day    INTEGER NOT NULL, -- since the epoch, in UTC
  data   ${bytes} NOT NULL
);
CREATE INDEX coarse_chunks_by_gpu ON coarse_chunks (gpu_id, day);

-- Samples from before this time may have been deleted. It has one row at most.
CREATE TABLE expiry (
  before_ms BIGINT NOT NULL
);

-- The keys of the batches taken in, as runs of sequence numbers
CREATE TABLE batch_runs (
  spool_id       TEXT NOT NULL,
  first_sequence BIGINT NOT NULL,
  last_sequence  BIGINT NOT NULL,
  PRIMARY KEY (spool_id, first_sequence)
);

-- Attempts whose totals wait for the steward. An id is never used twice.
CREATE TABLE outbox (
  id         ${new_id},
  attempt_id BIGINT NOT NULL UNIQUE REFERENCES attempts,
  cluster    TEXT NOT NULL,
  added_ms   BIGINT NOT NULL,
  due_ms     BIGINT NOT NULL
);
CREATE INDEX outbox_by_due ON outbox (cluster, due_ms);

CREATE TABLE unassigned_uses (
  gpu_id    BIGINT NOT NULL REFERENCES gpus,
  start_ms  BIGINT NOT NULL,
  user_name TEXT NOT NULL,
  job       TEXT NOT NULL, -- empty outside a job
  node      TEXT NOT NULL,
  gpu_index INTEGER NOT NULL,
  program   TEXT NOT NULL,
  end_ms    BIGINT NOT NULL,
  PRIMARY KEY (gpu_id, start_ms, user_name, job)
);
CREATE INDEX unassigned_uses_by_end ON unassigned_uses (end_ms);

CREATE TABLE host_usages (
  attempt_id        BIGINT NOT NULL REFERENCES attempts,
  node              TEXT NOT NULL,
  until_ms          BIGINT NOT NULL,
  measured_ms       BIGINT NOT NULL,
  cpu_ms            BIGINT NOT NULL,
  cores             INTEGER NOT NULL,
  memory_peak_bytes BIGINT NOT NULL,
  is_memory_summed  BOOLEAN NOT NULL,
  PRIMARY KEY (attempt_id, node)
);

CREATE TABLE messages (
  id        ${id},
  topic     TEXT NOT NULL, -- what a later message would repeat
  event     TEXT NOT NULL,
  user_name TEXT, -- none for the admins
  subject   TEXT NOT NULL,
  text      TEXT NOT NULL,
  added_ms  BIGINT NOT NULL
);
CREATE INDEX messages_by_topic ON messages (topic, id);

CREATE TABLE deliveries (
  message_id BIGINT NOT NULL REFERENCES messages,
  channel    TEXT NOT NULL,
  due_ms     BIGINT, -- none once it is sent or given up
  tries      INTEGER NOT NULL DEFAULT 0,
  error      TEXT,
  is_sent    BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (message_id, channel)
);
CREATE INDEX deliveries_unsent ON deliveries (channel, due_ms) WHERE NOT is_sent;

-- An age is the time since an attempt began, by its nodes' clocks, so no step of the server's moves it.

-- When an attempt was suspended, or may have been
CREATE TABLE pauses (
  attempt_id   BIGINT NOT NULL REFERENCES attempts,
  start_age_ms BIGINT NOT NULL,
  end_age_ms   BIGINT NOT NULL, -- the largest number while it lasts
  is_certain   BOOLEAN NOT NULL
);
CREATE INDEX pauses_by_attempt ON pauses (attempt_id);

CREATE TABLE policy_log (
  id           ${id},
  at_ms        BIGINT NOT NULL,
  kind         TEXT NOT NULL,
  attempt_id   BIGINT REFERENCES attempts,
  rule         TEXT,
  action       TEXT,
  is_enforced  BOOLEAN NOT NULL,
  age_ms       BIGINT NOT NULL,
  span_ms      BIGINT NOT NULL, -- a warning's lead, or the time that a snooze added
  message_id   BIGINT REFERENCES messages,
  heard_age_ms BIGINT, -- by when the message had been delivered
  is_void      BOOLEAN NOT NULL DEFAULT FALSE, -- a warning whose owner has since been told otherwise
  actor        TEXT,
  text         TEXT NOT NULL
);
CREATE INDEX policy_log_by_attempt ON policy_log (attempt_id);
CREATE INDEX policy_log_by_kind ON policy_log (kind, id);

-- The actions that wait for a steward. An id is never used twice.
CREATE TABLE orders (
  id         ${new_id},
  attempt_id BIGINT NOT NULL UNIQUE REFERENCES attempts,
  cluster    TEXT NOT NULL,
  rule       TEXT NOT NULL,
  action     TEXT NOT NULL,
  age_ms     BIGINT NOT NULL,
  due_ms     BIGINT NOT NULL DEFAULT 0,
  tries      INTEGER NOT NULL DEFAULT 0,
  handed     TEXT -- the grounds on which a steward has it now
);

-- Those granted by command. A snooze is one for an attempt.
CREATE TABLE exemptions (
  id               ${new_id},
  attempt_id       BIGINT UNIQUE REFERENCES attempts,
  cluster          TEXT,
  user_name        TEXT,
  account          TEXT,
  partition_name   TEXT,
  job              TEXT,
  memory_above_pct DOUBLE PRECISION,
  reason           TEXT NOT NULL,
  until_ms         BIGINT,
  granted_by       TEXT NOT NULL
);
