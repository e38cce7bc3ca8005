ALTER TABLE products ADD COLUMN cents bigint;
UPDATE products SET cents = price * 100;
CREATE INDEX products_cents ON products (cents);
ALTER TABLE products DROP COLUMN price;
