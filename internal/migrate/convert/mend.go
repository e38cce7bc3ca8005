package convert

import (
	"maps"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// converter runs units on a scratch database, and mends each until that takes it.
type converter struct {
	*database
	rewriter *rewrite.Rewriter
	part     *part
	// unlike holds the bare names of what has been left out, or has got another type.
	// A later statement that names one may fail through no fault of its author's.
	unlike map[string]bool
	// widened holds those of them that are columns which have become bigint.
	widened map[string]bool
	// lacksExtension is set once an extension has been left out, and lacksUnnamedIndex once such an index has.
	lacksExtension, lacksUnnamedIndex bool
	roles                             roles
	// runsStatementsAlone is set if the output is for a tool that never makes a transaction of a file.
	runsStatementsAlone bool
	// newTables holds those that this part has created, by their names as written.
	newTables map[parse.Name]*newTable
	// droppedKeys holds, by table, the steps of this part that have dropped a unique index.
	droppedKeys map[catalog.OID][]droppedKey
}

func newConverter(s *database, tool migrate.Tool) *converter {
	options := rewrite.Options{NewDatabase: true, NoWaiting: tool != migrate.DSQLLocal}
	return &converter{
		database: s, rewriter: rewrite.New(s, options), unlike: map[string]bool{}, widened: map[string]bool{}, roles: roles{},
		runsStatementsAlone: tool == migrate.DSQLLocal,
	}
}

// convertDown converts a down part on a copy of the database, as if its migration were the last.
func (c *converter) convertDown(down *part) {
	c.onFork(func(fork *database) {
		other := *c
		other.database, other.rewriter, other.roles = fork, c.rewriter.On(fork), maps.Clone(c.roles)
		other.unlike = maps.Clone(c.unlike)
		other.convertPart(down)
	})
}

func (c *converter) convertPart(p *part) {
	c.part, c.conn.Variables = p, migrate.Variables{}
	c.newTables, c.droppedKeys = map[parse.Name]*newTable{}, map[catalog.OID][]droppedKey{}
	c.Value("RESET ALL")
	var drops []rewrite.Statement
	blocks := p.blocks()
	for i, block := range blocks {
		for _, u := range block {
			if block.rollsBack() {
				u.steps = []*step{{Statement: u.Statement}}
			} else {
				drops = append(drops, c.rewriter.DropAtCommit(u.Node)...)
				c.convertUnit(u)
			}
		}
		block.dissolveIfRefused()
		// Without BEGIN, the transaction was the one that the tool made of the file.
		if block[0].Source.Begins() || i == len(blocks)-1 {
			c.addSteps(block[len(block)-1], drops)
			drops = nil
		}
	}
	if c.runsStatementsAlone {
		p.joinDeferredWrites()
	}
}

// addSteps runs statements that need no mending, and adds them to a unit.
func (c *converter) addSteps(u *unit, statements []rewrite.Statement) {
	for _, stmt := range statements {
		if e := c.run(stmt); e == nil {
			u.steps = append(u.steps, &step{Statement: stmt})
			u.record(rewrite.Rewrite{}, nil)
		}
	}
}

func (c *converter) convertUnit(u *unit) {
	for _, w := range u.Changes {
		u.record(w, nil)
	}
	c.followWidened(u)
	c.warnOfCatalogTest(u)
	c.addSteps(u, c.rewriter.Yield(u.Draft))
	switch {
	case u.Absorbed || c.rewriter.IsDone(u.Draft):
	case u.original != nil && u.IsPlainBlock():
		u.original.Inner = c.rewriter.RunBlock(u.original.Draft, func(d *rewrite.Draft) { c.convertUnit(&unit{Draft: d}) })
	case u.hasRun:
		u.steps = []*step{{Statement: u.Statement}}
	case u.WritesRows() && (u.Node == nil || !u.isChanged()):
		c.writeRows(u)
	default:
		c.mend(u, u.Statement, 0)
	}
	for _, stmt := range u.Following {
		c.mend(u, stmt, 1)
	}
	c.noteUnlike(u)
	if create := u.Node.GetCreateStmt(); create != nil && !create.IfNotExists {
		c.newTables[parse.NameOf(create.Relation)] = &newTable{}
	}
}

// mend adds to a unit the steps that do a statement's work. It returns false if the statement is left out.
func (c *converter) mend(u *unit, stmt rewrite.Statement, depth int) bool {
	if isUnprintable := depth > 0 && stmt.Node.GetNode() == nil; isUnprintable {
		return c.take(u, rewrite.Rewrite{Fidelity: rewrite.Manual}, &pgconn.PgError{Message: "dsql-local cannot print a part of this statement"}, depth)
	}
	if w, isAdapted := c.rewriter.Adapt(stmt); isAdapted && depth < rewrite.MaxDepth {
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
	c.runTogether(u, e)
	w := rewrite.Rewrite{Fidelity: rewrite.Manual}
	if depth < rewrite.MaxDepth {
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
	switch e := stmt.Refusal(text); {
	case e != nil:
		return e
	case u.Source.Begins() || u.Source.Ends():
		return nil // each statement runs alone, so that an error undoes no other
	case text != "":
		return c.send(u.Source)
	}
	return c.run(stmt)
}

// take records a rewrite, and mends its statements in turn.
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
