\copy author (name, born) FROM STDIN WITH (FORMAT csv)
"Eliot, George",1819-11-22
Sappho,
\.
\copy (SELECT * FROM author ORDER BY id) TO STDOUT
\copy author TO 'author.csv' WITH (FORMAT csv, HEADER)
DELETE FROM author;
\copy author FROM 'author.csv' WITH (FORMAT csv, HEADER)
SELECT * FROM author ORDER BY id;
\copy author FROM 'author.csv' WITH (FORMAT csv, HEADER)
SELECT name, born + 1 AS next, 1.5 AS n FROM author \gdesc
