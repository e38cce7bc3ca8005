package convert

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/protobuf/proto"

	"github.com/dsql-local/dsql-local/internal/migrate/bodies"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// rewriteFor returns what takes the place of a statement that has failed.
func (c *converter) rewriteFor(u *unit, stmt rewrite.Statement, e *pgconn.PgError) rewrite.Rewrite {
	if u.IsGuarded && slices.Contains([]string{pgerrcode.DuplicateObject, pgerrcode.DuplicateColumn}, e.Code) {
		return rewrite.Rewrite{}
	}
	if u.Inner != nil && stmt.Node == u.Node && c.mustLeaveOut(u, e) {
		return u.Unfolded()
	}
	if w, isAboutRole := c.roles.rewrite(stmt, e); isAboutRole {
		return w
	}
	if isOverQuota(e) && !stmt.Backfill && (stmt.Node.GetUpdateStmt() != nil || stmt.Node.GetDeleteStmt() != nil) {
		return c.asBackfill(stmt)
	}
	if cast := c.rewriter.CastBack(stmt, e, c.widened); cast.Statements != nil {
		return cast
	}
	if anew := c.rewriter.RecreateView(stmt, e, c.widened); anew.Statements != nil {
		return anew
	}
	w := c.rewriter.Mend(stmt, e)
	if w.Fidelity != rewrite.Manual || w.Statements != nil || stmt.Node == nil || !c.mustLeaveOut(u, e) {
		return w
	}
	// The object of the first two cases has been left out, and reported there.
	switch drop := stmt.Node.GetDropStmt(); {
	case drop != nil && !drop.MissingOk:
		guarded := rewrite.Statement{Node: proto.CloneOf(stmt.Node)}
		rewrite.MakeRepeatable(guarded)
		return rewrite.Rewrite{Statements: []rewrite.Statement{guarded}}
	case changesOwner(stmt.Node) || stmt.Node.GetCommentStmt() != nil:
		return rewrite.Rewrite{}
	case stmt.Node.GetCreateFunctionStmt() != nil && strings.Trim(c.Value("SHOW search_path"), `"`) == "":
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

// mustLeaveOut reports whether a statement that cannot be mended fails through DSQL's
// doing or the conversion's. Any other stays in the output, for the rehearsal to report:
// a mistake that PostgreSQL would find too, something that only dsql-local lacks, or too many rows.
func (c *converter) mustLeaveOut(u *unit, e *pgconn.PgError) bool {
	switch {
	case e.Routine == pgerr.NotImplementedRoutine || isOverQuota(e) || e.Code == pgerrcode.SyntaxError:
		return false
	case rules.ByID(e.Routine) != nil || c.part.isDump || u.fidelity() == rewrite.Manual:
		return true
	case c.lacksExtension && e.Code == pgerrcode.UndefinedFunction:
		return true
	case c.lacksUnnamedIndex && u.Source.Kind == "DROP INDEX" && e.Code == pgerrcode.UndefinedObject:
		return true
	}
	isUnlike := func(t parse.Token) bool { return c.unlike[t.Name()] }
	return slices.Contains(followOnCodes, e.Code) && slices.ContainsFunc(parse.Tokens(u.Source.Text), isUnlike)
}

// followOnCodes are the errors of a statement that meets an object of another type, or none.
var followOnCodes = []string{
	pgerrcode.UndefinedTable, pgerrcode.UndefinedColumn, pgerrcode.UndefinedObject, pgerrcode.UndefinedFunction,
	pgerrcode.DatatypeMismatch, pgerrcode.CannotCoerce, pgerrcode.WrongObjectType, pgerrcode.InvalidForeignKey,
	pgerrcode.InvalidColumnReference, pgerrcode.InvalidFunctionDefinition, pgerrcode.DependentObjectsStillExist, pgerrcode.DuplicateObject,
}

// definedInBlock returns the names that a DO block may define, by the words before them.
func definedInBlock(u *unit) (names []string) {
	leads := []string{"table", "column", "add", "constraint", "index", "type", "view", "function", "sequence", "exists", "to", "."}
	isLed := false
	for _, token := range parse.Tokens(bodies.OfBlock(u.Node)) {
		_, isKeyword := parse.Keywords()[strings.ToLower(token.Text)]
		if isLed && !isKeyword {
			names = append(names, token.Name())
		}
		isLed = token.Is(leads...)
	}
	return names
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
			for _, name := range definedInBlock(u) {
				c.unlike[name] = true
			}
		}
	}
	if enum := u.Node.GetCreateEnumStmt(); enum != nil {
		c.unlike[parse.LastName(enum.TypeName)] = true
	}
	delete(c.unlike, "")
	c.lacksExtension = c.lacksExtension || u.Node.GetCreateExtensionStmt() != nil
	c.lacksUnnamedIndex = c.lacksUnnamedIndex || u.Source.Kind == "CREATE INDEX" && len(u.Source.Objects) == 0 && len(u.steps) == 0
}
