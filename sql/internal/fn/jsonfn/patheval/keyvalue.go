package patheval

import (
	"unsafe"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/internal/fn/datumfn"
	"github.com/dsql-local/dsql-local/sql/types/jsondoc"
)

// An object's id is its offset in its document, as PostgreSQL would encode that,
// plus this much times the document's number. The target is 0, the variables are
// 1, and the objects that the path makes follow.
const idsPerDocument = 10_000_000_000

// keyValues yields an object's members, each with the object's id.
func (q *Query) keyValues(n jsondoc.Node, yield sink) error {
	if n.Kind() != jsondoc.KindObject {
		return mismatch(pgerrcode.SQLJSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	if q.objectIDs == nil {
		q.objectIDs = map[*byte]int{}
		if q.Variables != "" {
			q.numberObjects(q.Variables, 1)
			q.lastDocument = 1
		}
		q.numberObjects(q.Target, 0)
	}
	id := integer(q.objectIDs[address(n)])
	for key, value := range n.Members() {
		pair, err := jsondoc.NewObject([]jsondoc.Member{{Key: "id", Value: id}, {Key: "key", Value: jsondoc.NewString(key)}, {Key: "value", Value: value}})
		if err != nil {
			return err
		}
		q.lastDocument++
		q.numberObjects(pair, q.lastDocument)
		err = yield(pair)
		datumfn.LayOutJSONB(pair, 0, func(object jsondoc.Node, _ int) { delete(q.objectIDs, address(object)) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) numberObjects(document jsondoc.Node, number int) {
	datumfn.LayOutJSONB(document, 0, func(object jsondoc.Node, offset int) {
		q.objectIDs[address(object)] = number*idsPerDocument + offset
	})
}

// address tells equal objects apart, as each is a substring of its document.
func address(n jsondoc.Node) *byte { return unsafe.StringData(string(n)) }
