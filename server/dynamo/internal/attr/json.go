package attr

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/server/dynamo/internal/fault"
)

// TooDeep returns the error of a value with more than [MaxDepth] levels.
func TooDeep() *fault.Error {
	return fault.Invalid("Nesting Levels have exceeded supported limits: Attributes in the item have nested levels beyond supported limit")
}

// NameTooLong returns the error of a name of more than [MaxNameSize].
func NameTooLong() *fault.Error {
	return fault.Invalid("1 validation error detected: Attribute name is too large, must be less than %d bytes", MaxNameSize+1)
}

// UnmarshalJSONFrom reads an item in the protocol's form, and checks its values.
func (it *Item) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	*it, err = (&reader{Decoder: dec}).item(1)
	return err
}

// UnmarshalJSONFrom reads a value in the protocol's form, and checks it.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*v, err = (&reader{Decoder: dec}).value(1)
	return err
}

// reader reads one item or value.
type reader struct {
	*jsontext.Decoder
	// least is a lower bound on the size of what has been read. It leaves out the
	// contents of strings and binaries, which are quick to read however long.
	least int
}

// count stops a reader that has read too many parts for any item.
func (r *reader) count(bytes int) error {
	r.least += bytes
	if r.least > MaxItemSize {
		return TooLarge()
	}
	return nil
}

// expect reads a token of one kind.
func expect(dec *jsontext.Decoder, kind jsontext.Kind) (jsontext.Token, error) {
	token, err := dec.ReadToken()
	if err == nil && token.Kind() != kind {
		err = fault.New(fault.Serialization, "Unexpected %s in place of %s at %.200s", token.Kind(), kind, dec.StackPointer())
	}
	return token, err
}

// EachMember reads an object. It calls read with each name, to read the value.
func EachMember(dec *jsontext.Decoder, read func(name string) error) error {
	_, err := expect(dec, '{')
	for err == nil {
		var token jsontext.Token
		token, err = dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			break
		}
		err = read(token.String())
	}
	return err
}

func (r *reader) item(depth int) (Item, error) {
	attributes := make([]Attribute, 0, 16)
	err := EachMember(r.Decoder, func(name string) error {
		switch {
		case name == "":
			return fault.Parameter("Empty attribute name")
		case len(name) > MaxNameSize:
			return NameTooLong()
		}
		value, err := r.value(depth)
		attributes = append(attributes, Attribute{name, value})
		return cmp.Or(err, r.count(len(name)))
	})
	if err != nil {
		return "", err
	}
	return NewItem(attributes), nil
}

func (r *reader) value(depth int) (v Value, err error) {
	const exactlyOne = "must contain exactly one of the supported datatypes"
	if depth > MaxDepth {
		return v, TooDeep()
	}
	if r.PeekKind() != 'n' {
		err = EachMember(r.Decoder, func(name string) (err error) {
			switch t := TypeNamed(name); {
			case t == None || r.PeekKind() == 'n':
				return r.SkipValue()
			case v.Exists():
				return fault.Invalid("Supplied AttributeValue has more than one datatypes set, " + exactlyOne)
			default:
				v, err = r.data(t, depth)
				return err
			}
		})
	}
	if err == nil && !v.Exists() {
		err = fault.Invalid("Supplied AttributeValue is empty, " + exactlyOne)
	}
	return v, err
}

