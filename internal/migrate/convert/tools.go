package convert

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dsql-local/dsql-local/internal/migrate"
)

// This file holds what each migration tool must be told.

const (
	gooseOptOut     = "-- +goose NO TRANSACTION\n"
	gooseBlockStart = "-- +goose StatementBegin\n"
	gooseBlockEnd   = "\n-- +goose StatementEnd"
	flywayOptOut    = "executeInTransaction=false\n"
)

var (
	gooseBlockMark    = regexp.MustCompile(`(?im)^--[ \t]*\+goose[ \t]+Statement(Begin|End)[ \t]*(\n|\z)`)
	changesetMark     = regexp.MustCompile(`(?im)^[ \t]*--[ \t]*changeset[ \t].*$`)
	changesetWrapping = regexp.MustCompile(`(?i)[ \t]+(runInTransaction:[ \t]*true|splitStatements:[ \t]*false)`)
	rollbackMark      = regexp.MustCompile(`(?im)^[ \t]*--[ \t]*rollback[ \t].*(\n|\z)`)
	// partMark matches the start of a part for sql-migrate, and for dbmate.
	partMark       = regexp.MustCompile(`(?im)^(--[ \t]*(?:\+migrate[ \t]+|(migrate:))(?:up|down))(?:[ \t]+transaction:true)?[ \t]*$`)
	flywayWrapping = regexp.MustCompile(`(?im)^[ \t]*executeInTransaction[ \t]*=.*(\n|\z)`)
)

// needsNoTransaction reports whether DSQL would refuse the part in the transaction that its tool makes.
func (p *part) needsNoTransaction() bool {
	var historyRows int64
	if p.Tool == migrate.Goose || len(p.units) > 0 && partMark.MatchString(p.units[0].before) {
		historyRows = 1
	}
	return !p.NoTransaction && !fitsOneTransaction(p.units, historyRows)
}

// leaveTransactions adds the marks that keep a tool from making a transaction of
// several statements, and reports whether the file is then run otherwise.
func (d *document) leaveTransactions(tool migrate.Tool) (isUnwrapped bool) {
	for _, p := range d.parts {
		hasRollback := tool == migrate.Liquibase && p.down != nil
		if !p.needsNoTransaction() && !(hasRollback && p.down.needsNoTransaction()) {
			continue
		}
		keepLocalSettings(p.units)
		switch first := p.units[0]; {
		case tool == migrate.Goose && !isUnwrapped:
			d.parts[0].units[0].before = gooseOptOut + d.parts[0].units[0].before
		case tool == migrate.Liquibase:
			first.before = withoutWrapping(first.before, p)
		case partMark.MatchString(first.before):
			first.before = withPartOptOut(first.before)
		case tool == migrate.DSQLLocal:
			continue
		}
		isUnwrapped = true
	}
	d.needsSettings = isUnwrapped && tool == migrate.Flyway
	// goose sends the statements of one line or one block together, also without a transaction.
	return isUnwrapped || tool == migrate.Goose && slices.ContainsFunc(d.parts, func(p *part) bool {
		return !fitsOneTransaction(p.units, 0) && slices.ContainsFunc(p.units, func(u *unit) bool { return u.Source.Joined })
	})
}

// withPartOptOut changes the last mark in a text that starts a part for sql-migrate or dbmate.
func withPartOptOut(gap string) string {
	marks := partMark.FindAllStringSubmatchIndex(gap, -1)
	last, option := marks[len(marks)-1], " notransaction"
	if isDbmates := last[4] >= 0; isDbmates {
		option = " transaction:false"
	}
	return gap[:last[3]] + option + gap[last[1]:]
}

// withoutWrapping changes the last --changeset of a text, which is that of the part.
func withoutWrapping(gap string, p *part) string {
	marks := changesetMark.FindAllStringIndex(gap, -1)
	if marks == nil {
		return gap
	}
	start, end := marks[len(marks)-1][0], marks[len(marks)-1][1]
	hasBody := slices.ContainsFunc(p.units, func(u *unit) bool { return len(u.steps) > 0 && strings.Contains(u.Source.Text, ";") })
	line := changesetWrapping.ReplaceAllStringFunc(gap[start:end], func(option string) string {
		if hasBody && strings.Contains(strings.ToLower(option), "split") {
			return option // Liquibase would cut the body
		}
		return ""
	})
	return gap[:start] + strings.TrimRight(line, " \t") + " runInTransaction:false" + gap[end:]
}

// removeGooseBlocks takes out each StatementBegin and StatementEnd. asOneQuery puts them back where they are needed.
func (d *document) removeGooseBlocks() {
	for _, p := range d.parts {
		for _, u := range p.units {
			u.before = gooseBlockMark.ReplaceAllString(u.before, "")
		}
	}
	d.after = gooseBlockMark.ReplaceAllString(d.after, "")
}

// asOneQuery keeps goose from cutting a statement at a semicolon inside it. whole is the text with its terminator.
func asOneQuery(whole, text string, tool migrate.Tool) string {
	switch {
	case tool != migrate.Goose:
		return whole
	case strings.Contains(text, ";"):
		return gooseBlockStart + whole + gooseBlockEnd
	case whole == text:
		return whole + ";"
	}
	return whole
}

// isRollback reports whether a down part is made of Liquibase's --rollback comments.
func (p *part) isRollback(up *part) bool { return p.Path == up.Path && p.Text != up.Text }

// replaceRollback writes anew the --rollback lines of one of the document's changesets.
func (d *document) replaceRollback(i int) {
	p, gap := d.parts[i], &d.after
	if i+1 < len(d.parts) {
		gap = &d.parts[i+1].units[0].before
	}
	for _, u := range p.units[1:] {
		u.before = rollbackMark.ReplaceAllString(u.before, "")
	}
	var sql, lines strings.Builder
	p.down.render(&sql, migrate.Liquibase)
	for line := range strings.Lines(sql.String()) {
		lines.WriteString("--rollback " + strings.TrimSuffix(line, "\n") + "\n")
	}
	end := len(*gap)
	if next := changesetMark.FindStringIndex(*gap); next != nil {
		end = next[0]
	}
	own := (*gap)[:end]
	if first := rollbackMark.FindStringIndex(own); first != nil {
		own = own[:first[0]] + lines.String() + rollbackMark.ReplaceAllString(own[first[0]:], "")
	} else {
		own += "\n" + lines.String()
	}
	*gap = own + (*gap)[end:]
}

// withFlywayOptOut returns a script's settings, which may be empty, with its transaction turned off.
func withFlywayOptOut(settings string) string {
	settings = flywayWrapping.ReplaceAllString(settings, "")
	if settings != "" && !strings.HasSuffix(settings, "\n") {
		settings += "\n"
	}
	return settings + flywayOptOut
}
