package deploy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
	"github.com/dsql-local/dsql-local/internal/migrate/wait"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// intent is what a run records before a unit that it cannot count in the unit's
// own transaction. It holds what is needed to tell later whether that committed.
type intent struct {
	// Unit is the unit's checksum.
	Unit string `json:"unit"`
	// Blind is set if nothing could tell.
	Blind bool `json:"blind,omitempty"`

	// Names are those of the objects that the DDL concerns, in whichever schema.
	// For DDL inside a routine, Everything is set instead.
	Names      []string `json:"names,omitempty"`
	Everything bool     `json:"everything,omitempty"`
	// Mappings is set for AWS IAM REVOKE, which fails if it is repeated.
	Mappings bool `json:"mappings,omitempty"`
	// CreatesIndex is set for CREATE INDEX. Names then holds its table, and Index
	// the index's name, once that is known.
	CreatesIndex bool   `json:"createsIndex,omitempty"`
	Index        string `json:"index,omitempty"`

	// Digest and Indexes are what the catalog said before the unit: a hash of the
	// objects' structure, and the oids of their indexes.
	Digest  string   `json:"digest,omitempty"`
	Indexes []string `json:"indexes,omitempty"`
	// Validations are the jobs of that type before a routine, which returns no ids of its own.
	Validations []string `json:"validations,omitempty"`
}

// intentFor leaves Names empty for GRANT, COMMENT and their like. They then always
// seem not to have committed, which is right, since repeating them changes nothing.
func intentFor(u unit, variables migrate.Variables) *intent {
	i := &intent{Unit: u.checksum}
	written := u.definition()
	if written == nil {
		i.Everything = true
		return i
	}
	switch s := variables.Expand(*written); {
	case s.Kind == "CREATE INDEX":
		i.CreatesIndex, i.Names = true, []string{s.Table.Name}
		if len(s.Objects) > 0 {
			i.Index = s.Objects[0].Name
		}
	case s.Kind == "AWS":
		i.Mappings = true
	case s.Kind == "CREATE STATISTICS" && len(s.Objects) == 0:
		i.Everything = true
	default:
		for _, object := range s.Objects {
			i.Names = append(i.Names, object.Name)
		}
	}
	return i
}

// structure lists what DDL can add, remove, rename or hand over, and nothing that
// changes by itself. Each name is compared as intent.isConcerned says.
const structure = `WITH relation AS (SELECT * FROM pg_catalog.pg_class WHERE relname %[1]s),
	named_type AS (SELECT * FROM pg_catalog.pg_type WHERE typname %[1]s)
	SELECT ROW('relation', oid, relname, relnamespace, relowner)::text FROM relation
	UNION ALL SELECT ROW('column', attrelid, attnum, attname, attidentity, attgenerated, attnotnull, atthasdef)::text
		FROM relation r JOIN pg_catalog.pg_attribute ON attrelid = r.oid WHERE attnum > 0 AND NOT attisdropped
	UNION ALL SELECT ROW('constraint', k.oid, conname)::text FROM relation r JOIN pg_catalog.pg_constraint k ON conrelid = r.oid
	UNION ALL SELECT ROW('constraint', k.oid, conname)::text FROM named_type t JOIN pg_catalog.pg_constraint k ON contypid = t.oid
	UNION ALL SELECT ROW('type', oid, typname, typnamespace, typowner)::text FROM named_type
	UNION ALL SELECT ROW('routine', oid, proname, pronamespace, proowner)::text FROM pg_catalog.pg_proc WHERE proname %[1]s
	UNION ALL SELECT ROW('schema', oid, nspname, nspowner)::text FROM pg_catalog.pg_namespace WHERE nspname %[1]s
	UNION ALL SELECT ROW('role', oid, rolname)::text FROM pg_catalog.pg_roles WHERE rolname %[1]s
	UNION ALL SELECT ROW('statistics', oid, stxname, stxnamespace, stxowner)::text FROM pg_catalog.pg_statistic_ext WHERE stxname %[1]s`

// isConcerned returns what follows a name in a condition that picks the unit's objects, and
// its arguments. An OR of the two cases would keep the server from looking the names up.
func (i *intent) isConcerned() (test string, args []string) {
	if i.Everything {
		return "IS NOT NULL", nil
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoted := lists.Map(i.Names, func(name string) string { return `"` + escape.Replace(name) + `"` })
	return "= ANY ($1::text[])", []string{"{" + strings.Join(quoted, ",") + "}"}
}

func (i *intent) digest(ctx context.Context, db *client.Conn) (string, error) {
	var rows [][]string
	var err error
	switch {
	case i.Mappings:
		rows, err = db.Query(ctx, "SELECT ROW(arn, pg_role_oid)::text FROM sys.iam_pg_role_mappings")
	case !i.CreatesIndex && (i.Everything || len(i.Names) > 0):
		test, args := i.isConcerned()
		rows, err = db.Query(ctx, fmt.Sprintf(structure, test), args...)
	}
	slices.SortFunc(rows, slices.Compare)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, rows))), err
}

// index is an index that a unit may have made.
type index struct {
	oid   string
	name  parse.Name
	valid bool
}

func indexesWhere(ctx context.Context, db *client.Conn, condition string, args ...string) (indexes []index, err error) {
	rows, err := db.Query(ctx, `SELECT c.oid, n.nspname, c.relname, i.indisvalid FROM pg_catalog.pg_index i
		JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid JOIN pg_catalog.pg_class t ON t.oid = i.indrelid
		JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE `+condition, args...)
	for _, row := range rows {
		indexes = append(indexes, index{row[0], parse.Name{Schema: row[1], Name: row[2]}, row[3] == "t"})
	}
	return indexes, err
}

// newIndexes returns those that were not there before the unit.
func (i *intent) newIndexes(ctx context.Context, db *client.Conn) ([]index, error) {
	if !i.CreatesIndex && !i.Everything {
		return nil, nil
	}
	test, args := i.isConcerned()
	indexes, err := indexesWhere(ctx, db, "t.relname "+test, args...)
	return slices.DeleteFunc(indexes, func(x index) bool {
		return slices.Contains(i.Indexes, x.oid) || i.Index != "" && x.name.Name != i.Index
	}), err
}

// observe fills in what the catalog says before the unit.
func (i *intent) observe(ctx context.Context, db *client.Conn) error {
	indexes, err := i.newIndexes(ctx, db)
	if err != nil {
		return err
	}
	for _, x := range indexes {
		i.Indexes = append(i.Indexes, x.oid)
	}
	if i.Everything {
		i.Validations, err = wait.Validations(ctx, db)
		if err != nil {
			return err
		}
	}
	i.Digest, err = i.digest(ctx, db)
	return err
}

// hasCommitted reports whether the catalog shows the unit's effect.
func (i *intent) hasCommitted(ctx context.Context, db *client.Conn) (bool, error) {
	if i.CreatesIndex {
		indexes, err := i.newIndexes(ctx, db)
		return len(indexes) > 0, err
	}
	digest, err := i.digest(ctx, db)
	return digest != i.Digest, err
}
