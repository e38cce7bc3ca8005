package searchfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/internal/ascii"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types/textsearch"
)

// tokenType is a kind of token, under the number that ts_token_type gives it.
type tokenType int

const (
	asciiWord tokenType = iota + 1
	word
	numWord
	email
	url
	host
	scientific
	version
	numPart
	part
	asciiPart
	blank
	tag
	protocol
	numCompound
	asciiCompound
	compound
	urlPath
	file
	decimal
	signedInteger
	unsignedInteger
	entity
)

var tokenTypes = [...]struct{ alias, description string }{
	asciiWord:       {"asciiword", "Word, all ASCII"},
	word:            {"word", "Word, all letters"},
	numWord:         {"numword", "Word, letters and digits"},
	email:           {"email", "Email address"},
	url:             {"url", "URL"},
	host:            {"host", "Host"},
	scientific:      {"sfloat", "Scientific notation"},
	version:         {"version", "Version number"},
	numPart:         {"hword_numpart", "Hyphenated word part, letters and digits"},
	part:            {"hword_part", "Hyphenated word part, all letters"},
	asciiPart:       {"hword_asciipart", "Hyphenated word part, all ASCII"},
	blank:           {"blank", "Space symbols"},
	tag:             {"tag", "XML tag"},
	protocol:        {"protocol", "Protocol head"},
	numCompound:     {"numhword", "Hyphenated word, letters and digits"},
	asciiCompound:   {"asciihword", "Hyphenated word, all ASCII"},
	compound:        {"hword", "Hyphenated word, all letters"},
	urlPath:         {"url_path", "URL path"},
	file:            {"file", "File or path name"},
	decimal:         {"float", "Decimal notation"},
	signedInteger:   {"int", "Signed integer"},
	unsignedInteger: {"uint", "Unsigned integer"},
	entity:          {"entity", "XML entity"},
}

// isIndexed reports whether the configuration makes a lexeme of such a token.
func (t tokenType) isIndexed() bool { return t != blank && t != tag && t != protocol && t != entity }

// hasParts reports whether the token's text comes again, as the tokens after it.
func (t tokenType) hasParts() bool {
	return t == url || t == numCompound || t == asciiCompound || t == compound
}

type token struct {
	typ  tokenType
	text string
}

// lexeme is the dictionary simple, which only lowers the case.
func lexeme(text string) string { return ascii.Lower(text) }

// eachShortToken is eachToken, less those too long to be a lexeme.
func eachShortToken(c fn.Call, document string, visit func(token) error) error {
	return eachToken(c, document, func(t token) error {
		if len(t.text) <= textsearch.MaxLexemeSize {
			return visit(t)
		}
		notify(c, pgerr.Notice(pgerrcode.ProgramLimitExceeded, "word is too long to be indexed").
			WithDetail("Words longer than %d characters are ignored.", textsearch.MaxLexemeSize+1))
		return nil
	})
}

// eachLexeme visits a document's lexemes in order. Each takes one position.
func eachLexeme(c fn.Call, document string, visit func(string) error) error {
	return eachShortToken(c, document, func(t token) error {
		if !t.typ.isIndexed() {
			return nil
		}
		return visit(lexeme(t.text))
	})
}

// notify sends a notice, unless the call has no client, as in an index's build.
func notify(c fn.Call, notice *pgerr.Error) {
	if c.Session != nil {
		c.Session.Notice(notice)
	}
}
