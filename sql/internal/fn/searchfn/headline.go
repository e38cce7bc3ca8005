package searchfn

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// maxHits bounds the tokens of a headline's document, and the occurrences that a rank weighs.
const maxHits = 2 << 20

var (
	errTooManyHits  = pgerr.New(pgerrcode.ProgramLimitExceeded, "text search cannot look at more than %d words at once", maxHits)
	errLongHeadline = pgerr.New(pgerrcode.ProgramLimitExceeded, "a headline is longer than %d bytes", types.MaxValueSize)
)

func registerHeadlines(r *fn.Registry) {
	for _, t := range fn.Args(text, types.JSON, types.JSONB) {
		addConfigured(r, fn.Func{Name: "ts_headline", Args: fn.Args(t, tsquery), Result: t, Eval: headline})
		addConfigured(r, fn.Func{Name: "ts_headline", Args: fn.Args(t, tsquery, text), Result: t, Eval: headline})
	}
}

// highlighter makes headlines for one query. Its methods raise their errors.
type highlighter struct {
	call  fn.Call
	query *textsearch.Query

	minWords, maxWords, shortWord, maxFragments int
	startMark, stopMark, delimiter              string
	highlightAll                                bool
}

func headline(c fn.Call, a []types.Value) (_ types.Value, err error) {
	defer pgerr.Catch(&err)
	h := &highlighter{
		call: c, query: a[1].TSQuery(),
		minWords: 15, maxWords: 35, shortWord: 3, startMark: "<b>", stopMark: "</b>", delimiter: " ... ",
	}
	if len(a) > 2 {
		h.setOptions(a[2].Str())
	}
	switch c.ResultType {
	case types.JSON:
		return types.NewString(string(appendHighlighted(nil, h, pgerr.Must(jsondoc.Open(a[0].Str()))))), nil
	case types.JSONB:
		return types.JSONB.ParseText(string(appendHighlighted(nil, h, a[0].JSONB())), nil)
	}
	return types.NewString(h.headline(a[0].Str())), nil
}

// appendHighlighted appends a JSON document with a headline in place of each string.
func appendHighlighted[N jsondoc.Document[N]](dst []byte, h *highlighter, n N) []byte {
	start := len(dst) + 1
	separate := func() {
		if len(dst) > types.MaxValueSize {
			pgerr.Raise(errLongHeadline)
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
	}
	switch n.Kind() {
	case jsondoc.KindObject:
		dst = append(dst, '{')
		for key, value := range n.Members() {
			separate()
			dst = appendHighlighted(append(jsondoc.AppendQuoted(dst, key), ':'), h, value)
		}
		return append(dst, '}')
	case jsondoc.KindArray:
		dst = append(dst, '[')
		for element := range n.Elements() {
			separate()
			dst = appendHighlighted(dst, h, element)
		}
		return append(dst, ']')
	case jsondoc.KindString:
		return jsondoc.AppendQuoted(dst, h.headline(n.Content()))
	}
	return append(dst, n.String()...)
}

// optionSyntax matches one name = value, each of which may be in quotes.
var optionSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^("(?:[^"]|"")*"|[^\s=",][^\s=]*)\s*=\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|[^\s"'][^\s,]*)`)
})

func unquote(s string) string {
	if quote := s[:1]; quote == `"` || quote == "'" && len(s) > 1 && strings.HasSuffix(s, "'") {
		return strings.ReplaceAll(s[1:len(s)-1], quote+quote, quote)
	}
	return s
}

func (h *highlighter) setOptions(list string) {
	const separators = ascii.Space + ","
	for rest := strings.TrimLeft(list, separators); rest != ""; {
		option := optionSyntax().FindStringSubmatch(rest)
		if option == nil {
			pgerr.Raise(pgerr.New(pgerrcode.SyntaxError, `invalid parameter list format: "%s"`, list))
		}
		h.setOption(unquote(option[1]), unquote(option[2]))
		rest = strings.TrimLeft(rest[len(option[0]):], separators)
	}
	switch {
	case h.highlightAll:
	case h.minWords >= h.maxWords:
		pgerr.Raise(pgerr.InvalidParameter("MinWords should be less than MaxWords"))
	case h.minWords <= 0:
		pgerr.Raise(pgerr.InvalidParameter("MinWords should be positive"))
	case h.shortWord < 0:
		pgerr.Raise(pgerr.InvalidParameter("ShortWord should be >= 0"))
	case h.maxFragments < 0:
		pgerr.Raise(pgerr.InvalidParameter("MaxFragments should be >= 0"))
	}
}

func (h *highlighter) setOption(name, value string) {
	numbers := map[string]*int{"minwords": &h.minWords, "maxwords": &h.maxWords, "shortword": &h.shortWord, "maxfragments": &h.maxFragments}
	marks := map[string]*string{"startsel": &h.startMark, "stopsel": &h.stopMark, "fragmentdelimiter": &h.delimiter}
	switch key := ascii.Lower(name); {
	case numbers[key] != nil:
		*numbers[key] = int(pgerr.Must(types.Int4.ParseText(value, nil)).Int())
	case marks[key] != nil:
		*marks[key] = value
	case key == "highlightall":
		h.highlightAll = slices.Contains([]string{"1", "on", "true", "t", "y", "yes"}, ascii.Lower(value))
	default:
		pgerr.Raise(pgerr.InvalidParameter(`unrecognized headline parameter: "%s"`, name))
	}
}

// headline returns the best excerpts of a document, with the query's words marked.
func (h *highlighter) headline(document string) string {
	p := h.read(document)
	switch {
	case h.maxFragments != 0:
		p.showFragments()
	case h.highlightAll:
		p.show(0, len(p.words)-1)
	default:
		p.showBestExcerpt()
	}
	var out strings.Builder
	started, skipped := false, false
	for _, w := range p.words {
		switch {
		case w.repeated:
			continue
		case !w.shown:
			skipped = started
			continue
		case skipped:
			out.WriteString(h.delimiter)
		}
		started, skipped = true, false
		out.WriteString(h.render(w))
		if out.Len() > types.MaxValueSize {
			pgerr.Raise(errLongHeadline)
		}
	}
	return out.String()
}

func (h *highlighter) render(w passageWord) string {
	switch {
	case w.typ == tag && !h.highlightAll:
		return " "
	case w.typ.hasParts():
		return ""
	case w.term != nil:
		return h.startMark + w.text + h.stopMark
	}
	return w.text
}
