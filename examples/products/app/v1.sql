-- save
INSERT INTO products (sku, price) VALUES ($1, $2::bigint / 100.0)
ON CONFLICT (sku) DO UPDATE SET price = excluded.price;

-- get
SELECT (price * 100)::bigint FROM products WHERE sku = $1;
