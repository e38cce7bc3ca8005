-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE users (id int PRIMARY KEY, email text NOT NULL);
CREATE UNIQUE INDEX ASYNC users_email ON users (email);
INSERT INTO users VALUES (1, 'one@example.com');

-- +goose Down
DROP TABLE users;
