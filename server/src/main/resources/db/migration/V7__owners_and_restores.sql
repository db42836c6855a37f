-- Its owner's, which tells a new account of the same name; null while the server's host has never known the owner
ALTER TABLE passes ADD COLUMN uid BIGINT;
-- Since when the directory has not known its owner
ALTER TABLE passes ADD COLUMN owner_gone_ms BIGINT;

-- Each time that the store was filled from a backup
CREATE TABLE restores (
  at_ms      BIGINT NOT NULL,
  through_ms BIGINT NOT NULL -- when the backup's server had last heard a node
);
