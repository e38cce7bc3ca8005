CREATE TABLE accounts (
    id      uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    email   text NOT NULL,
    balance bigint NOT NULL DEFAULT 0
);
