\d
\d book
\d+ book
\d author
\d lending.loan
\d book_pkey
\d+ author_name_key
\d recent_book
\d+ recent_book
\d ticket
\d+ author_id_seq
\d sys.jobs
\d nothing
\sv recent_book
\sf books_since
