package bodies

import "github.com/dsql-local/dsql-local/internal/parse"

// Mentions returns each of a body's tokens as a reference without a schema. The
// body may be in any language, and a name may be that of a mere column.
func Mentions(tokens []parse.Token) (mentions []parse.Reference) {
	for i, t := range tokens {
		name := t.Name()
		if t.Text[0] == '\'' { // as in nextval('s.ticket')
			name = parse.NameIn(t.Text[1 : len(t.Text)-1]).Name
		}
		mentions = append(mentions, parse.Reference{Name: parse.Name{Name: name}})
		if i+1 < len(tokens) && tokens[i+1].Text == "(" {
			mentions = append(mentions, parse.Reference{Name: parse.Name{Name: name}, IsRoutine: true})
		}
	}
	return mentions
}
