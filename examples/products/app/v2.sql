-- save
INSERT INTO products (sku, price, cents) VALUES ($1, $2::bigint / 100.0, $2)
ON CONFLICT (sku) DO UPDATE SET price = excluded.price, cents = excluded.cents;

-- get
SELECT (price * 100)::bigint FROM products WHERE sku = $1;

-- fill
UPDATE products SET cents = price * 100 WHERE sku = $1 AND cents IS DISTINCT FROM price * 100;
