CREATE TABLE authors (
    id serial PRIMARY KEY,
    mail text NOT NULL
);

CREATE TABLE posts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    author_id int NOT NULL REFERENCES authors ON DELETE CASCADE,
    title text NOT NULL
);

CREATE INDEX posts_author ON posts (author_id);