func (r *reader) data(t Type, depth int) (Value, error) {
	switch t {
	case S, N, B:
		return r.scalar(t)
	case Bool, Null:
		return readFlag(r.Decoder, t)
	case M:
		item, err := r.item(depth + 1)
		return Value{M, string(item)}, err
	}
	var elements []Value
	_, err := expect(r.Decoder, '[')
	for err == nil && r.PeekKind() != ']' {
		var element Value
		if t == L {
			element, err = r.value(depth + 1)
		} else {
			element, err = r.scalar(t.Member())
		}
		// A set may have one empty member, and a number has counted itself.
		elements = append(elements, element)
		if err == nil && (t == L || t != NS && len(elements) > 1) {
			err = r.count(1)
		}
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	if err == nil && t != L {
		err = checkSet(t, elements)
	}
	return Collect(t, elements), err
}

// TooLarge returns the error of an item of more than [MaxItemSize].
func TooLarge() *fault.Error {
	return fault.Invalid("Item size has exceeded the maximum allowed size").Early()
}

func readFlag(dec *jsontext.Decoder, t Type) (Value, error) {
	kind := dec.PeekKind()
	if kind != 'f' {
		kind = 't'
	}
	switch _, err := expect(dec, kind); {
	case err != nil || t == Bool:
		return Value{Bool, strconv.FormatBool(kind == 't')}, err
	case kind == 'f':
		return Value{}, fault.Parameter("Null attribute value types must have the value of true")
	}
	return Value{Type: Null}, nil
}

func (r *reader) scalar(t Type) (Value, error) {
	token, err := expect(r.Decoder, '"')
	switch {
	case err != nil:
		return Value{}, err
	case t == N:
		number, err := parseNumber(token.String())
		return number, cmp.Or(err, r.count(number.Size()))
	case t == S:
		return Value{S, token.String()}, nil
	}
	data, err := base64.StdEncoding.DecodeString(token.String())
	if err != nil {
		return Value{}, fault.New(fault.Serialization, "Only base-64-encoded strings are convertible to bytes: %v", err)
	}
	return Value{B, string(data)}, nil
}

// checkSet sorts a set's members, which must differ.
func checkSet(t Type, members []Value) error {
	switch {
	case len(members) == 0 && t == BS:
		return fault.Parameter("Binary sets should not be empty")
	case len(members) == 0 && t == NS:
		return fault.Parameter("An number set  may not be empty")
	case len(members) == 0:
		return fault.Parameter("An string set  may not be empty")
	}
	given := slices.Clone(members)
	slices.SortFunc(members, Compare)
	if len(slices.Compact(members)) == len(given) {
		return nil
	}
	texts := make([]string, len(given))
	for i, member := range given {
		texts[i] = member.Text()
	}
	switch list := strings.Join(texts, ", "); t {
	case NS:
		return fault.Invalid("Input collection contains duplicates")
	case BS:
		return fault.Parameter("Input collection [%.1000s]of type BS contains duplicates.", list)
	default:
		return fault.Parameter("Input collection [%.1000s] contains duplicates.", list)
	}
}

// Text returns a scalar as the protocol writes it, without quotes.
func (v Value) Text() string {
	if v.Type == B {
		return base64.StdEncoding.EncodeToString([]byte(v.Data))
	}
	return v.Data
}

// MarshalJSONTo writes the item in the protocol's form.
func (it Item) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(it.appendJSON(enc.AvailableBuffer()))
}

// MarshalJSONTo writes the value in the protocol's form.
func (v Value) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(v.appendJSON(enc.AvailableBuffer()))
}

func (it Item) appendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for name, value := range it.All {
		dst = append(value.appendJSON(append(appendQuoted(dst, name), ':')), ',')
	}
	return closeWith(dst, '}')
}

func (v Value) appendJSON(dst []byte) []byte {
	dst = append(append(append(dst, `{"`...), v.Type.String()...), `":`...)
	switch v.Type {
	case S, N, B:
		dst = appendQuoted(dst, v.Text())
	case Bool:
		dst = append(dst, v.Data...)
	case Null:
		dst = append(dst, "true"...)
	case M:
		dst = Item(v.Data).appendJSON(dst)
	default:
		dst = append(dst, '[')
		for element := range v.Elements {
			if v.Type == L {
				dst = append(element.appendJSON(dst), ',')
			} else {
				dst = append(appendQuoted(dst, element.Text()), ',')
			}
		}
		dst = closeWith(dst, ']')
	}
	return append(dst, '}')
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fails only for invalid UTF-8, which was refused on its way in
	return dst
}

// closeWith ends an object or array whose every member has a comma after it.
func closeWith(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}
