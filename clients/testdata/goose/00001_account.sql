-- +goose Up
CREATE TABLE account (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email text NOT NULL);

-- +goose Down
DROP TABLE account;
