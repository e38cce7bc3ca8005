package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// converter runs units on a scratch database, and mends each until that takes it.
type converter struct {
	*scratch
	rewriter *rewrite.Rewriter
	part     *part
	// unlike holds the bare names of what has been left out, or has got another type.
	// A later statement that names one may fail through no fault of its author's.
	unlike map[string]bool
	// lacksExtension is set once an extension has been left out.
	lacksExtension bool
	roles          roles
	// droppedKeys holds, by table, the steps of this part that have dropped a unique index.
	droppedKeys map[catalog.OID][]droppedKey
}

func newConverter(s *scratch, tool migrate.Tool) *converter {
	options := rewrite.Options{NewDatabase: true, NoWaiting: tool != migrate.DSQLLocal}
	return &converter{scratch: s, rewriter: rewrite.New(s, options), unlike: map[string]bool{}, roles: roles{}}
}

// convertDown converts a down part on a copy of the database, as if its migration were the last.
func (c *converter) convertDown(down *part) {
	c.onFork(func(fork *scratch) {
		other := *c
		other.scratch, other.rewriter, other.roles = fork, c.rewriter.On(fork), maps.Clone(c.roles)
		other.unlike = maps.Clone(c.unlike)
		other.convertPart(down)
	})
}

func (c *converter) convertPart(p *part) {
	c.part, c.variables, c.droppedKeys = p, migrate.Variables{}, map[catalog.OID][]droppedKey{}
	c.Value("RESET ALL")
	for _, block := range p.blocks() {
		for _, u := range block {
			if block.rollsBack() {
				u.steps = []*step{{Statement: u.Statement}}
			} else {
				c.convertUnit(u)
			}
		}
		block.dissolveIfRefused()
	}
}

func (c *converter) convertUnit(u *unit) {
	for _, w := range u.Changes {
		u.record(w, nil)
	}
	switch {
	case u.Absorbed:
	case u.WritesRows():
		c.writeRows(u)
	default:
		c.mend(u, u.Statement, 0)
	}
	c.noteUnlike(u)
}

// noteUnlike takes the names that a unit leaves undefined, or gives another type.
func (c *converter) noteUnlike(u *unit) {
	for _, w := range u.Changes {
		c.unlike[w.Column] = true
	}
	for _, change := range u.changes {
		switch {
		case change.Fidelity != rewrite.Manual:
		case change.Column != "":
			c.unlike[change.Column] = true
		default:
			for _, object := range u.Source.Objects {
				c.unlike[object.Name] = true
			}
		}
	}
	if enum := u.Node.GetCreateEnumStmt(); enum != nil {
		c.unlike[enum.TypeName[len(enum.TypeName)-1].GetString_().GetSval()] = true
	}
	delete(c.unlike, "")
	c.lacksExtension = c.lacksExtension || u.Node.GetCreateExtensionStmt() != nil
}

// maxDepth bounds how often a statement is rewritten: a few times for each column.
const maxDepth = 4 * rules.MaxColumns

// mend adds to a unit the steps that do a statement's work. It reports whether there are any such.
func (c *converter) mend(u *unit, stmt rewrite.Statement, depth int) bool {
	if isUnprintable := depth > 0 && stmt.Node.GetNode() == nil; isUnprintable {
		return c.take(u, rewrite.Rewrite{Fidelity: rewrite.Manual}, &pgconn.PgError{Message: "dsql-local cannot print a part of this statement"}, depth)
	}
	if w, isAdapted := c.rewriter.Adapt(stmt); isAdapted && depth < maxDepth {
		return c.take(u, w, nil, depth)
	}
	unguarded := c.tablesLosingKey(stmt)
	e := c.attempt(u, stmt)
	if e == nil {
		s := &step{Statement: stmt}
		u.steps = append(u.steps, s)
		c.followKeys(u, s, unguarded)
		c.rewriter.NameIndex(stmt)
		if following := c.rewriter.Follow(stmt); following != nil {
			c.take(u, rewrite.Rewrite{Statements: following}, nil, depth)
		}
		return true
	}
	w := rewrite.Rewrite{Fidelity: rewrite.Manual}
	if depth < maxDepth {
		w = c.rewriteFor(u, stmt, e)
	}
	if w.Fidelity == rewrite.Manual && w.Statements == nil && !c.mustLeaveOut(u, e) {
		u.steps = append(u.steps, &step{Statement: stmt, hasFailed: true}) // and the rehearsal reports it
		return true
	}
	return c.take(u, w, e, depth)
}

// attempt runs a statement, as it was typed if nothing has changed it.
func (c *converter) attempt(u *unit, stmt rewrite.Statement) *pgconn.PgError {
	text := ""
	if !u.isChanged() {
		text = u.Source.Text
	}
	switch e := refusal(stmt, text); {
	case e != nil:
		return e
	case u.Source.Begins() || u.Source.Ends():
		return nil // each statement runs alone, so that an error undoes no other
	case text != "":
		return c.send(u.Source)
	}
	return c.run(stmt)
}

