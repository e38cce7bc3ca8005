package deploy

import (
	"crypto/sha256"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// unit is a statement, or those from a BEGIN to its end.
type unit struct {
	statements []migrate.Statement
	// checksum covers the unit and all before it in the file.
	checksum string
}

// unitsOf follows the same plan as a rehearsal.
func unitsOf(f migrate.File) (units []unit) {
	hash, inBlock := sha256.New(), false
	for _, s := range migrate.Plan([]migrate.File{f}, "", "")[0] {
		if !inBlock {
			units = append(units, unit{})
		}
		inBlock = s.LeavesOpen(inBlock)
		fmt.Fprintf(hash, "%s\x00%s\x00", s.Text, s.Data)
		u := &units[len(units)-1]
		u.statements, u.checksum = append(u.statements, s), fmt.Sprintf("%x", hash.Sum(nil))
	}
	return units
}

func (u unit) first() migrate.Statement { return u.statements[0] }

func (u unit) isBlock() bool { return u.first().Begins() }

// begin and body are what is sent before the COMMIT, which the runner sends itself.
func (u unit) begin() string {
	if u.isBlock() {
		return u.first().Text
	}
	return "BEGIN"
}

func (u unit) body() []migrate.Statement {
	if u.isBlock() {
		return u.statements[1 : len(u.statements)-1]
	}
	return u.statements
}

func (u unit) has(kinds ...string) bool {
	return slices.ContainsFunc(u.statements, func(s migrate.Statement) bool { return slices.Contains(kinds, s.Kind) })
}

// definition returns the unit's DDL statement, or nil.
func (u unit) definition() *migrate.Statement {
	if i := slices.IndexFunc(u.statements, func(s migrate.Statement) bool { return s.Defines() }); i >= 0 {
		return &u.statements[i]
	}
	return nil
}

func (u unit) rollsBack() bool { return u.has("ROLLBACK", "ABORT") }

// isRepeatable reports whether running the unit twice does no more than running it once.
func (u unit) isRepeatable() bool {
	s := u.first()
	if u.isBlock() {
		return u.rollsBack() || isReadOnly(s)
	}
	return s.Backfill != nil || u.has("ANALYZE", "VACUUM", "SHOW", "ALTER SYSTEM") || s.Ends() || changesSession(s) || s.WaitsForJob()
}

// settings returns the statements whose effect lasts as long as the connection.
func (u unit) settings() []migrate.Statement {
	if u.rollsBack() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.statements), func(s migrate.Statement) bool { return !changesSession(s) })
}

func treeOf(s migrate.Statement) *pg.Node {
	tree, _ := parse.Tree(s.Text) // the server reports what does not parse
	return tree
}

func isReadOnly(begin migrate.Statement) bool {
	options := parse.OptionsByName(treeOf(begin).GetTransactionStmt().GetOptions())
	return options["transaction_read_only"].GetArg().GetAConst().GetIval().GetIval() == 1
}

// changesSession recognises SET, RESET, and a SELECT of nothing but set_config.
func changesSession(s migrate.Statement) bool {
	switch s.Kind {
	case "SET", "RESET":
		tree := treeOf(s)
		return tree.GetConstraintsSetStmt() == nil && !tree.GetVariableSetStmt().GetIsLocal()
	case "SELECT":
		query := treeOf(s).GetSelectStmt()
		return len(query.GetTargetList()) > 0 && query.WithClause == nil && !slices.ContainsFunc(query.TargetList, func(target *pg.Node) bool {
			return parse.FunctionName(target.GetResTarget().Val.GetFuncCall()) != "set_config"
		})
	}
	return false
}
