package rehearse

import (
	"fmt"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// toolAdvice is what the report says of a migration tool.
type toolAdvice struct {
	// habit completes "which ...", and caveat says what else the tool needs on DSQL.
	habit, caveat string
	// unwrap says how to keep the tool from making one transaction of several statements.
	unwrap string
	// table, with its columns, is where the tool records what it has applied.
	table, columns string
}

const useOurs = "Apply the files with dsql-local migrate, which sends each statement by itself, and rehearse with --tool dsql-local."

var advice = map[migrate.Tool]toolAdvice{
	migrate.Goose: {
		table: "goose_db_version", columns: "id bigint PRIMARY KEY, version_id bigint NOT NULL, is_applied boolean NOT NULL, tstamp timestamp",
		habit:  "runs each file as one transaction with its version row, unless the file says NO TRANSACTION",
		caveat: "On DSQL, goose can create its version table only with DialectAuroraDSQL and WithIsolateDDL(true).",
		unwrap: `Put "-- +goose NO TRANSACTION" at the top of the file. Or give goose's provider the option WithIsolateDDL(true), ` +
			"and rehearse with --transaction statement.",
	},
	migrate.GolangMigrate: {
		table: "schema_migrations", columns: "version bigint PRIMARY KEY, dirty boolean NOT NULL",
		habit:  "sends each file as one query, and so as one transaction",
		caveat: "golang-migrate's stock postgres and pgx drivers cannot connect to DSQL, since they take an advisory lock; it needs a driver that takes none.",
		unwrap: "Give each DDL statement a file of its own, since golang-migrate sends a file as one query. " +
			"It also needs a driver that takes no advisory lock, as its stock ones do. Or do without it. " + useOurs,
	},
	migrate.Drizzle: {
		habit:  "runs all pending files as one transaction with their history rows",
		caveat: "Drizzle's stock migrator cannot create its history table on DSQL, since that has a serial column.",
		unwrap: "Drizzle's migrator has no way out of its transaction. " + useOurs,
	},
	migrate.Prisma: {
		habit:  "sends each file as one query, and so as one transaction",
		caveat: "On DSQL, Prisma needs PRISMA_SCHEMA_DISABLE_ADVISORY_LOCK=1.",
		unwrap: "Prisma sends a file as one query. Put BEGIN; before and COMMIT; after each DDL statement, or give each a migration of its own.",
	},
	migrate.Flyway: {
		habit:  "runs each file as one transaction, unless its .conf file says executeInTransaction=false",
		caveat: "On DSQL, Flyway needs AWS's plugin.",
		unwrap: "Put executeInTransaction=false in the script's .conf file, or give each DDL statement a file of its own.",
	},
	migrate.Liquibase: {
		habit:  "runs each changeset as one transaction, unless it says runInTransaction:false",
		unwrap: "Add runInTransaction:false to the changeset's line, or give each DDL statement a changeset of its own.",
	},
	migrate.Sqlx: {
		habit:  "sends each file as one query, in a transaction with its history row unless the file starts with -- no-transaction",
		caveat: "On DSQL, sqlx's Migrator needs set_locking(false).",
		unwrap: `Give each DDL statement a file of its own, whose first line is "-- no-transaction".`,
	},
	migrate.Dbmate: {
		table: "schema_migrations", columns: "version varchar PRIMARY KEY",
		habit:  "sends each file as one query, in a transaction with its history row unless the file says transaction:false",
		unwrap: `Give each DDL statement a file of its own, which starts with "-- migrate:up transaction:false".`,
	},
	migrate.SQLMigrate: {
		table: "gorp_migrations", columns: "id text PRIMARY KEY, applied_at timestamptz",
		habit:  "runs each file as one transaction with its history row, unless the file says notransaction",
		unwrap: `Start the file with "-- +migrate Up notransaction".`,
	},
	migrate.Tern: {
		habit:  "runs each file as one transaction with its version row, unless the file says disable-tx",
		caveat: "tern takes an advisory lock, which DSQL refuses.",
		unwrap: `Start the file with "---- tern: disable-tx ----". Or do without tern, whose advisory lock DSQL refuses. ` + useOurs,
	},
	migrate.NodePgMigrate: {
		habit:  "runs all pending files as one transaction with their history rows",
		caveat: "On DSQL, node-pg-migrate needs --no-lock, and cannot create its history table, since that has a serial column.",
		unwrap: "node-pg-migrate has no way out of its transaction for a SQL file. " + useOurs,
	},
	migrate.Postgrator: {
		habit:  "sends each file as one query, and so as one transaction",
		unwrap: "Postgrator sends a file as one query. Put BEGIN; before and COMMIT; after each DDL statement, or give each a file of its own.",
	},
	migrate.Diesel: {
		habit:  "sends each file as one query, in a transaction with its history row unless its metadata.toml says run_in_transaction = false",
		unwrap: `Give each DDL statement a migration of its own, with "run_in_transaction = false" in a metadata.toml beside its up.sql.`,
	},
}

const override = "Override that with --tool or --transaction."

// stateAssumptions names the tools that the files are taken to be for.
func (r *rehearsal) stateAssumptions(migrations []*migration) {
	var tools []string
	for _, m := range migrations {
		if slices.Contains(tools, string(m.Tool)) {
			continue
		}
		tools = append(tools, string(m.Tool))
		a, isKnown := advice[m.Tool]
		if isKnown {
			r.report.Notices = append(r.report.Notices, r.assumption(m.Tool))
		} else if r.options.Tool == "" && r.options.Transaction == "" {
			r.report.Notices = append(r.report.Notices, "The files are taken to be plain SQL, with a transaction for each statement. "+override)
		}
		if a.caveat != "" {
			r.report.Notices = append(r.report.Notices, a.caveat)
		}
	}
	r.report.Tool = list(tools)
}

func (r *rehearsal) assumption(tool migrate.Tool) string {
	if r.options.Transaction != "" {
		return fmt.Sprintf("The tool is taken to be %s, with a transaction for each %s.", tool, r.options.Transaction)
	}
	return fmt.Sprintf("The tool is taken to be %s, which %s. %s", tool, advice[tool].habit, override)
}

// createToolsTable makes the tool's own table for a migration that names it, since
// the tool would have made it by then.
func (r *rehearsal) createToolsTable(m *migration) {
	a := advice[m.Tool]
	if a.table != "" && slices.ContainsFunc(m.steps, func(s *step) bool { return s.mayHold(a.table) }) {
		r.monitor.rows(fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", a.table, a.columns))
	}
}

// unwrapHint returns the cure for a transaction that the tool has made.
func (r *rehearsal) unwrapHint(f failure) string {
	a, isKnown := advice[r.tool]
	switch {
	case (r.tool == migrate.Goose || r.tool == migrate.SQLMigrate) && f.Joined:
		hint := string(r.tool) + " sends these statements as one query. End a line after each, and keep them out of StatementBegin and StatementEnd."
		if r.options.Transaction == Statement || f.fileOptsOut {
			return hint
		}
		return hint + " " + a.unwrap
	case r.options.Transaction == File && !r.tool.MakesTransactions():
		return "Use a runner that sends each statement and the history row as transactions of their own; then leave out --transaction file."
	case !isKnown:
		return "Send each statement as a query of its own."
	}
	return a.unwrap
}

func (r *rehearsal) faultHint() string {
	return fmt.Sprintf("Mend the file. If it is not %s that applies it, name the tool with --tool.", r.tool)
}

// noteSweep says that a backfill step is left to the user, as no other tool knows the comment.
func (r *rehearsal) noteSweep(s *step) {
	if s.Backfill == nil || r.tool == migrate.DSQLLocal {
		return
	}
	runner := string(r.tool)
	if r.tool == migrate.Plain {
		runner = "your runner"
	}
	r.report.Notices = append(r.report.Notices, fmt.Sprintf(
		"%s: %s does not know the backfill comment, and would send the statement whole. Stop the deploy at this point, and run the sweep by hand:\n%s",
		s.place, runner, s.Backfill.Command()))
}

// historyHint returns the cure for a refused statement that creates a tool's
// table of versions, which the user cannot edit. For any other it returns "".
func historyHint(s *step) string {
	const own = "This table is the migration tool's own. "
	switch s.tree().GetCreateStmt().GetRelation().GetRelname() {
	case "goose_db_version":
		return own + "Use goose's dialect for DSQL, DialectAuroraDSQL, with the option WithIsolateDDL(true)."
	case "__drizzle_migrations", "django_migrations", "knex_migrations", "knex_migrations_lock":
		return own + "Use the tool's adapter for Aurora DSQL, or create the table first, in a form that DSQL takes."
	}
	return ""
}
