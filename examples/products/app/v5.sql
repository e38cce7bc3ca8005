-- save
INSERT INTO products (sku, cents) VALUES ($1, $2)
ON CONFLICT (sku) DO UPDATE SET cents = excluded.cents;

-- get
SELECT cents FROM products WHERE sku = $1
UNION ALL
SELECT cents FROM items WHERE code = upper($1) AND NOT EXISTS (SELECT FROM products WHERE sku = $1);
