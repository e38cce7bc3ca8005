package rewrite

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
)

// blockStep is a statement of a DO block: plain SQL, or an IF with its arms.
type blockStep struct {
	text string
	arms []arm
}

type arm struct {
	condition string
	steps     []blockStep
}

// BlockBody returns the text of a DO block in PL/pgSQL, or "".
func BlockBody(node *pg.Node) (body string) {
	for _, arg := range node.GetDoStmt().GetArgs() {
		value := arg.GetDefElem().Arg.GetString_().GetSval()
		if arg.GetDefElem().Defname == "as" {
			body = value
		} else if value != "plpgsql" {
			return ""
		}
	}
	return body
}

func blockOf(body string) Statement { return statementf("DO %s", parse.QuoteLiteral(body)) }

// unfoldBlock takes apart a refused DO block that holds only SQL and IF. An IF first becomes
// a block of its own, so that its condition is asked once the steps before it have run.
func (r *Rewriter) unfoldBlock(node *pg.Node) Rewrite {
	body := BlockBody(node)
	reader := &blockReader{body: body, tokens: parse.Tokens(body)}
	steps, isPlain := reader.block()
	if !isPlain || !r.options.NewDatabase {
		return manual("")
	}
	rewrite := Rewrite{Parted: true}
	if len(steps) == 1 && steps[0].arms != nil {
		steps, isPlain = r.takenArm(steps[0].arms)
		rewrite.then(changed("The block becomes the statements that its IF chooses in a new database.", "Its condition is not asked again."))
	}
	var drafts []*Draft
	for _, step := range steps {
		stmt := statementf("%s", step.text)
		if step.arms != nil {
			stmt = blockOf("BEGIN " + step.text + "; END")
		}
		drafts, isPlain = append(drafts, &Draft{Statement: stmt}), isPlain && stmt.Node.Node != nil
	}
	if !isPlain {
		return manual("")
	}
	Foresee([][]*Draft{drafts}, nil)
	for _, d := range drafts {
		for _, change := range d.Changes {
			rewrite.then(change)
		}
		if !d.Absorbed {
			rewrite.then(exact(d.Statement))
		}
	}
	return rewrite
}

// takenArm returns the steps of the first arm whose condition holds. It fails if one cannot be asked.
func (r *Rewriter) takenArm(arms []arm) (steps []blockStep, ok bool) {
	for _, a := range arms {
		if answer := r.db.Value("SELECT (" + a.condition + "\n) IS TRUE"); answer != "f" {
			return a.steps, answer == "t"
		}
	}
	return nil, true
}

// blockReader reads the few forms of PL/pgSQL that can be unfolded.
type blockReader struct {
	body   string
	tokens []parse.Token
	depth  int
}

// maxNesting bounds the IFs within each other.
const maxNesting = 20

func (b *blockReader) isAt(words ...string) bool {
	return len(b.tokens) > 0 && slices.ContainsFunc(words, func(word string) bool { return b.tokens[0].Is(word) })
}

func (b *blockReader) isAtNotice() bool {
	return b.isAt("raise") && len(b.tokens) > 1 && slices.Contains([]string{"debug", "log", "info", "notice", "warning"}, b.tokens[1].Name())
}

func (b *blockReader) skip(words ...string) bool {
	isAt := b.isAt(words...)
	if isAt {
		b.tokens = b.tokens[1:]
	}
	return isAt
}

// until returns the text up to a word outside parentheses, and passes that word. It returns "" if there is none.
func (b *blockReader) until(word string) string {
	i := parse.IndexOfWord(b.tokens, word)
	if i == len(b.tokens) {
		b.tokens = nil
		return ""
	}
	text := b.body[b.tokens[0].Offset:b.tokens[i].Offset]
	b.tokens = b.tokens[i+1:]
	return text
}

func (b *blockReader) block() (steps []blockStep, ok bool) {
	if !b.skip("begin") {
		return nil, false
	}
	steps, ok = b.steps()
	hasEnd := b.skip("end")
	b.skip(";")
	return steps, ok && hasEnd && len(b.tokens) == 0
}

func (b *blockReader) steps() (steps []blockStep, ok bool) {
	for !b.isAt("end", "else", "elsif", "elseif") {
		switch {
		case b.isAt("create", "alter", "drop", "comment", "grant", "revoke", "insert", "update", "delete"):
			steps = append(steps, blockStep{text: b.until(";")})
		case b.isAt("null") || b.isAtNotice():
			b.until(";")
		case b.isAt("if") && b.depth < maxNesting:
			step, isWhole := b.conditional()
			if !isWhole {
				return nil, false
			}
			steps = append(steps, step)
		default:
			return nil, false
		}
	}
	return steps, true
}

func (b *blockReader) conditional() (step blockStep, ok bool) {
	b.depth++
	defer func() { b.depth-- }()
	start := b.tokens[0].Offset
	for !b.isAt("end") {
		a := arm{condition: "true"}
		if !b.skip("else") {
			b.skip("if", "elsif", "elseif")
			a.condition = b.until("then")
		}
		a.steps, ok = b.steps()
		if !ok {
			return step, false
		}
		step.arms = append(step.arms, a)
	}
	if len(b.tokens) < 3 || !b.tokens[1].Is("if") || b.tokens[2].Text != ";" {
		return step, false
	}
	step.text, b.tokens = b.body[start:b.tokens[2].Offset], b.tokens[3:]
	return step, true
}
