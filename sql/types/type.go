package types

// OID identifies a type, or an object of the catalog.
type OID uint32

// builtinOIDLimit lies above the oids that are the same in every PostgreSQL database.
const builtinOIDLimit = 10000

// Typmod is a type modifier in PostgreSQL's encoding, as in atttypmod.
type Typmod int32

// NoTypmod is the modifier of a type that was given none.
const NoTypmod Typmod = -1

// Category is pg_type.typcategory, which steers implicit casts.
type Category byte

// The categories of our types.
const (
	CategoryArray     Category = 'A'
	CategoryBool      Category = 'B'
	CategoryComposite Category = 'C'
	CategoryDateTime  Category = 'D'
	CategoryNetwork   Category = 'I'
	CategoryNumeric   Category = 'N'
	CategoryPseudo    Category = 'P'
	CategoryRange     Category = 'R'
	CategoryString    Category = 'S'
	CategoryTimespan  Category = 'T'
	CategoryUser      Category = 'U'
	CategoryBitString Category = 'V'
	CategoryUnknown   Category = 'X'
	CategoryInternal  Category = 'Z'
)

// Type is a SQL type. Built-in types are singletons that compare with ==; row
// types and their arrays are made as needed, and compare by OID. A domain is
// no Type: its values have its base type.
type Type struct {
	OID OID
	// Name is pg_type.typname, such as int4; SQLName is what messages and
	// format_type show, such as integer.
	Name, SQLName string
	Category      Category
	Preferred     bool
	// Len is pg_type.typlen: the size in PostgreSQL, or -1 if that varies.
	Len int16
	// Elem is an array's element type.
	Elem *Type
	// Fields describes a composite type. It is nil for Record itself.
	Fields []Field
	// A range type has the Subtype of its bounds, and a Multirange type, whose
	// Range leads back to it.
	Subtype, Multirange, Range *Type

	array       *Type
	codec       codec
	polymorphic bool
}

// Field is a named column of a composite type or of a result.
type Field struct {
	Name   string
	Type   *Type
	Typmod Typmod
	// Domain is the domain that the field, or each of its elements, is declared
	// with, or 0. Type is then the base type.
	Domain OID
}

// NewField returns a field that has neither a modifier nor a domain.
func NewField(name string, t *Type) Field { return Field{Name: name, Type: t, Typmod: NoTypmod} }

// codec converts a type's values, never NULL, to and from their wire formats.
// The parse methods must not keep the bytes that they are given.
type codec interface {
	parseText(s string, f *Format) (Value, error)
	appendText(dst []byte, v Value, f *Format) []byte
	parseBinary(b []byte) (Value, error)
	appendBinary(dst []byte, v Value) []byte
}

// ordered is the codec of a type that can be compared.
type ordered interface {
	compare(a, b Value) int
	// appendKey appends bytes that are equal exactly when the values are, and
	// of which none is a prefix of another. For a type that DSQL allows in a
	// key, they also sort as the values do.
	appendKey(dst []byte, v Value) []byte
}

// modifiable is the codec of a type that takes modifiers.
type modifiable interface {
	typmod(args []int32) (Typmod, error)
	// formatName returns the type's whole name, such as time(3) with time zone.
	formatName(m Typmod) string
	applyTypmod(v Value, m Typmod, explicit bool) (Value, error)
}

// ParseText reads a value from PostgreSQL's text format.
func (t *Type) ParseText(s string, f *Format) (Value, error) { return t.codec.parseText(s, f) }

// ParseUnder is ParseText for a value that has a modifier. That of an interval, unlike
// any other type's, changes what the text means: INTERVAL '1' DAY is not one second.
func (t *Type) ParseUnder(s string, m Typmod, f *Format) (Value, error) {
	switch {
	case t == Interval:
		return parseInterval(s, m, f)
	case t.Elem == Interval:
		return arrayCodec{t.Elem}.parseUnder(s, m, f)
	}
	return t.ParseText(s, f)
}

// AppendText appends v, which is not NULL, in PostgreSQL's text format.
func (t *Type) AppendText(dst []byte, v Value, f *Format) []byte {
	return t.codec.appendText(dst, v, f)
}

