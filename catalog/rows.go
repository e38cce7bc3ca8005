package catalog

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/dsql-local/dsql-local/internal/budget"
	"github.com/dsql-local/dsql-local/storage"
)

// A descriptor is stored under its big-endian oid, as its kind, a space and its
// JSON. The objects that every database starts with have no row until they
// change; an empty value says that one was dropped.
var kinds = map[string]reflect.Type{
	"schema":     reflect.TypeFor[Schema](),
	"role":       reflect.TypeFor[Role](),
	"table":      reflect.TypeFor[Table](),
	"index":      reflect.TypeFor[Index](),
	"view":       reflect.TypeFor[View](),
	"sequence":   reflect.TypeFor[Sequence](),
	"domain":     reflect.TypeFor[Domain](),
	"function":   reflect.TypeFor[Function](),
	"statistics": reflect.TypeFor[Statistics](),
}

// save writes changed descriptors. They need no intent, because two
// transactions that change one object conflict over its schema.
func save(txn *storage.Txn, changed map[OID]Object) error {
	for id, o := range changed {
		key := oidKey(id)
		if o == nil && id >= FirstUserID {
			txn.Delete(storage.DescriptorSpace, key, storage.NoIntent)
			continue
		}
		value, err := encode(o)
		if err != nil {
			return fmt.Errorf("encoding descriptor %d: %w", id, err)
		}
		if err := charge(txn, key, o, len(value)); err != nil {
			return err
		}
		txn.Put(storage.DescriptorSpace, key, value, storage.NoIntent)
	}
	return nil
}

// charge counts an object by the size of its descriptor. A new one is refused when the
// whole budget is spent. Any other change goes through, as it may be part of a DROP.
func charge(txn *storage.Txn, key string, o Object, bytes int) error {
	if o == nil {
		return nil
	}
	budget.Keep(txn.Budget(), o.Header(), bytes)
	_, exists, err := txn.Get(storage.DescriptorSpace, key)
	if exists || err != nil {
		return err
	}
	return txn.Budget().Check(bytes)
}

func encode(o Object) (string, error) {
	if o == nil {
		return "", nil
	}
	for kind, typ := range kinds {
		if typ == reflect.TypeOf(o).Elem() {
			text, err := json.Marshal(o)
			return kind + " " + string(text), err
		}
	}
	return "", fmt.Errorf("a %T cannot be stored", o)
}

func load(from storage.Reader) (*Catalog, error) {
	var put []Object
	var drop []OID
	err := from.Scan(storage.DescriptorSpace, storage.Range{}, func(key, value string) error {
		if value == "" && len(key) == 4 {
			drop = append(drop, OID(binary.BigEndian.Uint32([]byte(key))))
			return nil
		}
		kind, text, _ := strings.Cut(value, " ")
		typ, ok := kinds[kind]
		if !ok {
			return fmt.Errorf("descriptor %x is of the unknown kind %q", key, kind)
		}
		o := reflect.New(typ).Interface().(Object)
		if err := json.Unmarshal([]byte(text), o); err != nil {
			return fmt.Errorf("decoding descriptor %x: %w", key, err)
		}
		put = append(put, o)
		return nil
	})
	return New().With(put, drop), err
}
