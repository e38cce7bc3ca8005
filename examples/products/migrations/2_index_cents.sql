CREATE INDEX ASYNC products_cents ON products (cents);
