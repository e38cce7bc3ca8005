package disk

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/dsql-local/dsql-local/storage"
)

// area is a range of Pebble's keys that holds the contents of one space. The
// indirection lets a commit attach or clear a space of any size by rewriting one
// small record. Areas count from 1.
type area uint64

// contents is where a space's keys are, and how many.
type contents struct {
	area area
	len  int
	// deleted counts the keys deleted from the area. It is not stored.
	deleted int
}

// The first byte of a key says what it is. Numbers in keys are eight bytes, big-endian.
const (
	// dataTag, an area and a key map to the key's value.
	dataTag = 'd'
	// spaceTag and a space map to its area and its length, as uvarints.
	spaceTag = 's'
	// looseTag and an area say that no space has it: it is being staged, or was dropped.
	looseTag = 'x'

	prefixLen = 9
)

func tagged(tag byte, n uint64, room int) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, prefixLen+room), tag), n)
}

func (a area) key(key string) []byte { return append(tagged(dataTag, uint64(a), len(key)), key...) }
func (a area) start() []byte         { return a.key("") }
func (a area) end() []byte           { return (a + 1).start() }
func (a area) looseKey() []byte      { return tagged(looseTag, uint64(a), 0) }

func spaceKey(space storage.Space) []byte { return tagged(spaceTag, uint64(space), 0) }

func (c contents) encode() []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(c.area)), uint64(c.len))
}

func (e *Engine) newArea() area { return area(e.lastArea.Add(1)) }

// recover reads the list of spaces, and drops the areas that a stop left loose.
func (e *Engine) recover() error {
	err := e.eachRecord(spaceTag, func(space uint64, value []byte) error {
		a, n := binary.Uvarint(value)
		length, m := binary.Uvarint(value[max(n, 0):])
		if n <= 0 || m <= 0 {
			return fmt.Errorf("the record of space %d is damaged", space)
		}
		e.spaces.Set(storage.Space(space), contents{area: area(a), len: int(length)})
		e.lastArea.Store(max(e.lastArea.Load(), a))
		return nil
	})
	if err != nil {
		return err
	}
	return e.eachRecord(looseTag, func(a uint64, _ []byte) error {
		e.lastArea.Store(max(e.lastArea.Load(), a))
		return e.discard(area(a))
	})
}

func (e *Engine) eachRecord(tag byte, yield func(n uint64, value []byte) error) error {
	it, err := e.db.NewIter(&pebble.IterOptions{LowerBound: []byte{tag}, UpperBound: []byte{tag + 1}})
	if err != nil {
		return err
	}
	for ok := it.First(); ok && err == nil; ok = it.Next() {
		if len(it.Key()) != prefixLen {
			err = fmt.Errorf("the key %x is damaged", it.Key())
			break
		}
		err = yield(binary.BigEndian.Uint64(it.Key()[1:]), it.Value())
	}
	return errors.Join(err, it.Close())
}
