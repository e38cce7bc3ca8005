-- +goose NO TRANSACTION
-- +goose Up
ALTER TABLE account ADD COLUMN plan text;
CREATE UNIQUE INDEX ASYNC account_email ON account (email);

-- +goose Down
DROP INDEX account_email;
ALTER TABLE account DROP COLUMN plan;