// Text returns v, which is not NULL, in PostgreSQL's text format.
func (t *Type) Text(v Value, f *Format) string { return string(t.AppendText(nil, v, f)) }

// ParseBinary reads a value from PostgreSQL's binary format, and does not keep b.
func (t *Type) ParseBinary(b []byte) (Value, error) { return t.codec.parseBinary(b) }

// AppendBinary appends v, which is not NULL, in PostgreSQL's binary format.
func (t *Type) AppendBinary(dst []byte, v Value) []byte { return t.codec.appendBinary(dst, v) }

// Comparable reports whether values of t can be sorted, grouped and compared.
func (t *Type) Comparable() bool {
	if t.Elem != nil {
		return t.Elem.Comparable()
	}
	for _, f := range t.Fields {
		if !f.Type.Comparable() {
			return false
		}
	}
	_, ok := t.codec.(ordered)
	return ok
}

// Compare orders two values of a comparable type, neither of them NULL.
func (t *Type) Compare(a, b Value) int { return t.codec.(ordered).compare(a, b) }

// Comparer returns Compare as a function, for loops that call it often.
func (t *Type) Comparer() func(a, b Value) int { return t.codec.(ordered).compare }

// Modifiable reports whether t takes modifiers, as in varchar(10).
func (t *Type) Modifiable() bool {
	if t.Elem != nil {
		return t.Elem.Modifiable()
	}
	_, ok := t.codec.(modifiable)
	return ok
}

// Typmod checks and encodes the modifiers written after a modifiable type.
func (t *Type) Typmod(args []int32) (Typmod, error) {
	if t.Elem != nil {
		return t.Elem.Typmod(args)
	}
	return t.codec.(modifiable).typmod(args)
}

// ApplyTypmod fits v to a modifier. An explicit cast may cut a string short,
// where an assignment fails.
func (t *Type) ApplyTypmod(v Value, m Typmod, explicit bool) (Value, error) {
	if m == NoTypmod || v.IsNull() || !t.Modifiable() {
		return v, nil
	}
	if t.Elem != nil {
		return MapArray(v, t.Elem, func(e Value) (Value, error) { return t.Elem.ApplyTypmod(e, m, explicit) })
	}
	return t.codec.(modifiable).applyTypmod(v, m, explicit)
}

// Format returns the type's name with its modifier, as format_type does.
func (t *Type) Format(m Typmod) string {
	switch {
	case m == NoTypmod || !t.Modifiable():
		return t.SQLName
	case t.Elem != nil:
		return t.Elem.Format(m) + "[]"
	}
	return t.codec.(modifiable).formatName(m)
}

func (t *Type) String() string { return t.SQLName }

// ArrayOf returns the type of arrays of t, or nil if there is none.
func (t *Type) ArrayOf() *Type {
	if t.Fields != nil {
		return newArrayType(t, AnyRecord.array.OID)
	}
	return t.array
}

// IsComposite reports whether t's values are records.
func (t *Type) IsComposite() bool { return t.OID == AnyRecord.OID || t.Category == CategoryComposite }

// IsPolymorphic reports whether t is a pseudo-type that the arguments of a call settle.
func (t *Type) IsPolymorphic() bool { return t.polymorphic }

// RowType returns an anonymous record type with known fields.
func RowType(fields []Field) *Type {
	t := *AnyRecord
	t.Fields = append([]Field{}, fields...)
	t.codec = recordCodec{typ: &t}
	return &t
}

// NamedRowType returns the row type of a table or view.
func NamedRowType(id OID, name string, fields []Field) *Type {
	t := RowType(fields)
	t.OID, t.Name, t.SQLName, t.Category = id, name, name, CategoryComposite
	return t
}

// MapArray converts each element of an array, NULLs too, keeping its shape.
func MapArray(v Value, elem *Type, convert func(Value) (Value, error)) (Value, error) {
	from := v.Array()
	to := &Array{Elem: elem, Dims: from.Dims, Values: make([]Value, len(from.Values))}
	for i, e := range from.Values {
		var err error
		to.Values[i], err = convert(e)
		if err != nil {
			return Null, err
		}
	}
	return newArray(to), nil
}
