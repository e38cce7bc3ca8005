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
    depguard:
      rules:
        # Pebble doubles a cold build, so dsqltest must never link it.
        disk-engine-in-the-command-alone:
          files: ["$all", "!**/cmd/dsql-local/*.go", "!**/storage/disk/*.go", "!$test"]
          deny: [{pkg: github.com/dsql-local/dsql-local/storage/disk}, {pkg: github.com/cockroachdb/pebble}]
        # Nor may it link AWS's SDK, which only makes the commands' tokens and serves dynamodb-backfill.
        aws-in-the-command-alone:
          files: ["$all", "!**/cmd/dsql-local/*.go", "!**/internal/migrate/{iam,dynamofill}/*.go", "!$test"]
          deny:
            - pkg: github.com/aws
            - pkg: github.com/dsql-local/dsql-local/internal/migrate/iam
            - pkg: github.com/dsql-local/dsql-local/internal/migrate/dynamofill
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
