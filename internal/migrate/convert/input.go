package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dsql-local/dsql-local/internal/migrate"
	"github.com/dsql-local/dsql-local/internal/migrate/rewrite"
	"github.com/dsql-local/dsql-local/internal/parse"
)

// input is all that a conversion reads.
type input struct {
	out   string
	roots []root
	// migrations are the up parts, in the order in which they run.
	migrations []*part
	documents  []*document
	byPath     map[string]*document
	skipped    []migrate.Skipped
	// found is the tool that the files were written for, and tool the one that will apply the output.
	found, tool migrate.Tool
}

// root is one of the user's paths, and where its output goes.
type root struct {
	from, to string
	// files holds all the files at or below it, converted or not.
	files []string
}

// document is a file of SQL.
type document struct {
	path, text string
	hasCRLF    bool
	// parts are in the order of the text, and after is what follows the last.
	parts []*part
	after string
	// needsSettings is set if Flyway must be told, in a file beside it, to make no transaction.
	needsSettings bool
}

// part is the up or the down part of a migration, or a whole script.
type part struct {
	migrate.File
	units []*unit
	down  *part
	// isDump is set for the output of pg_dump, as that has left it.
	isDump bool
}

// inlineTools can be told, in a file or beside it, to make no transaction of it.
var inlineTools = []migrate.Tool{migrate.Goose, migrate.Flyway, migrate.Liquibase}

func readInput(o Options) (*input, error) {
	in := &input{out: o.Out, byPath: map[string]*document{}}
	named, err := migrate.ToolNamed(o.Tool)
	if err != nil {
		return nil, err
	}
	for _, path := range o.Paths {
		source, err := migrate.ReadMigrations(path, named)
		if err != nil {
			return nil, err
		}
		if err := in.addRoot(path, len(o.Paths) == 1); err != nil {
			return nil, err
		}
		if err := in.addSource(path, source); err != nil {
			return nil, err
		}
	}
	in.tool = in.found
	if !slices.Contains(inlineTools, in.found) {
		in.tool = migrate.DSQLLocal
	}
	for _, d := range in.documents {
		d.cut()
	}
	return in, nil
}

func (in *input) addSource(path string, source *migrate.Source) error {
	if !slices.ContainsFunc(source.Files, func(f migrate.File) bool { return len(f.Statements) > 0 }) {
		return fmt.Errorf("%s holds no statements", path)
	}
	if in.found != "" && in.found != source.Tool {
		source.Tool = migrate.Plain
	}
	in.found, in.skipped = source.Tool, append(in.skipped, source.Skipped...)
	for _, file := range source.Files {
		up := in.addPart(file)
		in.migrations = append(in.migrations, up)
		switch {
		case file.Down == nil || file.Down.Text == "": // one that cannot be read is copied, and the rehearsal says why
		case file.Down.Path == file.Path && file.Down.Text != file.Text:
			up.down = newPart(*file.Down)
			(&document{text: file.Down.Text, parts: []*part{up.down}}).cut()
		default:
			up.down = in.addPart(*file.Down)
		}
	}
	return nil
}

func (in *input) addPart(file migrate.File) *part {
	d := in.byPath[file.Path]
	if d == nil {
		d = &document{path: file.Path, text: file.Text, hasCRLF: file.HasCRLF}
		in.byPath[file.Path], in.documents = d, append(in.documents, d)
	}
	p := newPart(file)
	if len(p.units) > 0 {
		d.parts = append(d.parts, p)
	}
	return p
}

func newPart(file migrate.File) *part {
	p := &part{File: file}
	for _, s := range file.Statements {
		p.units = append(p.units, &unit{Draft: rewrite.NewDraft(s)})
	}
	// A dump that has lost its comments is known by settings that nobody else writes.
	p.isDump = slices.ContainsFunc(p.units, func(u *unit) bool {
		name := u.Node.GetVariableSetStmt().GetName()
		return name == "xmloption" || name == "default_with_oids" || name == "check_function_bodies" && file.Dump
	})
	return p
}

func (p *part) hasPlainBlock() bool {
	return p != nil && (slices.ContainsFunc(p.units, (*unit).IsPlainBlock) || p.down.hasPlainBlock())
}

// trialCopy returns a part whose conversion tells this one what its blocks run.
func (p *part) trialCopy() *part {
	if p == nil {
		return nil
	}
	trial := newPart(p.File)
	trial.down = p.down.trialCopy()
	for i, u := range trial.units {
		u.original = p.units[i]
	}
	return trial
}

// addRoot puts the files of a lone folder straight into the output folder.
func (in *input) addRoot(path string, isAlone bool) error {
	whole, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	r := root{from: filepath.Clean(path), to: filepath.Join(in.out, filepath.Base(whole))}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if isAlone {
			r.to = filepath.Clean(in.out)
		}
		r.files, err = filesBelow(r.from)
	} else {
		r.files = []string{r.from}
	}
	in.roots = append(in.roots, r)
	return err
}

// cut gives each unit the text that lies before it, and its semicolon.
func (d *document) cut() {
	slices.SortFunc(d.parts, func(a, b *part) int { return a.Statements[0].Offset - b.Statements[0].Offset })
	var units []*unit
	for _, p := range d.parts {
		units = append(units, p.units...)
	}
	end := 0
	for i, u := range units {
		u.before = d.text[min(end, u.Source.Offset):u.Source.Offset]
		end = u.Source.End()
		next := len(d.text)
		if i+1 < len(units) {
			next = max(units[i+1].Source.Offset, end)
		}
		if tokens := parse.Tokens(d.text[end:next]); len(tokens) > 0 && tokens[0].Text == ";" {
			u.terminator = d.text[end : end+tokens[0].Offset+1]
			end += len(u.terminator)
		}
		u.typed = d.text[u.Source.Offset:end]
	}
	d.after = d.text[end:]
}

func (p *part) drafts() (drafts []*rewrite.Draft) {
	for _, u := range p.units {
		drafts = append(drafts, u.Draft)
	}
	return drafts
}

// lastingDrafts leaves out those of a transaction that is rolled back.
func (p *part) lastingDrafts() (drafts []*rewrite.Draft) {
	for _, b := range slices.DeleteFunc(p.blocks(), block.rollsBack) {
		for _, u := range b {
			drafts = append(drafts, u.Draft)
		}
	}
	return drafts
}

// prepare makes the changes that concern this part alone, and need no database.
func (p *part) prepare() {
	for _, u := range p.units {
		u.UnwrapGuard()
	}
	if !p.isDump {
		return
	}
	units := map[*rewrite.Draft]*unit{}
	for _, u := range p.units {
		units[u.Draft] = u
	}
	for i, d := range rewrite.ArrangeDump(p.drafts()) {
		p.units[i] = units[d]
	}
}
