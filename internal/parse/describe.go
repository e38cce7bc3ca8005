package parse

import (
	"slices"
	"strings"
)

// words are a statement's tokens outside parentheses, of which each pair leaves
// its "(". A quoted token keeps its quotes, and so equals no keyword.
type words []string

func isOneOf(token string, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return strings.EqualFold(token, k) })
}

// are reports whether the first words are these.
func (w words) are(keywords ...string) bool {
	return len(w) >= len(keywords) && slices.EqualFunc(w[:len(keywords)], keywords, strings.EqualFold)
}

func (w words) endsWith(keywords ...string) bool {
	return w[max(len(w)-len(keywords), 0):].are(keywords...)
}

// skip drops the first words if they are these.
func (w *words) skip(keywords ...string) bool {
	found := w.are(keywords...)
	if found {
		*w = (*w)[len(keywords):]
	}
	return found
}

// word takes the next word, in capitals, or returns "" before anything else.
func (w *words) word() string {
	if len(*w) == 0 || !isLetter((*w)[0][0]) {
		return ""
	}
	first := (*w)[0]
	*w = (*w)[1:]
	return strings.ToUpper(first)
}

// name takes a name, which is zero if none stands there.
func (w *words) name() Name {
	var n Name
	for len(*w) > 0 && (isLetter((*w)[0][0]) || (*w)[0][0] == '"') {
		part, _, _ := cutName((*w)[0], '.')
		n, *w = Name{Schema: n.Name, Name: TruncateName(part)}, (*w)[1:]
		if !w.skip(".") {
			break
		}
	}
	return n
}

// describe fills in what a statement's words say of it.
func (o *Outline) describe(w words) {
	if w.are("with") {
		w = w.afterWith()
	}
	o.Kind = w.word()
	switch o.Kind {
	case "CREATE", "ALTER", "DROP":
		o.describeDefinition(w)
	case "INSERT", "MERGE", "UPDATE", "DELETE", "ANALYZE":
		_ = w.skip("into") || w.skip("from") || w.skip("(") || o.Kind == "ANALYZE" && w.skip("verbose")
		o.addObject(&w)
	case "TRUNCATE":
		w.skip("table")
		o.addObjects(w)
	case "COPY":
		w.skip("binary")
		o.addObject(&w)
		w.skip("(")
		o.CopyIn = w.are("from", "stdin") || w.are("from", "stdout") // the grammar takes either word
	case "":
		if w.are("(") {
			o.Kind = "SELECT"
		}
	}
}

// afterWith returns the statement that a WITH clause leads up to.
func (w words) afterWith() words {
	for i := 1; i+1 < len(w); i++ {
		if !isOneOf(w[i-1], "with", "recursive", ",") && !w[i+1:].are("as") &&
			isOneOf(w[i], "select", "insert", "update", "delete", "merge", "values", "table") {
			return w[i:]
		}
	}
	return words{"select"}
}

func (o *Outline) describeDefinition(w words) {
	w.skip("or", "replace")
	w.skip("unique")
	for len(w) > 0 && isOneOf(w[0], "global", "local", "temp", "temporary", "unlogged", "recursive", "constraint") {
		w = w[1:]
	}
	object := w.word()
	if isOneOf(object, "materialized", "foreign", "event", "default") {
		object += " " + w.word()
	}
	o.Kind = strings.TrimSpace(o.Kind + " " + object)
	switch o.Kind {
	case "CREATE INDEX":
		o.describeIndex(w)
		return
	case "ALTER DEFAULT PRIVILEGES", "ALTER SYSTEM":
		return
	}
	if o.Async {
		w.skip(async)
	}
	w.skip("concurrently")
	_ = w.skip("if", "exists") || w.skip("if", "not", "exists")
	if strings.HasPrefix(o.Kind, "DROP") {
		o.addObjects(w)
		return
	}
	w.skip("authorization")
	if !w.are("on") {
		o.addObject(&w)
	}
}

func (o *Outline) describeIndex(w words) {
	w.skip("concurrently")
	w.skip(async)
	w.skip("if", "not", "exists")
	if !w.are("on") {
		o.addObject(&w)
	}
	if w.skip("on") {
		w.skip("only")
		o.Table = w.name()
	}
}

func (o *Outline) addObject(w *words) {
	w.skip("only")
	if n := w.name(); n.Name != "" {
		o.Objects = append(o.Objects, n)
	}
}

// addObjects takes a list of names, each of which may have an argument list.
func (o *Outline) addObjects(w words) {
	for more := true; more; more = w.skip(",") {
		o.addObject(&w)
		w.skip("(")
	}
}
