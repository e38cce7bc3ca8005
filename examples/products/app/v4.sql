-- save
INSERT INTO products (sku, cents) VALUES ($1, $2)
ON CONFLICT (sku) DO UPDATE SET cents = excluded.cents;

-- get
SELECT cents FROM products WHERE sku = $1;

-- search
SELECT sku FROM products WHERE cents = $1;
