package backfill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// OptionsFor returns the run that does the work of an UPDATE or DELETE.
func OptionsFor(statement string) (Options, error) {
	tree, err := parse.Tree(statement)
	if err != nil {
		return Options{}, errors.New(pgerr.From(err).Message)
	}
	update, deletion := tree.GetUpdateStmt(), tree.GetDeleteStmt()
	switch {
	case update == nil && deletion == nil:
		return Options{}, errors.New("a backfill is an UPDATE or a DELETE")
	case update.GetWithClause() != nil || deletion.GetWithClause() != nil || update.GetFromClause() != nil || deletion.GetUsingClause() != nil:
		return Options{}, errors.New("a backfill takes no WITH, FROM or USING; read other tables in a subquery")
	case update.GetReturningList() != nil || deletion.GetReturningList() != nil:
		return Options{}, errors.New("a backfill takes no RETURNING")
	case update != nil && update.WhereClause == nil:
		return Options{}, errors.New("a backfill's UPDATE needs a WHERE that is false for a row that is done, such as w IS NULL")
	}
	table := cmp.Or(update.GetRelation(), deletion.GetRelation())
	o := Options{
		Table:  parse.NameOf(table).String(),
		Delete: deletion != nil, Where: "true", Batch: DefaultBatch,
	}
	if table.Alias != nil {
		o.Alias = parse.QuoteIdent(table.Alias.Aliasname)
	}
	tokens, beforeWhere := parse.Tokens(statement), statement
	if where := parse.IndexOfWordNotAfter(tokens, "where", "."); where < len(tokens) {
		beforeWhere, o.Where = statement[:tokens[where].Offset], strings.TrimSpace(statement[tokens[where].End():])
	}
	if update != nil {
		o.Set = strings.TrimSpace(beforeWhere[afterSet(statement, int(update.TargetList[0].GetResTarget().Location)):])
	}
	return o, o.checkFragments()
}

// afterSet returns where the SET before an UPDATE's first column ends.
func afterSet(statement string, firstColumn int) (end int) {
	for _, t := range parse.Tokens(statement[:firstColumn]) {
		if t.Is("set") {
			end = t.End()
		}
	}
	return end
}

// Command returns the shell command that makes the same change.
func (o Options) Command() string {
	command := `dsql-local backfill --dsn "$DATABASE_URL"`
	for _, flag := range [][2]string{
		{"table", o.Table}, {"alias", o.Alias}, {"set", o.Set}, {"marker", o.Marker},
		{"copy-to", o.CopyTo}, {"columns", o.Columns}, {"select", o.Select}, {"where", o.Where},
	} {
		if flag[1] != "" {
			command += " --" + flag[0] + " " + quoteForShell(escapeStrings(flag[1]))
		}
	}
	if o.Delete {
		command += " --delete"
	}
	if o.Cascade {
		command += " --cascade"
	}
	return command
}

// escapeStrings writes the line ends, tabs and other unprintable characters of SQL's
// strings as escapes. A report or a terminal would otherwise change them.
func escapeStrings(text string) string {
	var escaped strings.Builder
	copied := 0
	for _, t := range parse.Tokens(text) {
		if !strings.ContainsFunc(t.Text, isUnprintable) {
			continue
		}
		constant, _ := parse.Expr(t.Text)
		if value := constant.GetAConst().GetSval(); value != nil {
			escaped.WriteString(text[copied:t.Offset] + escapeString(value.Sval))
			copied = t.End()
		}
	}
	return escaped.String() + text[copied:]
}

func isUnprintable(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) && r != ' ' }

func escapeString(value string) string {
	var escaped strings.Builder
	for _, r := range value {
		if isUnprintable(r) || r == '\'' || r == '\\' {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "E'" + escaped.String() + "'"
}

func quoteForShell(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_.") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
