-- The database before the change that docs/migrations.md walks through.
CREATE TABLE products (sku text PRIMARY KEY, price numeric(10, 2));
CREATE INDEX ASYNC products_price ON products (price);
INSERT INTO products SELECT 'ab-' || n, n / 100.0 FROM generate_series(1, 5000) n;
INSERT INTO products VALUES ('AB-7', 0.99);
