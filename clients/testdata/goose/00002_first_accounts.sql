-- +goose Up
INSERT INTO account (email) VALUES ('a@example.com'), ('b@example.com');

-- +goose Down
DELETE FROM account;
