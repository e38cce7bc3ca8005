CREATE INDEX ASYNC by_title ON book (lower(title), year NULLS FIRST) INCLUDE (price) WHERE year > 1900 \gset
\d by_title
\d book
\di+ by_title
SELECT status, job_type, object_name FROM sys.jobs;
CALL sys.wait_for_job(:'job_id') \g /dev/null
\d by_title
