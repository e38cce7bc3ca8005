package statement

// Simple queries that differ only in their literals have the same normalized form.
// The first of them is parsed as it is, which shows the literals that parameters
// can replace. Later ones run as that statement with parameters, which is parsed
// and planned once. A query that meets any trouble on the way takes the usual path
// instead, so that its error and the error's position are its own.

import (
	"slices"
	"strconv"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/bind"
	"github.com/dsql-local/dsql-local/sql/internal/plan"
	"github.com/dsql-local/dsql-local/sql/types"
)

// normalizedQuery holds the buffers in which a session takes a query apart.
type normalizedQuery struct {
	literals []parse.Literal
	key      []byte
}

// scan finds a query's literals, and returns the query without them.
func (s *normalizedQuery) scan(text string) string {
	s.literals, s.key = parse.AppendLiterals(s.literals[:0], text), s.key[:0]
	if len(s.literals) == 0 {
		return ""
	}
	done := 0
	for _, l := range s.literals {
		// Whether it has a sign or a quote can change the parse.
		s.key = append(append(s.key, text[done:l.Offset]...), 0, min(l.Token[0], '0'))
		done = l.Offset + len(l.Token)
	}
	s.key = append(s.key, text[done:]...)
	return string(s.key)
}

// generalize returns the query with parameters, and their values. The parameter
// that replaces a string literal is untyped, as the literal was.
func (s *normalizedQuery) generalize(text string, replaceable []bool) (general string, params []*types.Type, args []types.Value, err error) {
	params, args = make([]*types.Type, 0, len(s.literals)), make([]types.Value, 0, len(s.literals))
	done := 0
	s.key = s.key[:0]
	for i, l := range s.literals {
		if !replaceable[i] {
			continue
		}
		literal, quoted := l.Text()
		t, v := types.Unknown, types.NewString(literal)
		if !quoted {
			t, v, err = bind.Number(literal)
			if err != nil {
				return "", nil, nil, err
			}
		}
		params, args = append(params, t), append(args, v)
		s.key = append(strconv.AppendInt(append(append(s.key, text[done:l.Offset]...), " $"...), int64(len(args)), 10), ' ')
		done = l.Offset + len(l.Token)
	}
	s.key = append(s.key, text[done:]...)
	return string(s.key), params, args, nil
}

// Normalize implements Compiler.
func (k *Cache) Normalize(c *Context, text string) (*Program, []types.Value) {
	if len(text) > maxCachedLength {
		return nil, nil
	}
	key := c.normalized.scan(text)
	if key == "" || types.CheckEncoding(text) != nil {
		return nil, nil
	}
	replaceable, known := k.replaceable.Get(key)
	if !known {
		k.learnReplaceable(c.Session, key, text)
	}
	if replaceable == nil {
		return nil, nil
	}
	general, params, args, err := c.normalized.generalize(text, replaceable)
	if err != nil {
		return nil, nil
	}
	// Numbers of other sizes have other types, and so another program.
	settings := append(c.normalized.key[:0], c.state.PlanKey...)
	for _, t := range params {
		settings = append(settings, t.Name...)
	}
	stmts, err := k.parse(cacheKey{general, string(settings)})
	if err != nil {
		return nil, nil
	}
	p, err := k.Compile(c, stmts[0], Parameters{Declared: params, Fixed: true})
	if err != nil || !c.readLiterals(p, params, args) {
		return nil, nil
	}
	return p, args
}

func (k *Cache) learnReplaceable(s *Session, key, text string) {
	stmts, err := k.Parse(s, text)
	if err != nil {
		return
	}
	replaceable := parse.Replaceable(stmts[0].Node, s.normalized.literals)
	if len(stmts) > 1 || !slices.Contains(replaceable, true) {
		replaceable = nil
	}
	k.replaceable.Add(key, replaceable)
}

// readLiterals does to the arguments what the planner does to literals, and
// reports whether all went well.
func (c *Context) readLiterals(p *Program, declared []*types.Type, args []types.Value) bool {
	var err error
	for i, t := range p.Params {
		switch {
		case declared[i] != types.Unknown:
		case !bind.ReadsLikeParameter(t):
			return false
		default:
			args[i], err = t.ParseText(args[i].Str(), c.Env.Format)
			if err != nil {
				return false
			}
		}
	}
	for _, cast := range p.conversions {
		if _, err := c.convert(cast, args); err != nil {
			return false
		}
	}
	return true
}

// convert evaluates a parameter, or casts of one.
func (c *Context) convert(e plan.Expr, args []types.Value) (types.Value, error) {
	cast, ok := e.(*plan.Cast)
	if !ok {
		return args[e.(*plan.Param).Index], nil
	}
	v, err := c.convert(cast.Arg, args)
	if err != nil || cast.Convert == nil || v.IsNull() {
		return v, err
	}
	return cast.Convert(&c.Env, v)
}
