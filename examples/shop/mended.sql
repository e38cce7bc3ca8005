CREATE TABLE customers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email text NOT NULL);
CREATE INDEX ASYNC customers_email ON customers (email);
CREATE TABLE orders (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    customer_id uuid NOT NULL REFERENCES customers,
    cents int NOT NULL
);
CREATE INDEX ASYNC orders_customer ON orders (customer_id);
CREATE TABLE sales (slot int PRIMARY KEY, total bigint NOT NULL);
INSERT INTO sales SELECT generate_series(0, 999), 0;
