ALTER TABLE products ADD COLUMN cents bigint;
