package textfn

import (
	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
	"github.com/dsql-local/dsql-local/sql/types/charset"
)

func registerEncodings(r *fn.Registry) {
	name := types.Name
	r.Scalar("convert_from", fn.Args(bytea, name), text, convertFrom).Volatility = catalog.Stable
	r.Scalar("convert_to", fn.Args(text, name), bytea, convertTo).Volatility = catalog.Stable
	r.Scalar("convert", fn.Args(bytea, name, name), bytea, func(c fn.Call, a []types.Value) (types.Value, error) {
		decoded, err := convertFrom(c, a)
		if err != nil {
			return types.Null, err
		}
		return convertTo(c, []types.Value{decoded, a[2]})
	}).Volatility = catalog.Stable
	r.Scalar("length", fn.Args(bytea, name), int4, func(c fn.Call, a []types.Value) (types.Value, error) {
		decoded, err := convertFrom(c, a)
		if err != nil {
			return types.Null, err
		}
		return newInt(inChars.count(decoded.Str())), nil
	}).Volatility = catalog.Stable
	r.Scalar("to_ascii", fn.Args(text), text, func(fn.Call, []types.Value) (types.Value, error) {
		return types.Null, pgerr.New(pgerrcode.FeatureNotSupported, "encoding conversion from UTF8 to ASCII not supported")
	})
}

func findCharset(name, role string) (charset.Charset, error) {
	return charset.Find(name, pgerr.InvalidParameter(`invalid %s encoding name "%s"`, role, name))
}

func convertFrom(_ fn.Call, a []types.Value) (types.Value, error) {
	from, err := findCharset(a[1].Str(), "source")
	if err != nil {
		return types.Null, err
	}
	decoded, err := from.Decode(a[0].Str())
	if err != nil {
		return types.Null, err
	}
	return join(decoded)
}

func convertTo(_ fn.Call, a []types.Value) (types.Value, error) {
	to, err := findCharset(a[1].Str(), "destination")
	if err != nil {
		return types.Null, err
	}
	encoded, err := to.Encode([]byte(a[0].Str()))
	return types.NewString(string(encoded)), err
}
