package deploy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// historyColumns define the history table. A checksum marks a migration as
// applied, and until then progress says how far it has come. follows ties it to
// its folder, since several may share the table. The row without a name is the lease.
const historyColumns = `(name text PRIMARY KEY, checksum text, updated_at timestamptz NOT NULL DEFAULT now(),
	runner text, revision bigint NOT NULL DEFAULT 0, progress text, follows text)`

// history is the history table, on a connection that no migration's settings reach.
type history struct {
	db    *client.Conn
	table string
	// runner tells this run from all others.
	runner string
}

// record is a migration's row.
type record struct {
	name, checksum, runner string
	// follows names the migration that came before it in its folder, or itself if it was the first.
	// It is empty if the file may be removed.
	follows string
	// revision grows with each update, so that one that arrives late has no effect.
	revision int64
	progress progress
}

// progress is the state of a migration that has been begun.
type progress struct {
	// Done counts the units that are done, and Checksum is theirs.
	Done     int    `json:"done"`
	Checksum string `json:"checksum,omitempty"`
	// Intent is set while the next unit may have committed without being counted.
	Intent    *intent           `json:"intent,omitempty"`
	Variables migrate.Variables `json:"variables,omitempty"`
}

func (p progress) begun() bool { return p.Done > 0 || p.Intent != nil }

func openHistory(ctx context.Context, o Options) (*history, error) {
	parts, err := parse.QualifiedName(o.HistoryTable)
	if err != nil || len(parts) > 2 {
		return nil, fmt.Errorf("--history-table is %q, but must be a table's name, such as %s", o.HistoryTable, DefaultHistoryTable)
	}
	// The search path has no say, since a migration may change it.
	name := parse.Name{Schema: "public", Name: parts[len(parts)-1]}
	if len(parts) == 2 {
		name.Schema = parts[0]
	}
	db, err := client.Connect(ctx, o.Server)
	return &history{db: db, table: name.String(), runner: rand.Text()}, err
}

func (h *history) exists(ctx context.Context) (bool, error) {
	rows, err := h.db.Query(ctx, "SELECT pg_catalog.to_regclass($1)", h.table)
	return err == nil && rows[0][0] != "", err
}

// create asks first, because even IF NOT EXISTS needs the privilege to create.
func (h *history) create(ctx context.Context) error {
	exists, err := h.exists(ctx)
	if err != nil || exists {
		return err
	}
	if _, err := h.db.Query(ctx, "CREATE TABLE IF NOT EXISTS "+h.table+" "+historyColumns); err != nil {
		return fmt.Errorf("creating the history table %s (--history-table names another): %w", h.table, err)
	}
	return nil
}

const recordColumns = "name, checksum, runner, revision, progress, follows"

// records runs a statement that returns recordColumns.
func (h *history) records(ctx context.Context, statement string, args ...string) (map[string]record, error) {
	rows, err := h.db.Query(ctx, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("in the history table %s: %w", h.table, err)
	}
	records := map[string]record{}
	for _, row := range rows {
		r := record{name: row[0], checksum: row[1], runner: row[2], follows: row[5]}
		r.revision, err = strconv.ParseInt(row[3], 10, 64)
		if err == nil && row[4] != "" {
			err = json.Unmarshal([]byte(row[4]), &r.progress)
		}
		if err != nil {
			return nil, fmt.Errorf("the row of %s in the history table %s is damaged: %w", r.name, h.table, err)
		}
		records[r.name] = r
	}
	return records, nil
}

// migration is a file that is yet to be applied or adopted.
type migration struct {
	Event
	file migrate.File
	// follows is as in a record.
	follows string
}

// read returns the migrations' rows, of which there are none before the table is made.
func (h *history) read(ctx context.Context) (map[string]record, error) {
	exists, err := h.exists(ctx)
	if !exists {
		return nil, err
	}
	return h.records(ctx, "SELECT "+recordColumns+" FROM "+h.table+" WHERE name <> ''")
}

// checkNoOtherTool is for the first run, which would apply again all that another tool has applied.
func (h *history) checkNoOtherTool(ctx context.Context, first migrate.File) error {
	tables, err := h.db.Column(ctx, `SELECT oid::regclass FROM pg_catalog.pg_class WHERE oid IS DISTINCT FROM pg_catalog.to_regclass($1)
		AND relname IN ('goose_db_version', 'schema_migrations', 'flyway_schema_history', '_prisma_migrations', '__drizzle_migrations',
			'_sqlx_migrations', 'databasechangelog', 'gorp_migrations', 'pgmigrations', '__diesel_schema_migrations')`, h.table)
	if err != nil || len(tables) == 0 {
		return err
	}
	return Failure{fmt.Errorf("the table %s shows that another tool has migrated this database. "+
		"Give --from the first migration that is still to do: %s for all, or %s for none", tables[0], first.Name, fromEnd)}
}

