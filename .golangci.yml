version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/jackc/pgx/v5.Conn).Close
        - (github.com/jackc/pgx/v5.Tx).Rollback
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: indent-error-flow
        - name: receiver-naming
    staticcheck:
      # ST1005 wants lower-case errors, but ours repeat PostgreSQL's and DSQL's words.
      checks: [all, -ST1000, -ST1003, -ST1005, -QF1001, -QF1008]
    # The layers, from the top. Each rule covers one layer and all below it, and
    # denies them the layer just above. Tests may import any layer.
    depguard:
      rules:
        below-dsqltest:
          files: ["**/{migrate,migrate/*,server,server/*,sql,jobs,catalog,storage}/*.go", "**/{sql/internal,sql/types,sql/pgerr,jobs/build,storage/memory,storage/disk,storage/internal}/**", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/dsqltest}]
        below-migrate:
          files: ["**/{server,server/*,sql,jobs,catalog,storage}/*.go", "**/{sql/internal,sql/types,sql/pgerr,jobs/build,storage/memory,storage/disk,storage/internal}/**", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/migrate}]
        # DynamoDB stands beside the SQL engine, on jobs and storage. below-server
        # keeps the engine from importing it.
        beside-sql:
          files: ["**/server/dynamo/**", "!$test"]
          deny:
            - {pkg: github.com/dsql-local/dsql-local/sql}
            - {pkg: github.com/dsql-local/dsql-local/server$}
            - {pkg: github.com/dsql-local/dsql-local/migrate}
            - {pkg: github.com/dsql-local/dsql-local/dsqltest}
        below-server:
          files: ["**/{sql,jobs,catalog,storage}/*.go", "**/{sql/internal,sql/types,sql/pgerr,jobs/build,storage/memory,storage/disk,storage/internal}/**", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/server}]
        below-sql:
          files: ["**/{jobs,catalog,storage}/*.go", "**/{sql/internal,sql/types,sql/pgerr,jobs/build,storage/memory,storage/disk,storage/internal}/**", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql$}]
        below-ddl:
          files: ["**/sql/internal/{sysview,explain,copyfmt,schemajob,exec,optimize,bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/ddl}]
        below-sysview:
          files: ["**/sql/internal/{explain,copyfmt,schemajob,exec,optimize,bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/sysview}]
        below-explain:
          files: ["**/sql/internal/{schemajob,exec,optimize,bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/explain}]
        below-schemajob:
          files: ["**/sql/internal/{exec,optimize,bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/schemajob}]
        below-exec:
          files: ["**/sql/internal/{optimize,bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/exec}]
        below-optimize:
          files: ["**/sql/internal/{bind,deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/optimize}]
        below-bind:
          files: ["**/sql/internal/{deparse,table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/bind}]
        below-deparse:
          files: ["**/sql/internal/{table,plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/deparse}]
        below-table:
          files: ["**/sql/internal/{plan,resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/table}]
        below-plan:
          files: ["**/sql/internal/{resolve,fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/plan}]
        below-resolve:
          files: ["**/sql/internal/{fn/*,fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/resolve}]
        below-fn-packages:
          files: ["**/sql/internal/{fn,rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/fn/}]
        below-fn:
          files: ["**/sql/internal/{rules,parse}/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/fn$}]
        below-rules:
          files: ["**/sql/internal/parse/*.go", "**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/rules}]
        below-parse:
          files: ["**/sql/{types,pgerr}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/internal/parse}]
        below-jobs-build:
          files: ["**/{jobs,catalog,sql/types,sql/pgerr,storage/memory,storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/jobs/build}]
        below-jobs:
          files: ["**/{catalog,sql/types,sql/pgerr,storage/memory,storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/jobs$}]
        below-catalog:
          files: ["**/{sql/types,sql/pgerr,storage/memory,storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/catalog}]
        below-sql-types:
          files: ["**/{sql/pgerr,storage/memory,storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/types}]
        below-sql-pgerr:
          files: ["**/{storage/memory,storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/sql/pgerr}]
        below-storage-memory:
          files: ["**/{storage/disk,storage/internal/*,storage}/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/storage/memory}]
        # Pebble doubles a cold build, so dsqltest must never link it.
        disk-engine-in-the-command-alone:
          files: ["$all", "!**/cmd/dsql-local/*.go", "!**/storage/disk/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/storage/disk}, {pkg: github.com/cockroachdb/pebble}]
        # What these packages hold goes into data directories, which must outlive a parser.
        no-stored-parse-trees:
          files: ["**/{catalog,jobs}/*.go", "!$test"]
          deny: [{pkg: github.com/pganalyze/pg_query_go}]
  exclusions:
    presets: [std-error-handling]
    rules:
      # An interface sets this signature; unparam misses that behind a type assertion.
      - {linters: [unparam], text: applyTypmod}

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
