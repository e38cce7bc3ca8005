package memory

import (
	"encoding/binary"
	"strings"
)

// page is sorted entries in one immutable string:
//
//	each entry:  uvarint(len(key)), key, value
//	then:        where each entry starts, and their number, in two bytes each
//
// It holds no pointer, so the garbage collector never looks inside, and a search
// stays within a few cache lines. What is read from it aliases it.
type page string

// maxStart is the last offset at which an entry can start.
const maxStart = 1<<16 - 1

func (p page) uint16At(offset int) int { return int(p[offset]) | int(p[offset+1])<<8 }

func (p page) len() int {
	if p == "" {
		return 0
	}
	return p.uint16At(len(p) - 2)
}

// start returns the offset of entry i of n, or for n itself that of the last one's end.
func (p page) start(i, n int) int {
	table := len(p) - 2 - 2*n
	if i == n {
		return table
	}
	return p.uint16At(table + 2*i)
}

// keyAt returns the bounds of the key of the entry at an offset.
func (p page) keyAt(offset int) (from, to int) {
	size := 0
	for shift := 0; ; shift += 7 {
		b := p[offset]
		offset, size = offset+1, size|int(b&0x7f)<<shift
		if b < 0x80 {
			return offset, offset + size
		}
	}
}

func (p page) key(i, n int) string {
	from, to := p.keyAt(p.start(i, n))
	return string(p[from:to])
}

func (p page) entry(i, n int) (key, value string) {
	from, to := p.keyAt(p.start(i, n))
	return string(p[from:to]), string(p[to:p.start(i+1, n)])
}

// search returns the first of entries low to n whose key is not less than key, or n.
func (p page) search(key string, low, n int) (i int, found bool) {
	for high := n; low < high; {
		middle := int(uint(low+high) >> 1)
		switch order := strings.Compare(p.key(middle, n), key); {
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle
		default:
			return middle, true
		}
	}
	return low, false
}

// draft is entries in ascending order, on their way into pages.
type draft struct {
	body   []byte
	starts []int
	table  []byte // scratch
}

func (d *draft) reset() { d.body, d.starts = d.body[:0], d.starts[:0] }

func (d *draft) add(key, value string) {
	d.starts = append(d.starts, len(d.body))
	d.body = append(append(binary.AppendUvarint(d.body, uint64(len(key))), key...), value...)
}

// copy adds the entries from, up to to, of a page of n.
func (d *draft) copy(p page, from, to, n int) {
	if from == to {
		return
	}
	first := p.start(from, n)
	for i, shift := from, len(d.body)-first; i < to; i++ {
		d.starts = append(d.starts, p.start(i, n)+shift)
	}
	d.body = append(d.body, p[first:p.start(to, n)]...)
}

func (d *draft) start(i int) int {
	if i == len(d.starts) {
		return len(d.body)
	}
	return d.starts[i]
}

// page returns the entries from, up to to. The last must start within maxStart
// of the first.
func (d *draft) page(from, to int) page {
	first, table := d.starts[from], d.table[:0]
	for _, start := range d.starts[from:to] {
		table = binary.LittleEndian.AppendUint16(table, uint16(start-first))
	}
	d.table = binary.LittleEndian.AppendUint16(table, uint16(to-from))
	body := d.body[first:d.start(to)]
	var p strings.Builder
	p.Grow(len(body) + len(d.table))
	p.Write(body)
	p.Write(d.table)
	return page(p.String())
}
