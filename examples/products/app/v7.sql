-- save
INSERT INTO items (code, cents) VALUES (upper($1), $2)
ON CONFLICT (code) DO UPDATE SET cents = excluded.cents;

-- get
SELECT cents FROM items WHERE code = upper($1);
