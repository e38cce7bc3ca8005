package check

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// longestList is well beyond the limit of every list in a request, so that a list
// which is only somewhat too long gets the error of its own limit.
const longestList = 10000

// List is a list in a request. One of millions is refused before it is all read.
type List[T any] []T

// UnmarshalJSONFrom reads the list.
func (l *List[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, (*[]T)(l))
	}
	_, err := dec.ReadToken()
	for *l = (List[T]{}); err == nil && dec.PeekKind() != ']'; {
		if len(*l) == longestList {
			var r Request
			r.Fail(dec.StackPointer().Parent().LastToken(), Unshown{}, "Member has too many elements")
			return r.Err()
		}
		*l = append(*l, *new(T))
		err = json.UnmarshalDecode(dec, &(*l)[len(*l)-1])
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}
