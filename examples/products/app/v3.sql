-- save
INSERT INTO products (sku, price, cents) VALUES ($1, $2::bigint / 100.0, $2)
ON CONFLICT (sku) DO UPDATE SET price = excluded.price, cents = excluded.cents;

-- get
SELECT cents FROM products WHERE sku = $1;

-- search
SELECT sku FROM products WHERE cents = $1;