func (c *converter) take(u *unit, w rewrite.Rewrite, cause *pgconn.PgError, depth int) bool {
	if w.Fidelity == rewrite.Manual && w.Statements == nil {
		w.Summary = "Until then the statement is left out."
	}
	u.record(w, cause)
	isDone := true
	for i, stmt := range w.Statements {
		if completesLast := stmt.NeedsBuild || stmt.Async && stmt.Node.GetAlterTableStmt() != nil; completesLast && !isDone {
			continue
		}
		isDone = c.mend(u, stmt, depth+1)
		// What follows a write may drop the column that it reads.
		if !isDone && !w.Parted && (i == 0 || stmt.Node.GetUpdateStmt() != nil) {
			return false
		}
	}
	return w.Fidelity != rewrite.Manual || w.Statements != nil
}

// rewriteFor returns what takes the place of a statement that has failed.
func (c *converter) rewriteFor(u *unit, stmt rewrite.Statement, e *pgconn.PgError) rewrite.Rewrite {
	if u.IsGuarded && slices.Contains([]string{pgerrcode.DuplicateObject, pgerrcode.DuplicateColumn}, e.Code) {
		return rewrite.Rewrite{}
	}
	if w, isAboutRole := c.roles.rewrite(stmt, e); isAboutRole {
		return w
	}
	if isOverQuota(e) && !stmt.Backfill && (stmt.Node.GetUpdateStmt() != nil || stmt.Node.GetDeleteStmt() != nil) {
		return c.asBackfill(stmt)
	}
	w := c.rewriter.Mend(stmt, e)
	if w.Fidelity != rewrite.Manual || w.Statements != nil || stmt.Node == nil || !c.mustLeaveOut(u, e) {
		return w
	}
	if guarded := (rewrite.Statement{Node: proto.CloneOf(stmt.Node)}); stmt.Node.GetDropStmt() != nil && rewrite.MakeRepeatable(guarded) {
		return rewrite.Rewrite{Statements: []rewrite.Statement{guarded}} // what it drops has been left out
	}
	if changesOwner(stmt.Node) || stmt.Node.GetCommentStmt() != nil {
		return rewrite.Rewrite{} // and likewise
	}
	if stmt.Node.GetCreateFunctionStmt() != nil && strings.Trim(c.Value("SHOW search_path"), `"`) == "" {
		return rewrite.UnderDefaultPath(stmt)
	}
	if standIn := c.rewriter.StandInTable(stmt, e); standIn.Statements != nil {
		return standIn
	}
	return w
}

// asBackfill makes batches of a write that is too large, if its condition lets it end.
func (c *converter) asBackfill(stmt rewrite.Statement) rewrite.Rewrite {
	stmt.Backfill = true
	if _, e := c.Try(stmt); e != nil {
		return rewrite.Rewrite{Fidelity: rewrite.Manual}
	}
	return rewrite.Rewrite{
		Statements: []rewrite.Statement{stmt}, Fidelity: rewrite.Changed,
		Summary: "The statement runs in batches, since it writes more than a transaction may.",
	}
}

func isOverQuota(e *pgconn.PgError) bool {
	return slices.Contains([]*rules.Rule{rules.RowLimit, rules.TransactionSize, rules.MessageSize}, rules.ByID(e.Routine))
}

// mustLeaveOut tells a failure that is DSQL's doing, or the conversion's, from one that
// PostgreSQL would have too. A statement with that kind stays, as does one that only
// dsql-local lacks and one whose rows are too many.
func (c *converter) mustLeaveOut(u *unit, e *pgconn.PgError) bool {
	switch {
	case e.Routine == pgerr.NotImplementedRoutine || isOverQuota(e) || e.Code == pgerrcode.SyntaxError:
		return false
	case rules.ByID(e.Routine) != nil || c.part.isDump || u.fidelity() == rewrite.Manual:
		return true
	case c.lacksExtension && e.Code == pgerrcode.UndefinedFunction:
		return true
	}
	isUnlike := func(t parse.Token) bool { return c.unlike[t.Name()] }
	return slices.Contains(followOnCodes, e.Code) && slices.ContainsFunc(parse.Tokens(u.Source.Text), isUnlike)
}

// followOnCodes are the errors of a statement that meets an object of another type, or none.
var followOnCodes = []string{
	pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject, pgerrcode.UndefinedFunction,
	pgerrcode.DatatypeMismatch, pgerrcode.CannotCoerce, pgerrcode.WrongObjectType, pgerrcode.InvalidForeignKey,
	pgerrcode.InvalidColumnReference, pgerrcode.InvalidFunctionDefinition, pgerrcode.DependentObjectsStillExist,
}
