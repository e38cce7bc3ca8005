// Package script runs .case files: SQL sent over real connections, with each
// answer written below its statement. Files under sql/testdata/postgres hold
// what PostgreSQL 16 answers, and those under sql/testdata/dsql hold DSQL's own
// behaviour.
//
// # What the author writes
//
//	# text           A comment.
//	# flags: ARGS    The server's flags, such as --job-delay 1h.
//	# show: FIELDS   More fields of errors to record: hint, position, context, names.
//	# login: b=ROLE  Connection b logs in as ROLE, where others are admin.
//	a> SQL           Send SQL on connection a. Indented lines continue it.
//	a& SQL           Send it without waiting for the answer.
//	a<               Wait for that answer.
//	< text           A line of data for the COPY FROM STDIN above.
//	<x 00ff          The same, as bytes in hexadecimal.
//
// $job stands for the last job_id returned, and $job1, $job2 for the first and
// the second, both in SQL and in answers.
//
// # What recording adds
//
//	: id int4|v text  Column names and types.
//	1|NULL            A row. A value that could be misread is 'quoted'.
//	= INSERT 0 1      The command tag, unless it is SELECT.
//	~ NOTICE 00000 m  A notice.
//	! 23505 message   An error, with further fields on lines of their own.
//	> text            A line from COPY TO STDOUT; ">x" if it is binary.
//
// # Commands
//
// Run every script on dsql-local, or some of them:
//
//	go test ./sql -run TestScripts
//	go test ./sql -run TestScripts/postgres/joins
//
// Record answers from PostgreSQL 16, or with -check compare them:
//
//	go run ./internal/script/record -url postgres://admin@127.0.0.1:5433/postgres sql/testdata/postgres/joins
//
// Rewrite DSQL scripts with dsql-local's answers; read the diff afterwards:
//
//	go test ./sql -run TestScripts/dsql/index-lifecycle -rewrite
//
// Each file runs twice, each time on an empty database: in the simple protocol,
// then in the extended protocol with results in binary format. A step with
// several statements, or with a $1, always uses the simple protocol.
package script
