CREATE TABLE customers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email text NOT NULL);
CREATE TABLE orders (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    customer_id uuid NOT NULL REFERENCES customers ON DELETE CASCADE,
    cents int NOT NULL
);
CREATE INDEX ASYNC orders_customer ON orders (customer_id);
CREATE TABLE sales (slot int PRIMARY KEY, total bigint NOT NULL);
INSERT INTO sales VALUES (0, 0);