// pending compares the files with the history's rows. Those without a file are left
// alone, as old migrations may have been squashed, unless a new file may be one of them.
func (h *history) pending(records map[string]record, files []migrate.File, adoptable int) (pending []migration, err error) {
	renamed := renames(h.table, records, files)
	takenOver := slices.ContainsFunc(files, func(f migrate.File) bool { return records[f.Name].checksum != "" && records[f.Name].runner != "" })
	for i, f := range files {
		r := records[f.Name]
		m := migration{Event{Name: f.Name, Adopted: i < adoptable && r.checksum == "", Resumed: r.progress.begun()}, f, ""}
		if !f.Repeatable {
			m.follows = files[max(i-1, 0)].Name
		}
		switch {
		case r.checksum == f.Checksum:
			continue
		case r.checksum != "" && !f.Repeatable:
			return nil, failure(f.Path, 0, "%s has changed since it was applied; undo the change, and put it in a new migration. "+
				"If the database needs no change, record that with:\nUPDATE %s SET checksum = '%s' WHERE name = %s;",
				f.Name, h.table, f.Checksum, parse.QuoteLiteral(f.Name))
		case renamed[f.Name] != nil:
			return nil, renamed[f.Name]
		case m.Adopted && takenOver:
			return nil, failure(f.Path, 0, "--from would record it as applied, but this database has been adopted already; leave out --from to apply it")
		case !f.Repeatable && !m.Adopted && !r.progress.fits(unitsOf(f)):
			return nil, errPartChanged(f)
		}
		pending = append(pending, m)
	}
	return pending, nil
}

// fits reports whether the units that are done are still the first of a file.
func (p progress) fits(units []unit) bool {
	return p.Done == 0 || p.Done > 0 && p.Done <= len(units) && units[p.Done-1].checksum == p.Checksum
}

func errPartChanged(f migrate.File) error {
	return failure(f.Path, 0, "the part of %s that has been applied has changed since; undo that. "+
		"Only the statement at which it stopped, and those below it, may be edited", f.Name)
}

// adopt records a migration as applied, by no runner.
func (h *history) adopt(ctx context.Context, m migration) error {
	_, err := h.db.Query(ctx, "INSERT INTO "+h.table+` (name, checksum, follows) VALUES ($1, $2, nullif($3, ''))
		ON CONFLICT (name) DO UPDATE SET checksum = $2, runner = NULL, progress = NULL`, m.Name, m.file.Checksum, m.follows)
	return err
}

// claim makes a migration's row this run's, and returns it as it is then.
func (h *history) claim(ctx context.Context, name, follows string) (record, error) {
	records, err := h.records(ctx, "INSERT INTO "+h.table+` (name, runner, follows) VALUES ($1, $2, nullif($3, ''))
		ON CONFLICT (name) DO UPDATE SET runner = $2 RETURNING `+recordColumns, name, h.runner, follows)
	return records[name], err
}

var errTakenOver = errors.New("another runner has taken over, because this one seemed dead")

// update writes a record on any connection, and reports whether it has found the
// row to be ours and of an earlier revision.
func (h *history) update(ctx context.Context, db *client.Conn, r record) (updated bool, err error) {
	var state []byte
	if r.checksum == "" {
		state, _ = json.Marshal(r.progress) // it holds only strings and numbers
	}
	rows, err := db.Texts(ctx, "UPDATE "+h.table+` SET revision = $3, checksum = nullif($4, ''), progress = nullif($5, ''), updated_at = now()
		WHERE name = $1 AND runner = $2 AND revision < $3 RETURNING 1`,
		r.name, h.runner, strconv.FormatInt(r.revision, 10), r.checksum, string(state))
	return len(rows) > 0, err
}

// confirm returns the row after an update that found nothing to do. Unless the
// row has been taken over, an earlier attempt at that update has committed.
func (h *history) confirm(ctx context.Context, r record) (record, error) {
	records, err := h.records(ctx, "SELECT "+recordColumns+" FROM "+h.table+" WHERE name = $1", r.name)
	stored := records[r.name]
	if err == nil && (stored.runner != h.runner || stored.revision < r.revision) {
		err = errTakenOver
	}
	return stored, err
}

// save writes the next revision of a record, in a transaction of its own.
func (h *history) save(ctx context.Context, r *record) error {
	r.revision++
	return h.db.Retry(ctx, func() error {
		updated, err := h.update(ctx, h.db, *r)
		if err == nil && !updated {
			_, err = h.confirm(ctx, *r)
		}
		return err
	})
}
