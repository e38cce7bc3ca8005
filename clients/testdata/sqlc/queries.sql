-- name: AddMember :one
INSERT INTO members (mail, name) VALUES (@mail, sqlc.narg(name)) RETURNING *;

-- name: ImportMembers :copyfrom
INSERT INTO members (mail) VALUES ($1);

-- name: FindMembers :many
SELECT * FROM members WHERE mail = ANY (sqlc.arg(mails)::text[]) ORDER BY mail;

-- name: RemoveMember :execrows
DELETE FROM members WHERE id = $1;
