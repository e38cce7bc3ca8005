package patheval

import (
	"encoding/binary"
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/fn/formatfn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
	"github.com/dsql-local/dsql-local/sql/types/jsonpath"
)

// kindMoment marks a date or a time, which is an item only while a path runs.
// Its type's oid follows, then the length of its text, the text, and its binary format.
const kindMoment jsondoc.Kind = 0xff

// moment is an item that .datetime() has made. Its text is what it becomes in the result.
type moment struct {
	typ   *types.Type
	value types.Value
	text  string
}

func (m moment) node() jsondoc.Node {
	header := append(binary.BigEndian.AppendUint16([]byte{byte(kindMoment)}, uint16(m.typ.OID)), byte(len(m.text)))
	return jsondoc.Node(m.typ.AppendBinary(append(header, m.text...), m.value))
}

func momentOf(n jsondoc.Node) moment {
	const headerSize = 4
	m := moment{typ: types.ByOID(types.OID(binary.BigEndian.Uint16([]byte(n[1:3])))), text: string(n[headerSize:][:n[3]])}
	m.value, _ = m.typ.ParseBinary([]byte(n[headerSize+len(m.text):])) // node wrote it
	return m
}

// isoTemplates are tried in turn where the method has no template.
var isoTemplates = func() []string {
	templates := []string{"yyyy-mm-dd"}
	for _, date := range []string{"", "yyyy-mm-dd ", `yyyy-mm-dd"T"`} {
		for _, rest := range []string{".USTZH:TZM", ".USTZH", "TZH:TZM", "TZH", ".US", ""} {
			templates = append(templates, date+"HH24:MI:SS"+rest)
		}
	}
	return templates
}()

// datetime reads a string by a template, which may be nil.
func datetime(n jsondoc.Node, template *jsonpath.Expr) (jsondoc.Node, error) {
	const code = pgerrcode.InvalidArgumentForSQLJSONDatetimeFunction
	if n.Kind() != jsondoc.KindString {
		return "", mismatch(code, "jsonpath item method .datetime() can only be applied to a string")
	}
	if template != nil {
		return readMoment(n.Content(), template.Value.Content())
	}
	for _, template := range isoTemplates {
		item, err := readMoment(n.Content(), template)
		if _, mismatched := errors.AsType[Mismatch](err); !mismatched {
			return item, err
		}
	}
	return "", Mismatch{pgerr.New(code, `datetime format is not recognized: "%s"`, n.Content()).
		WithHint("Use a datetime template argument to specify the input data format.")}
}

func readMoment(input, text string) (jsondoc.Node, error) {
	template, err := formatfn.ParseStrictTemplate(text)
	if err != nil {
		return "", err
	}
	v, zone, err := template.Read(input)
	switch {
	case pgerr.Is(err, pgerrcode.FeatureNotSupported):
		return "", err
	case err != nil:
		return "", Mismatch{err}
	}
	m := moment{template.Type, v, string(template.Type.AppendISO8601(nil, v, &types.Format{Zone: zone}))}
	if m.typ == types.TimeTZ && v.TimeTZ().Offset%3600 == 0 {
		m.text += ":00"
	}
	return m.node(), nil
}

// compareMoments is unknown for a time of day and a moment that has a date.
func (s scope) compareMoments(op fn.Comparison, a, b moment) (truth, error) {
	isTime := func(m moment) bool { return m.typ == types.Time || m.typ == types.TimeTZ }
	if isTime(a) != isTime(b) {
		return unknown, nil
	}
	if a.typ == types.TimeTZ || a.typ == types.TimestampTZ {
		a, b, op = b, a, op.Mirror()
	}
	if a.typ != b.typ && (b.typ == types.TimeTZ || b.typ == types.TimestampTZ) && !s.UsesZone {
		return unknown, pgerr.New(pgerrcode.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", a.typ.Name, b.typ.Name).
			WithHint("Use *_tz() function for time zone support.")
	}
	if a.typ == types.Time && b.typ == types.TimeTZ {
		zoned, err := s.Call.Registry.Cast(a.typ, b.typ).Convert(s.Call.Env, a.value)
		return truthOf(err == nil && op.Holds(b.typ.Compare(zoned, b.value))), err
	}
	holds, err := s.Call.Registry.ExactOperator(op.String(), a.typ, b.typ).Eval(s.Call, []types.Value{a.value, b.value})
	return truthOf(holds.IsTrue()), err
}
