package parse

import (
	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
)

// Name is an object's name with its quotes undone. Schema is empty unless it
// was written.
type Name struct{ Schema, Name string }

// String returns the name as SQL.
func (n Name) String() string {
	if n.Schema == "" {
		return QuoteIdent(n.Name)
	}
	return QuoteIdent(n.Schema) + "." + QuoteIdent(n.Name)
}

// NameOf returns the name of a relation in a tree.
func NameOf(relation *pg.RangeVar) Name {
	return Name{Schema: relation.GetSchemaname(), Name: relation.GetRelname()}
}

// DottedName returns a name that a tree holds as a list of parts.
func DottedName(parts []*pg.Node) Name {
	return Name{Schema: LastName(parts[:max(len(parts)-1, 0)]), Name: LastName(parts)}
}

// NameIn returns the name that a string holds, as that of a regclass does, or else no name.
func NameIn(text string) (name Name) {
	parts, _ := QualifiedName(text)
	for _, part := range parts {
		name = Name{Schema: name.Name, Name: part}
	}
	return name
}

// nameInString is NameIn for a constant, under any casts.
func nameInString(constant *pg.Node) Name {
	return NameIn(Uncast(constant).GetAConst().GetSval().GetSval())
}

// SequenceOf returns the sequence that a call of nextval names by a constant. For any other call it returns no name.
func SequenceOf(call *pg.FuncCall) Name {
	if FunctionName(call) != "nextval" || len(call.Args) != 1 {
		return Name{}
	}
	return nameInString(call.Args[0])
}

// Reference is the use of an object in a statement. Routines have names of their
// own; tables, views, sequences and types share theirs.
type Reference struct {
	Name      Name
	IsRoutine bool
}

// References returns the relations, types and routines that a tree names.
func References(tree *pg.Node) (found []Reference) {
	Walk(tree, func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.RangeVar:
			found = append(found, Reference{Name: NameOf(n)})
		case *pg.TypeName:
			found = append(found, Reference{Name: DottedName(n.Names)})
		case *pg.FuncCall:
			found = append(found, Reference{Name: DottedName(n.Funcname), IsRoutine: true})
		case *pg.TypeCast:
			if LastName(n.TypeName.Names) == "regclass" {
				found = append(found, Reference{Name: nameInString(n.Arg)})
			}
		}
		return true
	})
	return found
}
