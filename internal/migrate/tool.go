package migrate

import (
	"fmt"
	"strings"
)

// Tool is a program that applies migrations.
type Tool string

// The tools whose ways are known. DSQLLocal is our own runner.
const (
	Plain         Tool = "plain SQL"
	Goose         Tool = "goose"
	GolangMigrate Tool = "golang-migrate"
	Flyway        Tool = "Flyway"
	Prisma        Tool = "Prisma"
	Drizzle       Tool = "Drizzle"
	Liquibase     Tool = "Liquibase"
	Sqlx          Tool = "sqlx"
	Dbmate        Tool = "dbmate"
	SQLMigrate    Tool = "sql-migrate"
	Tern          Tool = "tern"
	NodePgMigrate Tool = "node-pg-migrate"
	Diesel        Tool = "Diesel"
	Postgrator    Tool = "Postgrator"
	DSQLLocal     Tool = "dsql-local"
)

var tools = []Tool{Plain, DSQLLocal, Goose, GolangMigrate, Drizzle, Prisma, Flyway, Liquibase, Sqlx, Dbmate, SQLMigrate, Tern, NodePgMigrate, Diesel, Postgrator}

// habit is how a tool sends a migration, unless that opts out.
type habit struct {
	// wraps puts a migration in a transaction, and wrapsAll all pending ones in the same.
	wraps, wrapsAll bool
	// oneQuery sends a migration whole, which makes it a transaction too.
	oneQuery bool
	// historyApart keeps the history row out of the migration's transaction.
	historyApart bool
	// optsOutByPart is set where an up part's opting out does not cover its down part.
	optsOutByPart bool
}

var habits = map[Tool]habit{
	Goose:         {wraps: true},
	GolangMigrate: {oneQuery: true, historyApart: true},
	Flyway:        {wraps: true, historyApart: true},
	Prisma:        {oneQuery: true, historyApart: true},
	Drizzle:       {wraps: true, wrapsAll: true},
	Liquibase:     {wraps: true, historyApart: true},
	Sqlx:          {wraps: true, oneQuery: true},
	Dbmate:        {wraps: true, oneQuery: true, optsOutByPart: true},
	SQLMigrate:    {wraps: true, optsOutByPart: true},
	Tern:          {wraps: true, optsOutByPart: true},
	NodePgMigrate: {wraps: true, wrapsAll: true},
	Diesel:        {wraps: true, oneQuery: true},
	Postgrator:    {oneQuery: true, historyApart: true},
}

// MakesTransactions reports whether the tool begins a transaction of its own around a migration.
func (t Tool) MakesTransactions() bool { return habits[t].wraps }

// SpansFiles reports whether that transaction holds all pending migrations.
func (t Tool) SpansFiles() bool { return habits[t].wrapsAll }

// SendsFilesWhole reports whether the tool sends a migration as one query.
func (t Tool) SendsFilesWhole() bool { return habits[t].oneQuery }

// readsPsql reports whether the tool knows psql's commands, and its form of COPY.
func (t Tool) readsPsql() bool { return t == Plain || t == DSQLLocal }

// flagValue is the tool's name as a user types it.
func (t Tool) flagValue() string { return strings.ToLower(strings.Fields(string(t))[0]) }

// ToolNames returns the names that [ToolNamed] takes.
func ToolNames() (names []string) {
	for _, t := range tools {
		names = append(names, t.flagValue())
	}
	return names
}

// ToolNamed returns the tool that --tool names, in any letter case, or "" for no name.
func ToolNamed(name string) (Tool, error) {
	if name == "" {
		return "", nil
	}
	for _, t := range tools {
		if strings.EqualFold(name, t.flagValue()) || name == string(t) {
			return t, nil
		}
	}
	return "", fmt.Errorf("--tool: no tool is called %q; give one of %s", name, strings.Join(ToolNames(), ", "))
}
