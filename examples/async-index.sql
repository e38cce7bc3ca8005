-- A tour of asynchronous indexes. Start the server, then run:
--
--   psql postgres://admin@127.0.0.1:5432/postgres -f examples/async-index.sql
--
-- Three statements fail on purpose. The tour drops what it creates.
\set ON_ERROR_STOP on

CREATE TABLE books (id int PRIMARY KEY, isbn text NOT NULL, author text NOT NULL);

-- A transaction may write at most 3,000 rows.
INSERT INTO books
SELECT n, 'isbn-' || n, 'author ' || n % 100 FROM generate_series(1, 3000) AS n;

\echo
\echo 1. DSQL refuses a plain CREATE INDEX.
\set ON_ERROR_STOP off
CREATE INDEX books_by_author ON books (author);
\set ON_ERROR_STOP on

\echo
\echo 2. CREATE INDEX ASYNC returns a job at once. The index exists, but is not valid.
CREATE INDEX ASYNC books_by_author ON books (author) \gset
SELECT object_name, status, indisvalid
FROM sys.jobs JOIN pg_index ON indexrelid = object_id WHERE job_id = :'job_id';

\echo 3. Writes go on while it builds, and queries do not use it yet.
INSERT INTO books VALUES (3001, 'isbn-1', 'author 7');
EXPLAIN (COSTS OFF) SELECT id FROM books WHERE author = 'author 7';

\echo 4. After the job, the index is valid and queries use it.
CALL sys.wait_for_job(:'job_id');
SELECT object_name, status, indisvalid
FROM sys.jobs JOIN pg_index ON indexrelid = object_id WHERE job_id = :'job_id';
EXPLAIN (COSTS OFF) SELECT id FROM books WHERE author = 'author 7';

\echo 5. A unique index over duplicates is accepted too. Its job fails later.
CREATE UNIQUE INDEX ASYNC books_by_isbn ON books (isbn) \gset
CALL sys.wait_for_job(:'job_id');
SELECT object_name, status, indisvalid, details
FROM sys.jobs JOIN pg_index ON indexrelid = object_id WHERE job_id = :'job_id';

\echo 6. The failed index stays. It refuses new duplicates, and it keeps its name.
\set ON_ERROR_STOP off
INSERT INTO books VALUES (3002, 'isbn-2', 'author 8');
CREATE UNIQUE INDEX ASYNC books_by_isbn ON books (isbn);
\set ON_ERROR_STOP on

\echo
\echo 7. Drop it, mend the rows, and build it again.
DROP INDEX books_by_isbn;
SELECT isbn, count(*) FROM books GROUP BY isbn HAVING count(*) > 1;
UPDATE books SET isbn = 'isbn-3001' WHERE id = 3001;
CREATE UNIQUE INDEX ASYNC books_by_isbn ON books (isbn) \gset
CALL sys.wait_for_job(:'job_id');
SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'books' ORDER BY indexname;

DROP TABLE books;
