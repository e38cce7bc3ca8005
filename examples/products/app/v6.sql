-- save
WITH moved AS (DELETE FROM products WHERE sku = $1)
INSERT INTO items (code, cents) VALUES (upper($1), $2)
ON CONFLICT (code) DO UPDATE SET cents = excluded.cents;

-- get
SELECT cents FROM products WHERE sku = $1
UNION ALL
SELECT cents FROM items WHERE code = upper($1) AND NOT EXISTS (SELECT FROM products WHERE sku = $1);
