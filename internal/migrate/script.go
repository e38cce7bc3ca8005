package migrate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// annotation matches goose's marks, and those of sql-migrate and dbmate, whose
// down parts would otherwise be run as plain SQL. Like those tools, we take a
// line for a mark wherever it stands.
var annotation = regexp.MustCompile(`(?i)^\s*--\s*(\+goose\b|\+migrate\b|migrate:(?:up|down)\b)(.*)`)

// script is a file while it is being read.
type script struct {
	File
	text  string
	lines lineCounter
	goose bool
	// part is "" before the first Up or Down mark, and then "up" or "down".
	part  string
	hasUp bool
	// block is the line of an open StatementBegin, or 0.
	block int
}

func readScript(name string, data []byte, tool Tool) (*script, error) {
	text, err := cleanText(name, data)
	if err != nil {
		return nil, err
	}
	if tool == Drizzle {
		// Drizzle cuts at this text wherever it stands, with or without a semicolon.
		text = strings.ReplaceAll(text, "--> statement-breakpoint", ";-- statement-breakpoint")
	}
	s := &script{File: File{Path: name}, text: text, lines: lineCounter{text: text}}
	start, end := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		if !strings.HasPrefix(strings.TrimSpace(line), "--") {
			continue
		}
		if m := annotation.FindStringSubmatch(line); m != nil {
			if err := s.add(start, end-len(line)); err != nil {
				return nil, err
			}
			if err := s.mark(strings.ToLower(m[1]), strings.ToLower(m[2]), s.lines.at(end-len(line))); err != nil {
				return nil, err
			}
			start = end
		}
	}
	if err := s.add(start, len(text)); err != nil {
		return nil, err
	}
	if s.part != "" && !s.hasUp {
		return nil, s.fault(0, "the file has a Down annotation but no Up")
	}
	return s, s.checkClosed()
}

func (s *script) fault(line int, format string, args ...any) error {
	return &Error{s.Path, line, fmt.Errorf(format, args...)}
}

func (s *script) checkClosed() error {
	if s.block != 0 {
		return s.fault(s.block, "StatementBegin has no StatementEnd")
	}
	return nil
}

// mark acts on an annotation.
func (s *script) mark(tool, rest string, line int) error {
	s.goose = s.goose || tool == "+goose"
	if part, ok := strings.CutPrefix(tool, "migrate:"); ok {
		rest = part + " " + rest
	}
	switch command := strings.Join(strings.Fields(rest), " "); command {
	case "up notransaction", "up transaction:false":
		s.NoTransaction = true
		return s.startPart("up")
	case "up", "up transaction:true":
		return s.startPart("up")
	case "down", "down notransaction", "down transaction:false", "down transaction:true":
		return s.startPart("down")
	case "no transaction":
		s.NoTransaction = true
	case "statementbegin":
		err := s.checkClosed()
		s.block = line
		return err
	case "statementend":
		if s.block == 0 {
			return s.fault(line, "StatementEnd has no StatementBegin")
		}
		s.block = 0
	case "envsub on":
		if s.part != "down" {
			return s.fault(line, "dsql-local does not substitute environment variables (ENVSUB); run goose itself against the server")
		}
	case "envsub off":
	default:
		return s.fault(line, "unknown annotation %q", command)
	}
	return nil
}

func (s *script) startPart(part string) error {
	if s.part == "" && len(s.Statements) > 0 {
		return s.fault(s.Statements[0].Line, "this statement stands before the Up annotation")
	}
	s.part, s.hasUp = part, s.hasUp || part == "up"
	return s.checkClosed()
}

// add takes the statements of a stretch of text between annotations.
func (s *script) add(start, end int) error {
	if s.part == "down" {
		return nil
	}
	outlines, err := parse.Outlines(s.text[start:end])
	for i, o := range outlines {
		o.Offset += start
		stmt := Statement{Outline: o, File: s.Path, Line: s.lines.at(o.Offset), Joined: s.block != 0 && i > 0}
		if o.CopyIn {
			stmt.DataOffset += start
			stmt.DataLine = s.lines.at(stmt.DataOffset)
		}
		if !strings.HasPrefix(o.Kind, `\`) {
			s.Statements = append(s.Statements, stmt)
		} else if err := checkMetaCommand(o); err != nil {
			return &Error{s.Path, stmt.Line, err}
		}
	}
	if e, ok := errors.AsType[*pgerr.Error](err); ok {
		return s.fault(s.lines.at(start+e.Offset-1), "%s", e.Message)
	}
	return err
}

// checkMetaCommand accepts the psql commands that change nothing in a database.
func checkMetaCommand(o parse.Outline) error {
	switch o.Kind {
	case `\restrict`, `\unrestrict`, `\echo`, `\timing`, `\pset`, `\x`:
		return nil
	case `\set`:
		if words := strings.Fields(o.Text); len(words) > 1 && words[1] == "ON_ERROR_STOP" {
			return nil
		}
	case `\connect`, `\c`:
		return fmt.Errorf("%s changes the database, and DSQL has only one; use pg_dump without --create, and not pg_dumpall", o.Kind)
	case `\copy`:
		return errors.New(`\copy is a command of psql; write COPY ... FROM stdin with the rows below it`)
	}
	return fmt.Errorf("%s is a command of psql, not SQL; remove it, or run the file with psql", o.Kind)
}
