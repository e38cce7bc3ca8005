-- This stands for an application's tests.
\set ON_ERROR_STOP on
INSERT INTO authors (mail) VALUES ('ann@example.org') RETURNING id \gset
INSERT INTO posts (author_id, title) VALUES (:id, 'Hello');
SELECT count(*) AS posts FROM posts WHERE author_id = :id \gset
DELETE FROM authors WHERE id = :id;
