-- These stand for the rows in production.
INSERT INTO authors (mail) VALUES ('ann@example.org'), ('bo@example.org'), ('Ann@example.org');
