package rehearse

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// isDumpSetting recognises a refused SET that pg_dump has written, and not the user.
func (r *runner) isDumpSetting(f failure) bool {
	isRefused := ruleOf(f.err) == rules.Setting || f.err.Code == pgerrcode.UndefinedObject
	return f.is("SET") && isRefused && r.file.isDump()
}

// isDump also knows a dump that has lost its comments, by two settings that nobody else writes.
func (m *migration) isDump() bool { return m.Dump || m.startsBySetting("xmloption", "row_security") }

func (m *migration) defersBodyChecks() bool { return m.startsBySetting("check_function_bodies") }

func (m *migration) startsBySetting(names ...string) bool {
	const headLength = 16
	return slices.ContainsFunc(m.steps[:min(len(m.steps), headLength)], func(s *step) bool {
		return slices.Contains(names, s.tree().GetVariableSetStmt().GetName())
	})
}

// passOverDumpSetting makes no finding where psql would go on. A migration tool
// would stop, so then the file gets one for all its settings.
func (r *runner) passOverDumpSetting(f failure) {
	if r.tool == migrate.Plain || r.dumpSettingReported {
		r.logFailure(f.step, "passed over: DSQL refuses it, and a dump needs none of it")
		return
	}
	r.dumpSettingReported = true
	found := r.failed(f)
	if found != nil {
		found.Hint = "Remove the SET statements that pg_dump has written: DSQL refuses most of them, and " + string(r.tool) + " stops at the first."
	}
}

// createUnchecked takes a function that stands before what its body uses, as pg_dump
// writes it. That works on PostgreSQL, by a setting which DSQL refuses.
func (r *runner) createUnchecked(f failure) bool {
	created := r.force(f.step)
	if !created {
		return false
	}
	r.failures++
	r.logFailure(f.step, string(Refused))
	found := f.finding()
	found.Code, found.Hint = Refused, "DSQL refuses check_function_bodies, and always checks a body. Move the function below what it uses."
	r.add(f.place, found)
	return true
}
