-- The model that an imported job's record names; a GPU's own name counts first
ALTER TABLE allocations ADD COLUMN recorded_model TEXT;
